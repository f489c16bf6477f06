"""Opens a .gltf or .glb file and hands out its JSON and bytes, trusting none of it."""

import base64
import json
import os
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

from ....support import AssetError

Json = dict[str, Any]
Stamp = tuple[int, int]

SUPPORTED = frozenset(
    {
        "EXT_mesh_gpu_instancing",
        "EXT_meshopt_compression",
        "EXT_texture_webp",
        "KHR_animation_pointer",
        "KHR_draco_mesh_compression",
        "KHR_lights_punctual",
        "KHR_materials_emissive_strength",
        "KHR_materials_ior",
        "KHR_materials_pbrSpecularGlossiness",
        "KHR_materials_transmission",
        "KHR_materials_unlit",
        "KHR_materials_volume",
        "KHR_mesh_quantization",
        "KHR_meshopt_compression",
        "KHR_node_visibility",
        "KHR_texture_basisu",
        "KHR_texture_transform",
    }
)
# A file may unpack to this many bytes, and so many more for each byte that it holds.
_BASE_BUDGET, _BUDGET_PER_BYTE = 512 << 20, 64
_FLOAT32_MAX = float(np.finfo(np.float32).max)
# What Python raises when JSON has another shape than the format asks for.
_MISSHAPEN = (TypeError, AttributeError, LookupError, OverflowError, RecursionError)


class Malformed(ValueError):
    """A fault in the file. `reading` adds the names of the parts that it lies in."""


@contextmanager
def reading(part: str) -> Iterator[None]:
    """Name `part` in any fault that is found within."""
    try:
        yield
    except (ValueError, AssetError) as error:
        raise Malformed(f"{part}: {error}") from None
    except KeyError as error:
        raise Malformed(f"{part}: {error!s:.80} is missing or not valid") from error
    except _MISSHAPEN as error:
        raise Malformed(f"{part}: a property has the wrong type or size ({error})") from error


def whole(owner: Json, key: str, default: int | None = None) -> int:
    """Return a property that must be a whole number, zero or more."""
    value = owner.get(key, default)
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int or value < 0:
        raise Malformed(f"{key} must be a whole number, zero or more, not {value!r:.40}")
    return value


def numbers(owner: Json, key: str, default: tuple[float, ...]) -> tuple[Any, ...]:
    """Return a property that must be as many finite numbers as `default` has."""
    value = owner.get(key)
    if value is None:
        return default
    if not isinstance(value, list) or len(value) != len(default):
        raise Malformed(f"{key} must be {len(default)} numbers, not {value!r:.60}")
    return tuple(_finite(element, key) for element in value)


def number(owner: Json, key: str, default: float) -> float:
    return _finite(owner.get(key, default), key)


def _finite(value: Any, key: str) -> float:
    if type(value) not in (int, float) or not abs(value) <= _FLOAT32_MAX:
        raise Malformed(f"{key} holds {value!r:.40}, which is NaN, infinite or not a number")
    return float(value)


def name_of(owner: Json) -> str:
    name = owner.get("name")
    return "" if name is None else str(name)


def extension(owner: Json, name: str) -> Json | None:
    return (owner.get("extensions") or {}).get(name)


def stamp_of(path: Path) -> Stamp:
    """Return what changes when a file is rewritten. Raises OSError."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "not a regular file")
    return status.st_mtime_ns, status.st_size


class Document:
    """One file: its JSON, its buffers on demand, and notes of what was read and left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sources: dict[Path, Stamp] = {}
        self.left_out: dict[str, None] = {}
        self.repaired: dict[str, None] = {}  # the attributes that held NaN or infinity
        self._budget = _BASE_BUDGET
        self._files: dict[str, bytes] = {}
        self.buffers: dict[int, NDArray[np.uint8]] = {}  # those read so far
        text, self._binary = _split(self._read_file(path, "the file"))
        try:
            self.json: Json = json.loads(text)
        except ValueError as error:
            raise Malformed(f"neither GLB nor glTF JSON ({error})") from None
        self._check_header()

    def _check_header(self) -> None:
        asset = self.json.get("asset") if isinstance(self.json, dict) else None
        if not isinstance(asset, dict):
            raise Malformed("not glTF 2.0: it has no asset record (glTF 1.0 is not supported)")
        version, least = str(asset.get("version")), str(asset.get("minVersion", "2.0"))
        if version.split(".")[0] != "2":
            raise Malformed(f"glTF {version:.20} is not supported, only version 2")
        if least != "2.0":
            raise Malformed(f"it needs glTF version {least:.20}, and only 2.0 is supported")
        if missing := sorted(set(self.json.get("extensionsRequired", ())) - SUPPORTED):
            raise Malformed(f"it requires the unsupported extension {', '.join(missing)}")
        for name in sorted(set(self.json.get("extensionsUsed", ())) - SUPPORTED):
            self.leave_out(f"the extension {name}")

    def leave_out(self, what: str) -> None:
        self.left_out[what] = None

    def spend(self, size: int) -> None:
        """Account for `size` bytes before they are allocated."""
        self._budget -= size
        if self._budget < 0:
            raise Malformed("it unpacks to far more memory than a file of this size can need")

    def all(self, kind: str) -> list[Json]:
        items = self.json.get(kind, [])
        if not isinstance(items, list):
            raise Malformed(f"{kind} must be a list")
        return items

    def item(self, kind: str, index: Any) -> Json:
        return pick(self.all(kind), index, kind)

    def buffer(self, index: int) -> NDArray[np.uint8]:
        record = self.item("buffers", index)
        if index not in self.buffers:
            with reading(f"buffer {index}"):
                length = whole(record, "byteLength")
                data = self.resolve(record["uri"]) if "uri" in record else self._binary
                if data is None or ("uri" not in record and index):
                    raise Malformed("it has no uri and is not the binary chunk of a GLB")
                if len(data) < length:
                    raise Malformed(f"it has {len(data)} bytes, not the {length} declared")
                self.buffers[index] = np.frombuffer(data, np.uint8, length)
        return self.buffers[index]

    def span(self, record: Json) -> NDArray[np.uint8]:
        """Return the bytes that a record's buffer, byteOffset and byteLength select."""
        data = self.buffer(record["buffer"])
        start = whole(record, "byteOffset", 0)
        stop = start + whole(record, "byteLength")
        if stop > len(data):
            raise Malformed(f"it ends at byte {stop}, past its buffer of {len(data)} bytes")
        return data[start:stop]

    def resolve(self, uri: str) -> bytes:
        """Return the content of a data URI, or of a file named relative to the model."""
        if uri[:5].lower() == "data:":
            header, comma, payload = uri.partition(",")
            if not comma:
                raise Malformed("its data URI has no content")
            data = unquote_to_bytes(payload)
            return base64.b64decode(data + b"==") if header.endswith(";base64") else data
        decoded = unquote(uri).replace("\\", "/")
        if re.match(r"\s*(/|[A-Za-z][A-Za-z0-9+.-]*:)", decoded):
            raise Malformed(f"the URI {uri!r:.200} is an absolute path or a network address")
        path = self.path.parent / decoded
        literal = self.path.parent / uri  # some exporters leave a % in a name as it is
        try:
            path = literal if not path.exists() and literal.exists() else path
        except OSError as error:
            raise Malformed(f"cannot read {uri!r:.200}: {error.strerror}") from None
        return self._read_file(path, f"{decoded!r:.200}")

    def _read_file(self, path: Path, what: str) -> bytes:
        """A file is read, and adds to the budget, once, however many names it is given."""
        try:
            self.sources[path], real = stamp_of(path), os.path.realpath(path)
            if real in self._files:
                return self._files[real]
            with path.open("rb") as file:
                data = self._files[real] = file.read(self.sources[path][1])
        except OSError as error:
            raise Malformed(f"cannot read {what}: {error.strerror}") from None
        self._budget += _BUDGET_PER_BYTE * len(data)
        return data


def pick(items: list[Json], index: Any, kind: str) -> Json:
    """Return the record that an index from the file refers to."""
    if type(index) is not int or not 0 <= index < len(items):
        raise Malformed(f"{kind}[{index!r:.40}] does not exist: there are {len(items)}")
    item = items[index]
    if type(item) is not dict:
        raise Malformed(f"{kind}[{index}] is not an object")
    return item


def _split(data: bytes) -> tuple[bytes, memoryview | None]:
    """Return the JSON text and, for a GLB, its binary chunk."""
    if data[:4] != b"glTF":
        return data, None
    if len(data) < 20:
        raise Malformed("the GLB header is cut short")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise Malformed(f"glTF {version}.0 is not supported, only version 2")
    if length > len(data):
        raise Malformed(f"the GLB is cut short: {len(data)} of {length} bytes")
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while at + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, at)
        if at + 8 + size > length:
            raise Malformed(f"the GLB chunk at byte {at} runs past the end of the file")
        if kind in (b"JSON", b"BIN\0"):
            chunks.setdefault(kind, memoryview(data)[at + 8 : at + 8 + size])
        at += 8 + size
    if b"JSON" not in chunks:
        raise Malformed("the GLB has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")
