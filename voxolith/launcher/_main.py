"""The start of a built game."""

import json
import os
import sys
from contextlib import suppress

from ._crash_log import CrashLog
from ._game import run_game
from ._kernel_cache import use_shipped_kernels
from ._layout import TRIAL_VARIABLE, Build, this_build


def main() -> None:
    build = this_build()
    sys.dont_write_bytecode = True
    _restore_library_path()
    if "multiprocessing" in sys.modules:
        _serve_multiprocessing(build)
    if request := os.environ.pop(TRIAL_VARIABLE, None):
        from ._trial import Trial

        Trial(build, **json.loads(request)).run()
        return
    with suppress(OSError):  # where nothing can be written, it still plays
        CrashLog(build.name, f"{build.name}, build {build.id}")
    try:
        _play(build)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # PyInstaller would add a complaint of its own
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def _play(build: Build) -> None:
    use_shipped_kernels(build)
    if sys.argv[1:] == ["--doctor"]:
        from .. import doctor

        sys.exit(0 if doctor.report(print) else 1)
    if build.icon.exists():
        from panda3d import core as p3d

        icon = p3d.Filename.from_os_specific(str(build.icon))
        p3d.load_prc_file_data("launcher", f"icon-filename {icon}")
    run_game(build)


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
