"""A new world file is written under another name, so that it appears whole or not at all."""

import glob
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tecs.support import AssetError

from .._files import move_to_new_name


@contextmanager
def drafted(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a name to write to, which then becomes `path`. Raises AssetError if that is taken."""
    target = Path(os.path.realpath(path))
    prefix = f".{target.name[:48]}.{zlib.crc32(os.fsencode(target.name)):08x}."
    draft = target.with_name(f"{prefix}{secrets.token_hex(4)}.tmp")
    try:
        yield draft
        if not target.exists():
            # SQLite would roll the journal of a deleted save into this one.
            Path(f"{target}-journal").unlink(missing_ok=True)
        move_to_new_name(draft, target)
    except AssetError as error:
        raise AssetError(str(error).replace(str(draft), os.fspath(path))) from None
    except OSError as error:
        raise AssetError(f"{os.fspath(path)}: {error.strerror or error}") from None
    finally:
        _remove(draft)
    with suppress(OSError):  # what first saves that were killed left behind
        for stale in target.parent.glob(f"{glob.escape(prefix)}*.tmp*"):
            _remove(stale)


def set_aside(path: Path, name: Path) -> None:
    """Rename a world file that nobody has open. Raises AssetError if the name is taken."""
    try:
        move_to_new_name(Path(os.path.realpath(path)), name)
    except OSError as error:
        raise AssetError(f"{path}: it cannot become {name}: {error.strerror or error}") from None


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
