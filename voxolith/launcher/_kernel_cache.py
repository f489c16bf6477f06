"""Points numba at the kernels that came with the game.

In a frozen program numba stamps its cache by the executable, names it by absolute paths, and wants
to write to it. A built game is moved and may be read-only, so this brings a locator of its own.
"""

import atexit
import hashlib
import io
import lzma
import os
import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import ClassVar

import platformdirs

from ._layout import Build
from ._processors import runnable_targets


class Locator:
    """What numba asks where a function is cached, and whether that is up to date."""

    sources: ClassVar[Path]
    cache: ClassVar[Path]

    def __init__(self, function: FunctionType, file: str) -> None:
        self._py_file = file  # numba's warnings read it
        self._line = function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: FunctionType, file: str) -> "Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        folder = Path(self._py_file).parent
        if folder.is_relative_to(self.sources):
            folder = folder.relative_to(self.sources)
        # A digest keeps the path short, for Windows.
        return str(self.cache / hashlib.sha256(os.fsencode(folder)).hexdigest()[:8])

    def ensure_cache_path(self) -> None:
        os.makedirs(self.get_cache_path(), exist_ok=True)

    def get_source_stamp(self) -> bytes:
        try:
            return hashlib.sha256(Path(self._py_file).read_bytes()).digest()
        except OSError:  # a package that is bundled as bytecode, and so never changes
            return b""

    def get_disambiguator(self) -> str:
        return str(self._line)


def point_numba_at(build: Build, target: str, cache: Path) -> None:
    """Have numba compile for `target` and keep its cache in a folder. Call it before the import."""
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    os.environ["NUMBA_CPU_NAME"] = target
    os.environ["NUMBA_CPU_FEATURES"] = ""
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = f"{__name__}.{Locator.__name__}"
    Locator.sources = build.root
    Locator.cache = cache


def use_shipped_kernels(build: Build) -> str:
    """Choose the quickest kernels that this processor runs, and return their target's name."""
    targets = runnable_targets()
    target = next((name for name in targets if build.packed_kernels(name).exists()), targets[-1])
    point_numba_at(build, target, _writable_copy(build, target))
    return target


def _writable_copy(build: Build, target: str) -> Path:
    """Unpack the cache in the player's folders, where a kernel that was missed can join it."""
    shipped = build.packed_kernels(target)
    with suppress(OSError, RuntimeError):  # there may be no home
        home = platformdirs.user_cache_path(build.name, appauthor=False) / "kernels"
        kept = home / f"{build.id}-{target}"
        if not kept.is_dir():
            shutil.rmtree(home, ignore_errors=True)  # those of earlier builds
            home.mkdir(parents=True, exist_ok=True)
            _unpack(shipped, Path(tempfile.mkdtemp(dir=home))).rename(kept)
        if os.access(kept, os.W_OK):
            return kept
    temporary = Path(tempfile.mkdtemp(prefix="kernels-"))
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return _unpack(shipped, temporary)


def pack(cache: Path, shipped: Path) -> None:
    """Compress a cache as a whole. Kernels share so much that this halves a zip's size."""
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w", strict_timestamps=False) as archive:
        for path in sorted(cache.rglob("*")):
            archive.write(path, path.relative_to(cache))
    shipped.parent.mkdir(exist_ok=True)
    shipped.write_bytes(lzma.compress(stored.getvalue()))


def _unpack(shipped: Path, target: Path) -> Path:
    if shipped.exists():
        with zipfile.ZipFile(io.BytesIO(lzma.decompress(shipped.read_bytes()))) as archive:
            archive.extractall(target)
    return target
