"""The folder and the archive that a build leaves, and the only things that it may replace."""

import hashlib
import json
import os
import platform
import shutil
import sys
import tarfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CONTENTS = "_internal"
LICENSES = "licenses"
_MANIFEST = Path(CONTENTS, "voxolith-files.json")
_MARK = "made by voxolith build"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # what file browsers leave
_SYSTEMS = {"win32": "windows", "darwin": "macos"}
_REMOVAL_PAUSES = (0, 0.2, 1, 4)  # seconds; Windows cannot remove a file that is open
_COMPRESSION = 6  # the highest takes several times as long, to save a hundredth


def archive_name(name: str) -> str:
    """A zip for Windows, and elsewhere a tar, which keeps links and the right to run."""
    system = _SYSTEMS.get(sys.platform, sys.platform)
    suffix = "zip" if sys.platform == "win32" else "tar.gz"
    return f"{name}-{system}-{platform.machine().lower()}.{suffix}"


def is_built(path: Path) -> bool:
    """Return whether a build made this folder or archive."""
    try:
        if path.is_dir():
            return (path / _MANIFEST).is_file()
        if path.name.endswith(".zip"):
            with zipfile.ZipFile(path) as archive:
                return archive.comment == _MARK.encode()
        if path.name.endswith(".tar.gz"):
            with tarfile.open(path) as tar:
                return tar.pax_headers.get("comment") == _MARK
    except (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError):
        pass
    return False


def check_replaceable(path: Path) -> None:
    """Raise `FileExistsError` unless nothing is there, or only what a build put there."""
    if not os.path.lexists(path):
        return
    if path.is_symlink() or not is_built(path):
        if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            return
        raise FileExistsError(
            f"{path} was not made by voxolith build. Move it, or choose another folder with -o."
        )
    if path.is_dir():
        try:
            made = dict(json.loads((path / _MANIFEST).read_text(encoding="utf-8")))
        except (ValueError, TypeError):
            raise FileExistsError(f"{path / _MANIFEST} is damaged. Remove {path}.") from None
        for name, digest in _digests(path):
            if made.get(name) != digest:
                raise FileExistsError(
                    f"{path / name} was added or changed since the last build, and would be lost. "
                    "Move it, or choose another folder with -o."
                )


def write_manifest(folder: Path) -> None:
    (folder / _MANIFEST).write_text(json.dumps(dict(_digests(folder)), indent=0), encoding="utf-8")


def write_archive(folder: Path, target: Path) -> None:
    if target.suffix == ".zip":
        with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.comment = _MARK.encode()
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(folder.parent))
        return
    marked = {"comment": _MARK}
    with tarfile.open(target, "x:gz", compresslevel=_COMPRESSION, pax_headers=marked) as tar:
        tar.add(folder, folder.name, filter=_anonymous)


def put_in_place(made: list[Path], out: Path, spare: Path) -> None:
    """Move things into `out`, and what they replace into `spare`. On failure, move all back."""
    for path in made:
        check_replaceable(out / path.name)
    spare.mkdir()
    moves = [(out / p.name, spare / p.name) for p in made if (out / p.name).exists()]
    moves += [(path, out / path.name) for path in made]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def remove_tree(folder: Path) -> None:
    """Remove a folder, though parts of it be read-only, or a dying process still hold one."""
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            if not os.path.islink(path := os.path.join(parent, name)):
                with suppress(OSError):
                    os.chmod(path, 0o700)
    for pause in _REMOVAL_PAUSES:
        time.sleep(pause)
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def _digests(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_symlink():
            yield name.as_posix(), f"link to {os.readlink(path)}"
        elif path.is_file() and name != _MANIFEST and path.name not in _LITTER:
            with path.open("rb") as file:
                yield name.as_posix(), hashlib.file_digest(file, "sha256").hexdigest()


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member
