"""One open world file: chunk records and a few named parts, changed a transaction at a time.

SQLite's rollback journal makes a save atomic. SQLite does not notice damage inside a row or a row
gone missing, so each row has a checksum, and the manifest holds their count and sum.
"""

import json
import os
import sqlite3
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from operator import index
from pathlib import Path, PurePath
from typing import Any, Literal
from urllib.parse import quote

from tecs.support import AssetError

from ...world import (
    ChunkKey,
    ChunkRecord,
    GeneratorInfo,
    Palette,
    as_cell,
    chunk_box,
    pack,
    unpack,
)
from ._palette_json import decode_palette, encode_palette

APPLICATION_ID = int.from_bytes(b"VXWD")
VERSION = 1
_SCHEMA = [
    "CREATE TABLE chunks (x INTEGER, y INTEGER, z INTEGER, checksum INTEGER, data BLOB, "
    "PRIMARY KEY (x, y, z))",
    "CREATE TABLE parts (name TEXT PRIMARY KEY, checksum INTEGER, data BLOB)",
]
_WHERE = {"chunks": "x = ? AND y = ? AND z = ?", "parts": "name = ?"}
_MANIFEST = struct.Struct("<qq16s")  # count and sum of the other rows' checksums; the save's id
_WAIT_SECONDS = 0.5


class Keep(Enum):
    KEEP = 0


KEEP = Keep.KEEP


def _checksum(key: tuple[Any, ...], data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(",".join(map(str, key)).encode()))


def sqlite_uri(path: PurePath) -> str:
    """Name an absolute path with no authority, which SQLite refuses and `as_uri` gives a share."""
    name = path.as_posix()
    if path.drive.startswith("\\\\?\\"):  # Windows' prefix for long paths
        name = name[4:]
        name = f"/{name[3:]}" if name[:4].upper() == "UNC/" else name
    return "file://" + quote(os.fsencode(name if name.startswith("/") else f"/{name}"), safe="/:")


class WorldFile:
    """An open `.vxw` file, usable from any thread. Every failure of the file is an AssetError.

    With `writable`, a missing or empty file becomes a new world at the first `write`, and nobody
    else can open the file until `close`. Otherwise others may read it meanwhile, but not save.
    `verify` reads the whole file once to find damage; without it only what is read is checked.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, writable: bool = False, verify: bool = True
    ) -> None:
        self.path = Path(path)
        self.save_id = b""  # new with every write that changes something; empty before the first
        self._count = self._sum = 0
        self._writable = writable
        self._lock = threading.RLock()
        with self._guard():
            self._created = not self.path.exists()
            if self._created and not (writable and self.path.parent.is_dir()):
                raise self._error("no such folder" if writable else "no such file")
            if not self._created and not self.path.is_file():
                raise self._error("not a file")
            self._db = sqlite3.connect(
                f"{sqlite_uri(self.path.absolute())}?mode={'rwc' if writable else 'rw'}",
                uri=True,
                timeout=_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            with self._guard():
                self._open()
            if verify:
                self.verify()
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> "WorldFile":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()
            if self._created and not self.save_id:
                self._created = False
                with suppress(OSError):
                    if not self.path.stat().st_size:
                        self.path.unlink()

    def verify(self) -> None:
        """Check the database's structure and every checksum."""
        if not self.save_id:
            return
        with self._guard():
            (verdict,) = self._db.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise self._damaged(" ".join(verdict.split()))
            count = total = 0
            for query in ("chunks", "parts WHERE name IS NOT 'manifest'"):
                for *key, checksum, data in self._db.execute(f"SELECT * FROM {query}"):
                    self._checked(tuple(key), checksum, data)
                    count, total = count + 1, total + checksum
            if (count, total) != (self._count, self._sum):
                raise self._damaged("rows are missing, or do not belong to this save")

    def keys(self) -> list[ChunkKey]:
        """Return the chunks that the file holds, with those saved as all air."""
        if not self.save_id:
            return []
        with self._guard():
            keys = self._db.execute("SELECT x, y, z FROM chunks").fetchall()
        for key in keys:
            try:
                chunk_box(key)
            except (TypeError, ValueError):
                raise self._damaged(f"{key} is not a chunk of the world") from None
        return keys

    def read_chunk(self, key: ChunkKey) -> ChunkRecord | None:
        """Return a chunk, or None if it was saved as all air. Raises KeyError if it is absent."""
        return self._read_chunk(key)[1]

    def read_packed(self, key: ChunkKey) -> bytes:
        """Like `read_chunk`, but leave it compressed. `unpack` will not fail on it."""
        return self._read_chunk(key)[0]

    def _read_chunk(self, key: ChunkKey) -> tuple[bytes, ChunkRecord | None]:
        data = self._read("chunks", as_cell(key, "a chunk key"))
        if data is None:
            raise KeyError(key)
        try:
            return data, unpack(data)
        except (zlib.error, ValueError) as error:
            raise self._damaged(f"chunk {key}: {error}") from None

    def read_palette(self) -> Palette:
        data = self._read("parts", ("palette",))
        try:
            return Palette() if data is None else decode_palette(data)
        except ValueError as error:
            raise self._error(f"its palette cannot be read: {error}") from None

    def read_generator(self) -> GeneratorInfo | None:
        data = self._read("parts", ("generator",))
        if data is None:
            return None
        with suppress(ValueError, RecursionError):
            match json.loads(data):
                case {"name": str(name), "seed": int(seed)}:
                    return GeneratorInfo(name, seed)
        raise self._damaged("its generator has no name and seed")

    def read_snapshot(self) -> bytes | None:
        return self._read("parts", ("snapshot",))

    def write(
        self,
        chunks: Iterable[tuple[ChunkKey, ChunkRecord | bytes | None]] = (),
        *,
        remove: Iterable[ChunkKey] = (),
        palette: Palette | Literal[Keep.KEEP] = KEEP,
        generator: GeneratorInfo | Literal[Keep.KEEP] | None = KEEP,
        snapshot: bytes | Literal[Keep.KEEP] | None = KEEP,
    ) -> int:
        """Make all of these changes or none. Return how many rows differed and were written.

        A record of None saves the chunk as all air, whereas `remove` leaves it to the generator.
        Bytes are a chunk from `pack`.
        A part that is not given stays as it is, and None deletes it.
        """
        if not self._writable:
            raise ValueError(f"{self.path} was not opened with writable=True")
        parts = _encode_parts(palette, generator, snapshot)
        with self._guard():
            before = self._count, self._sum, self.save_id
            try:
                self._db.execute("BEGIN EXCLUSIVE")
                if not self.save_id:
                    self._create()
                written = sum(self._put("parts", (name,), data) for name, data in parts.items())
                for key in remove:
                    written += self._put("chunks", as_cell(key, "a chunk key"), None)
                for key, record in chunks:
                    key = as_cell(key, "a chunk key")
                    chunk_box(key)
                    data = record if isinstance(record, bytes) else pack(record)
                    written += self._put("chunks", key, data)
                if written or not self.save_id:
                    self.save_id = os.urandom(16)
                    data = _MANIFEST.pack(self._count, self._sum, self.save_id)
                    self._insert("parts", ("manifest",), data)
                self._db.execute("COMMIT")
            except BaseException:
                self._count, self._sum, self.save_id = before
                with suppress(sqlite3.Error):
                    self._db.execute("ROLLBACK")
                # Ctrl-C may have come just after the commit. A read also ends SQLite's recovery.
                with suppress(sqlite3.Error, AssetError):
                    self._read_manifest()
                raise
        return written

    def _open(self) -> None:
        db = self._db
        db.execute("PRAGMA cell_size_check = ON")
        db.execute("BEGIN EXCLUSIVE" if self._writable else "BEGIN")
        (application,) = db.execute("PRAGMA application_id").fetchone()
        if application != APPLICATION_ID:
            if self.path.stat().st_size:
                raise self._error("not a Voxolith world file")
            if not self._writable:
                raise self._error("the file is empty")
        else:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise self._error(f"its format {version} is newer than this Voxolith's {VERSION}")
            schema = db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name")
            if version != VERSION or [sql for (sql,) in schema] != _SCHEMA:
                raise self._damaged("its tables are not those of a world")
            self._read_manifest()
        if self._writable:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("ROLLBACK")
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA fullfsync = ON")

    def _read_manifest(self) -> None:
        data = self._select("parts", ("manifest",))
        if data is None or len(data) != _MANIFEST.size:
            raise self._damaged("it has no manifest")
        self._count, self._sum, self.save_id = _MANIFEST.unpack(data)

    def _create(self) -> None:
        self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self._db.execute(f"PRAGMA user_version = {VERSION}")
        for statement in _SCHEMA:
            self._db.execute(statement)

    def _read(self, table: str, key: tuple[Any, ...]) -> bytes | None:
        with self._guard():
            return self._select(table, key) if self.save_id else None

    def _select(self, table: str, key: tuple[Any, ...]) -> bytes | None:
        query = f"SELECT checksum, data FROM {table} WHERE {_WHERE[table]}"
        row = self._db.execute(query, key).fetchone()
        return None if row is None else self._checked(key, *row)

    def _checked(self, key: tuple[Any, ...], checksum: Any, data: Any) -> bytes:
        if not isinstance(data, bytes) or checksum != _checksum(key, data):
            name = f"chunk {key}" if len(key) == 3 else f"its {key[0]}"
            raise self._damaged(f"{name} fails its checksum")
        return data

    def _insert(self, table: str, key: tuple[Any, ...], data: bytes) -> int:
        checksum = _checksum(key, data)
        query = f"INSERT OR REPLACE INTO {table} VALUES ({'?, ' * len(key)}?, ?)"
        self._db.execute(query, (*key, checksum, data))
        return checksum

    def _put(self, table: str, key: tuple[Any, ...], data: bytes | None) -> bool:
        old = self._select(table, key)
        if old == data:
            return False
        if old is not None:
            self._count -= 1
            self._sum -= _checksum(key, old)
        if data is None:
            self._db.execute(f"DELETE FROM {table} WHERE {_WHERE[table]}", key)
        else:
            self._count += 1
            self._sum += self._insert(table, key, data)
        return True

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except OSError as error:
                raise self._error(error.strerror or str(error)) from None
            except UnicodeDecodeError:  # SQLite's message quotes the damaged schema
                raise self._damaged("its tables are not those of a world") from None
            except sqlite3.Error as error:
                code = getattr(error, "sqlite_errorcode", 0) & 255
                if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                    raise self._error("in use by another process, or already open") from None
                if code == sqlite3.SQLITE_NOTADB:
                    raise self._error("not a Voxolith world file") from None
                if code == sqlite3.SQLITE_CORRUPT:
                    raise self._damaged(str(error)) from None
                raise self._error(str(error)) from None

    def _error(self, cause: str) -> AssetError:
        return AssetError(f"{self.path}: {cause}")

    def _damaged(self, cause: str) -> AssetError:
        return self._error(f"the world file is damaged: {cause}")


def _encode_parts(palette: Any, generator: Any, snapshot: Any) -> dict[str, bytes | None]:
    parts: dict[str, bytes | None] = {}
    if palette is not KEEP:
        parts["palette"] = encode_palette(palette)
    if generator is None:
        parts["generator"] = None
    elif generator is not KEEP:
        name, seed = generator
        if not isinstance(name, str):
            raise TypeError(f"a generator's name is a string, not {name!r}")
        parts["generator"] = json.dumps({"name": name, "seed": index(seed)}).encode()
    if snapshot is not KEEP:
        parts["snapshot"] = None if snapshot is None else bytes(memoryview(snapshot))
    return parts
