"""Reading a file so that every failure names it, and writing one so that none destroys it."""

import errno
import os
import secrets
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tecs.support import AssetError, collector_paused, note_asset

PathLike = str | os.PathLike[str]
Source = PathLike | bytes | bytearray | memoryview

_HEAD = 64
_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)  # seconds


class Unreadable(Exception):
    """Why a file cannot be read. `reading` adds the file's name and makes it an AssetError."""


def path_of(source: Source) -> Path | None:
    """Return the path of a source, or None if it is the file's content."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        return None
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f"Expected a path or bytes, not {type(source).__name__}")
    return Path(source)


def name_of(source: Source) -> str:
    return str(path_of(source) or "<bytes>")


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turn Unreadable and OSError into an AssetError that names the source."""
    name = name_of(source)
    try:
        with collector_paused():
            yield
    except Unreadable as cause:
        raise AssetError(f"{name}: {cause}") from None
    except OSError as cause:
        raise AssetError(f"{name}: {cause.strerror or cause}") from cause


def read_source(source: Source, check: Callable[[bytes, int], None]) -> bytes:
    """Return a source's content. `check(first bytes, length)` may refuse it before it is read."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        data = bytes(source)
        _check_head(data[:_HEAD], len(data), check)
        return data
    status = os.stat(source)
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not a file")
    with open(source, "rb", buffering=0) as file:
        _check_head(file.read(_HEAD), status.st_size, check)
        note_asset(source)
        file.seek(0)
        return file.readall()


def _check_head(head: bytes, length: int, check: Callable[[bytes, int], None]) -> None:
    if not head:
        raise Unreadable("the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise Unreadable("it is a Git LFS pointer, not the file itself; run `git lfs pull`")
    check(head, length)


def write_atomic(path: PathLike, data: bytes, *, draft_name: str | None = None) -> None:
    """Replace a file whole: after a crash or an OSError it holds the old content or the new.

    It is first written under a random name. With one `draft_name`, crashes leave one draft at most.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(draft_name or f".{secrets.token_hex(8)}.tmp")
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move_over(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def move_over(source: Path, target: Path) -> None:
    """Put a file in another's place, with its permissions, to last through a power cut."""
    with suppress(FileNotFoundError):
        source.chmod(stat.S_IMODE(target.stat().st_mode))
    _patiently(os.replace, source, target)
    _sync_folder(target.parent)


def move_to_new_name(source: Path, target: Path) -> None:
    """Rename a file so that it lasts through a power cut. Raises FileExistsError, not replaces."""
    if os.name == "nt":
        _patiently(os.rename, source, target)
        return
    try:
        os.link(source, target)
    except OSError:  # the name is taken, or the file system has no links
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target)) from None
        _patiently(os.replace, source, target)
    else:
        source.unlink(missing_ok=True)
    _sync_folder(target.parent)


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # not every file system can do it
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _patiently(move: Callable[[Path, Path], None], source: Path, target: Path) -> None:
    """Windows refuses to move a file for as long as a virus scanner or an indexer has it open."""
    for pause in _RETRY_PAUSES:
        try:
            return move(source, target)
        except PermissionError:
            time.sleep(pause)
    move(source, target)
