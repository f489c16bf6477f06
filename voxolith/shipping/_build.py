"""The steps of a build. All happen in a hidden folder, which is moved into place when whole."""

import compileall
import json
import py_compile
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tecs.support import log, read_image

from ..launcher import BUILD_FILE, GAME_FOLDER, ICON_FILES
from . import _output
from ._licenses import write_licenses
from ._output import CONTENTS, LICENSES
from ._project import Project, read_project
from ._sources import Import, Sources, is_installed
from ._trials import run_trials

_SPEC = """from pathlib import Path
from voxolith.shipping._freeze import freeze
freeze(Path(SPECPATH))
"""
_LAUNCH = """from voxolith.launcher import main
def imports_of_the_game():  # PyInstaller reads it, and nothing calls it
    {imports}
main()
"""
_ICON_SIDE = 256
_WORK_PREFIX = ".building-"


class Built(NamedTuple):
    folder: Path
    archive: Path
    size: int  # of the folder, in bytes


def build(
    folder: Path,
    out: Path,
    *,
    name: str | None = None,
    icon: Path | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    say: Callable[[str], object] = print,
) -> Built:
    """Turn the project in `folder` into `out/NAME/` and an archive of that.

    Raises `ValueError` or `OSError`, and then leaves `out` as it was.
    """
    project = read_project(folder, name, icon, exclude)
    sources = Sources(project, include)
    imports = sources.imports()
    sources.check_assets()
    archive_name = _output.archive_name(project.name)
    for taken in (project.name, archive_name):
        _output.check_replaceable(out / taken)
    if not is_installed("PyInstaller"):
        raise ValueError("Building needs the build extra: pip install pyinstaller")
    for warning in sources.unfollowed():
        log.warning("%s", warning)
    with _work_folder(out) as work:
        icon_file = _write_icon(project.icon, work)
        say("Gathering Python and the packages ...")
        made = _freeze(project, imports, icon_file, work)
        _add_game(project, icon_file, made / CONTENTS)
        say("Compiling kernels, and trying the game ...")
        _run_trials_cleanly(project, made, work)
        say("Writing the licences and the archive ...")
        write_licenses(json.loads((work / "bundled.json").read_bytes()), made / LICENSES)
        _output.write_manifest(made)
        _output.write_archive(made, work / archive_name)
        size = _output.size_of(made)
        _output.put_in_place([made, work / archive_name], out, work / "replaced")
    return Built(out / project.name, out / archive_name, size)


@contextmanager
def _work_folder(out: Path) -> Iterator[Path]:
    """Yield a folder in `out`. It goes at the end, with any folder made for it that is empty."""
    out = out.absolute()
    new_folders = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    for other in sorted(out.glob(f"{_WORK_PREFIX}*")):
        log.warning("%s is of a build that was killed, or still runs: if killed, remove it", other)
    work = Path(tempfile.mkdtemp(prefix=_WORK_PREFIX, dir=out))
    with _stopped_as_by_ctrl_c():
        try:
            yield work
        finally:
            _output.remove_tree(work)
            for folder in new_folders:
                with suppress(OSError):
                    folder.rmdir()


@contextmanager
def _stopped_as_by_ctrl_c() -> Iterator[None]:
    """Have `kill` and a closed terminal raise `KeyboardInterrupt`, unless `nohup` forbids it."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number is not None and signal.getsignal(number) == signal.SIG_DFL:
                before[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _write_icon(source: Path | None, work: Path) -> Path | None:
    """Write the icon, square, in the form that this system's windows take."""
    if source is None:
        return None
    from PIL import Image, ImageOps

    picture = Image.fromarray(read_image(source))
    is_pixel_art = max(picture.size) <= _ICON_SIDE // 4
    method = Image.Resampling.NEAREST if is_pixel_art else Image.Resampling.LANCZOS
    target = work / ICON_FILES.get(sys.platform, ICON_FILES["other"])
    ImageOps.pad(picture, (_ICON_SIDE, _ICON_SIDE), method, (0, 0, 0, 0)).save(target)
    return target


def _freeze(project: Project, imports: list[Import], icon: Path | None, work: Path) -> Path:
    statements = sorted({"pass", *(each.statement() for each in imports)})
    plan = {
        "name": project.name,
        "icon": str(icon) if icon and sys.platform == "win32" else None,
        "imports": [f"{each.module}.{name}" for each in imports for name in each.names or [""]],
        "suffixes": sorted({file.suffix.lower() for file in project.files}),
    }
    (work / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
    launch = _LAUNCH.format(imports="\n    ".join(statements))
    (work / "launch.py").write_text(launch, encoding="utf-8")
    (work / "game.spec").write_text(_SPEC, encoding="utf-8")
    options = ["--distpath", "dist", "--workpath", "parts", "--log-level", "WARN"]
    command = [sys.executable, "-m", "PyInstaller", *options, "game.spec"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ValueError(f"PyInstaller failed: {' '.join(done.stderr.splitlines()[-3:])}")
    return work / "dist" / project.name


def _add_game(project: Project, icon: Path | None, contents: Path) -> None:
    facts = {"name": project.name, "id": uuid.uuid4().hex[:12], "folder": project.folder.name}
    (contents / BUILD_FILE).write_text(json.dumps(facts), encoding="utf-8")
    if icon is not None:
        shutil.copyfile(icon, contents / icon.name)
    for package in ("tecs", "voxolith"):
        _compile_bytecode(contents / package)
    _copy_game(project, contents / GAME_FOLDER / project.folder.name)


def _copy_game(project: Project, target: Path) -> None:
    for folder in project.empty_folders:
        (target / folder).mkdir(parents=True, exist_ok=True)
    for file in project.files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(project.folder / file, target / file)
    _compile_bytecode(target)


def _compile_bytecode(folder: Path) -> None:
    """Check it by content, since an archive or a copy may change the files' times."""
    by_content = py_compile.PycInvalidationMode.CHECKED_HASH
    compileall.compile_dir(folder, ddir=folder.name, quiet=2, invalidation_mode=by_content)


def _run_trials_cleanly(project: Project, made: Path, work: Path) -> None:
    game = made / CONTENTS / GAME_FOLDER / project.folder.name
    before = _modification_times(game)
    program = made / (f"{project.name}.exe" if sys.platform == "win32" else project.name)
    warnings = run_trials(program, work)
    after = _modification_times(game)
    if after != before:
        changed = sorted(str(file) for file, _ in before ^ after)
        warnings.append(
            f"the game writes {changed[0]} beside itself, which fails in a read-only folder "
            "and is lost with an update: keep such files in vx.user_folder"
        )
        _output.remove_tree(game)
        _copy_game(project, game)
    for warning in warnings:
        log.warning("%s", warning)


def _modification_times(folder: Path) -> set[tuple[Path, int]]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {(file.relative_to(folder), file.stat().st_mtime_ns) for file in files}
