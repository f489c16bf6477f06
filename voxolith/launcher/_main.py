"""The start of a built game."""

import io
import json
import os
import sys
from contextlib import suppress

from tecs.support import user_folder

from ._crash_log import INFORMATION_ICON, CrashLog, show_dialog
from ._game import run_game
from ._kernel_cache import use_shipped_kernels
from ._layout import TRIAL_VARIABLE, Build, this_build


def main() -> None:
    build = this_build()
    sys.dont_write_bytecode = True
    _restore_library_path()
    _escape_unprintable()
    if "multiprocessing" in sys.modules:
        _serve_multiprocessing(build)
    if request := os.environ.pop(TRIAL_VARIABLE, None):
        from ._trial import Trial

        Trial(build, **json.loads(request)).run()
        return
    can_print = sys.stdout is not None  # before the log stands in for it
    log = None
    with suppress(OSError):  # where nothing can be written, it still plays
        log = CrashLog(build.name, f"{build.name}, build {build.id}")
    try:
        use_shipped_kernels(build)
        if sys.argv[1:] == ["--doctor"]:
            sys.exit(0 if _run_doctor(build, can_print) else 1)
        _play(build)
    except SystemExit as end:
        if log is None or end.code is None or isinstance(end.code, int):
            raise
        log.on_exit_with(str(end.code))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # PyInstaller would add a complaint of its own
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def _run_doctor(build: Build, can_print: bool) -> bool:
    """Print the doctor's report. With no console, write it to a file and say where that is."""
    from .. import doctor

    if can_print:
        return doctor.report(lambda line: print(line, flush=True))
    path = user_folder(build.name) / "doctor.txt"
    with path.open("w", encoding="utf-8") as file:
        is_well = doctor.report(lambda line: print(line, file=file, flush=True))
    verdict = "All is well." if is_well else "Something is wrong."
    show_dialog(build.name, f"{verdict}\n\nThe report is {path}", INFORMATION_ICON)
    return is_well


def _play(build: Build) -> None:
    if build.icon.exists():
        from panda3d import core as p3d

        icon = p3d.Filename.from_os_specific(str(build.icon))
        p3d.load_prc_file_data("launcher", f"icon-filename {icon}")
    run_game(build)


def _escape_unprintable() -> None:
    """Output that goes to a file has the system's code page on Windows, which lacks most."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _restore_library_path() -> None:
    """Programs that the game starts, such as a browser, must not load its libraries."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original


def _serve_multiprocessing(build: Build) -> None:
    """In a worker process, do its work and exit, where the game would else start again."""
    if "--multiprocessing-fork" in sys.argv:
        use_shipped_kernels(build)
        run_game(build, "__mp_main__")
    sys.modules["multiprocessing"].freeze_support()
