"""Takes each kind of file apart into a `Case`, and puts a damaged case together again.

The writers raise one of `UNWRITABLE` for a case that no file of the format can express.
"""

import json
import math
import re
import sqlite3
import struct
import zlib
from contextlib import closing
from typing import Any

import numpy as np

from tecs.ecs import _container
from voxolith.formats.world_file import _file

from .cases import Case, case_of

UNWRITABLE = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, sqlite3.Error)


def vox_bytes(case: Case) -> bytes:
    """The tree is a list of chunks: a tag, then numbers, dictionaries and [blob] references."""

    def field(value: Any) -> bytes:
        if isinstance(value, dict):
            words = [str(word).encode(errors="replace") for pair in value.items() for word in pair]
            return field(len(value)) + b"".join(field(len(word)) + word for word in words)
        if isinstance(value, list):
            return case.blobs[value[0]]
        return struct.pack("<I", int(value) % 2**32)

    def chunk(tag: str, *fields: Any) -> bytes:
        content = b"".join(map(field, fields))
        return tag.encode() + field(len(content)) + field(0) + content

    body = b"".join(chunk(*each) for each in case.tree)
    return case.scarred(b"VOX " + field(200) + b"MAIN" + field(0) + field(len(body)) + body)


def vox_case(data: bytes) -> Case:
    tree, blobs, at = [], [], 20
    while at + 12 <= len(data):
        tag, size = struct.unpack_from("<4sI", data, at)
        tree.append([tag.decode("latin-1"), [len(blobs)]])
        blobs.append(data[at + 12 : at + 12 + size])
        at += 12 + size
    return case_of(tree, blobs)


def glb_bytes(case: Case) -> bytes:
    text, data = json.dumps(case.tree).encode(), case.blobs[0]
    body = struct.pack("<I4s", len(text), b"JSON") + text
    body += struct.pack("<I4s", len(data), b"BIN\0") + data
    return case.scarred(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body, reach=20)


def glb_case(data: bytes) -> Case:
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    return case_of(json.loads(data[20:end]), [data[end + 8 :]])


def snapshot_bytes(case: Case) -> bytes:
    """Each array is cut or repeated to the size that the manifest gives it."""
    text = raw = json.dumps(case.tree).encode()
    for (dtype, shape), blob in zip(case.tree["arrays"], case.blobs, strict=False):
        if not _container._DTYPE.fullmatch(dtype):
            break  # the reader stops here too
        size = min(math.prod(map(int, shape)) * np.dtype(dtype).itemsize, 1 << 20)
        raw += np.resize(np.frombuffer(blob, np.uint8), size).tobytes()
    body = _container._HEADER.pack(_container.MAGIC, _container.VERSION, len(text), len(raw))
    body = case.scarred(body + zlib.compress(raw, 1), reach=_container._HEADER.size)
    return body + struct.pack("<I", zlib.crc32(body))


def snapshot_case(data: bytes) -> Case:
    """Files are named without their folders."""
    manifest, arrays = _container.unseal(memoryview(data), 1 << 30)
    text = re.sub(r'"[^"]*[/\\](\w+\.(?:glb|vox))"', r'"\1"', json.dumps(manifest))
    return case_of(json.loads(text), [array.tobytes() for array in arrays])


def world_bytes(case: Case) -> bytes:
    rows: dict[tuple[Any, ...], bytes] = {}
    for name, part in case.tree["parts"].items():
        rows[name,] = json.dumps(part).encode()
    for x, y, z, blob in case.tree["chunks"]:
        rows[x, y, z] = zlib.compress(case.blobs[blob], 1)
    total = sum(_file._checksum(key, data) for key, data in rows.items())
    rows["manifest",] = _file._MANIFEST.pack(len(rows), total, bytes(16))
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.execute("PRAGMA page_size = 512")  # so that scars seldom fall on padding
        db.execute(f"PRAGMA application_id = {_file.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {_file.VERSION}")
        for statement in _file._SCHEMA:
            db.execute(statement)
        for key, data in rows.items():
            query = f"INTO {'chunks' if len(key) == 3 else 'parts'} VALUES ({'?,' * len(key)}?,?)"
            db.execute(f"INSERT {query}", (*key, _file._checksum(key, data), data))
        return case.scarred(db.serialize())


def world_case(path: str) -> Case:
    with closing(sqlite3.connect(path)) as db:
        parts = db.execute("SELECT name, data FROM parts WHERE name IN ('palette', 'generator')")
        tree = {"parts": {name: json.loads(data) for name, data in parts}}
        chunks = db.execute("SELECT x, y, z, data FROM chunks").fetchall()
    keys = [[*row[:3], index] for index, row in enumerate(chunks)]
    return Case(tree | {"chunks": keys}, [zlib.decompress(row[3]) for row in chunks], [])


def toml_bytes(case: Case) -> bytes:
    def spelled(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(lines(value)) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(spelled, value)) + "]"
        return repr(value) if isinstance(value, float) else json.dumps(value)

    def lines(table: dict[str, Any]) -> list[str]:
        return [f"{k if k.isidentifier() else spelled(k)} = {spelled(v)}" for k, v in table.items()]

    top, below = {}, []
    for name, value in case.tree.items():
        if isinstance(value, dict):
            below += [f"[{name}]", *lines(value)]
        elif value and isinstance(value, list) and all(isinstance(v, dict) for v in value):
            below += [line for item in value for line in (f"[[{name}]]", *lines(item))]
        else:
            top[name] = value
    text = "\n".join([*lines(top), *below]).encode()
    return case.scarred(text).translate(None, b"/\\") if case.scars else text
