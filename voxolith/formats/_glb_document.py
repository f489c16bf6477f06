"""A glTF document as it is written: its tables, and the one buffer that they point into."""

import json
import struct
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Json = dict[str, Any]

_LIGHTS = "KHR_lights_punctual"
_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_SHAPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}


class Document:
    """Each method that adds a row returns its index. What is equal is stored once."""

    def __init__(self) -> None:
        self.roots: list[int] = []
        self._tables: dict[str, list[Json]] = {}
        self._binary = bytearray()
        self._known: dict[object, int] = {}
        self._extensions: set[str] = set()
        self._lights: list[Json] = []

    def append(self, table: str, row: Json) -> int:
        rows = self._tables.setdefault(table, [])
        rows.append(row)
        return len(rows) - 1

    def once(self, table: str, key: object, build: Callable[[], Json]) -> int:
        if (table, key) not in self._known:
            self._known[table, key] = self.append(table, build())
        return self._known[table, key]

    def row(self, table: str, index: int) -> Json:
        rows = self._tables.get(table, [])
        if not 0 <= index < len(rows):
            raise ValueError(f"There are {len(rows)} {table}, so none has index {index}")
        return rows[index]

    def view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data + bytes(-len(data) % 4)
        return self.append("bufferViews", view | ({"target": target} if target else {}))

    def accessor(
        self, array: NDArray[Any], target: int | None = None, *, bounded: bool = False
    ) -> int:
        data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()

        def build() -> Json:
            accessor = {
                "bufferView": self.view(data, target),
                "componentType": _COMPONENTS[array.dtype.name],
                "count": len(array),
                "type": _SHAPES[array.shape[1:]],
            }
            if bounded:
                rows = array.reshape(len(array), -1)
                accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            return accessor

        return self.once("accessors", (data, array.shape, array.dtype, target, bounded), build)

    def extend(self, row: Json, extension: str, values: Json) -> None:
        self._extensions.add(extension)
        row.setdefault("extensions", {})[extension] = values

    def attach_light(self, node: Json, light: Json) -> None:
        self.extend(node, _LIGHTS, {"light": len(self._lights)})
        self._lights.append(light)

    def to_bytes(self) -> bytes:
        document: Json = {"asset": {"version": "2.0", "generator": "Voxolith"}, "scene": 0}
        document["scenes"] = [{"nodes": self.roots} if self.roots else {}]
        document |= self._tables
        if self._lights:
            document["extensions"] = {_LIGHTS: {"lights": self._lights}}
        if self._extensions:
            document["extensionsUsed"] = sorted(self._extensions)
        if self._binary:
            document["buffers"] = [{"byteLength": len(self._binary)}]
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._binary))]
        size = 12 + sum(8 + len(data) for _, data in chunks if data)
        if size >= 1 << 32:
            raise ValueError(f"A .glb file holds less than 4 GiB, and this needs {size:,} bytes")
        pieces = [struct.pack("<I4s", len(data), kind) + data for kind, data in chunks if data]
        return b"".join([struct.pack("<4sII", b"glTF", 2, size), *pieces])
