"""The outer layers of a snapshot: a checked header, compression, JSON and raw arrays."""

import json
import math
import re
import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAGIC = b"TECSSNAP"
VERSION = 1
_HEADER = struct.Struct("<8sIQQ")  # magic, version, bytes of JSON, bytes of JSON and arrays
_CHECKSUM = struct.Struct("<I")
_DTYPE = re.compile(r"[<|][biufcSU][1-9]\d{0,8}")


def can_store(array: NDArray[Any]) -> bool:
    return bool(_DTYPE.fullmatch(array.dtype.newbyteorder("<").str))


def flatten(manifest: dict[str, Any], arrays: list[NDArray[Any]]) -> tuple[bytes, list[memoryview]]:
    """Return the JSON, and the bytes of each array."""
    arrays = [np.asarray(array, array.dtype.newbyteorder("<"), order="C") for array in arrays]
    manifest = manifest | {"arrays": [[array.dtype.str, array.shape] for array in arrays]}
    text = json.dumps(manifest, separators=(",", ":")).encode()
    return text, [array.reshape(-1).view(np.uint8).data for array in arrays]


def seal(manifest: dict[str, Any], arrays: list[NDArray[Any]]) -> bytes:
    text, views = flatten(manifest, arrays)
    size = len(text) + sum(view.nbytes for view in views)
    deflate = zlib.compressobj(1)
    parts = [_HEADER.pack(MAGIC, VERSION, len(text), size), deflate.compress(text)]
    parts += [deflate.compress(view) for view in views]
    body = b"".join([*parts, deflate.flush()])
    return body + _CHECKSUM.pack(zlib.crc32(body))


def unseal(data: memoryview, max_bytes: int) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    """Return the manifest and read-only arrays. Raises ValueError, saying what is wrong."""
    if data[: len(MAGIC)] != MAGIC:
        raise ValueError("it is not a tecs snapshot")
    if len(data) < _HEADER.size + _CHECKSUM.size:
        raise ValueError("it is truncated")
    _, version, text_size, size = _HEADER.unpack_from(data)
    if version != VERSION:
        raise ValueError(f"its format version is {version}, and this release reads {VERSION}")
    body = data[: -_CHECKSUM.size]
    if (zlib.crc32(body),) != _CHECKSUM.unpack(data[-_CHECKSUM.size :]):
        raise ValueError("it is damaged or truncated (the checksum differs)")
    if size > max_bytes:
        raise ValueError(f"it unpacks to {size} bytes, and max_bytes is {max_bytes}")
    inflate = zlib.decompressobj()
    raw = inflate.decompress(body[_HEADER.size :], size + 1)
    if len(raw) != size or not inflate.eof or inflate.unused_data or text_size > size:
        raise ValueError("its contents are not the size that its header gives")
    return unflatten(raw, text_size)


def unflatten(raw: bytes, text_size: int) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    manifest = json.loads(raw[:text_size])
    arrays, offset = [], text_size
    for dtype, shape in manifest["arrays"]:
        if not _DTYPE.fullmatch(dtype) or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError(f"it has an array of type {dtype!r:.40} and shape {shape!r:.40}")
        arrays.append(np.frombuffer(raw, dtype, math.prod(shape), offset).reshape(shape))
        offset += arrays[-1].nbytes
    return manifest, arrays
