"""Turns accessors into arrays: packed, interleaved, sparse, normalized or compressed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._codecs import decode_meshopt
from ._document import Document, Json, Malformed, pick, reading, whole

_CODES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
DTYPES = {code: np.dtype(text) for code, text in _CODES.items()}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_FLOAT_CODE = 5126
_FLOAT = DTYPES[_FLOAT_CODE]

Array = NDArray[Any]


class Accessors:
    """Reads each accessor once. Results are (count, width) and may be views of the file."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._records, self._view_records = document.all("accessors"), document.all("bufferViews")
        self._views: dict[int, tuple[NDArray[np.uint8], int]] = {}
        self._arrays: dict[int, Array] = {}
        self._floats: dict[int, tuple[NDArray[np.float32], bool]] = {}

    def view(self, index: int) -> tuple[NDArray[np.uint8], int]:
        """Return a buffer view's bytes and its stride, which is 0 if elements are packed."""
        found = self._views.get(index)
        if found is None:
            record = self._document.item("bufferViews", index)
            with reading(f"bufferView {index}"):
                data = decode_meshopt(self._document, record)
                data = self._document.span(record) if data is None else data
                found = self._views[index] = data, whole(record, "byteStride", 0)
        return found

    def record(self, index: int) -> Json:
        return pick(self._records, index, "accessors")

    def supply(self, index: int, values: Array) -> None:
        """Give an accessor the values that a mesh decompressor found for it."""
        dtype = DTYPES[self.record(index)["componentType"]]
        self._arrays[index] = values if values.dtype.kind == "f" else values.astype(dtype)
        self._floats.pop(index, None)

    def raw(self, index: int, widths: tuple[int, ...], count: int | None = None) -> Array:
        """Return the stored numbers, after checking the element width and, if given, the count."""
        record = pick(self._records, index, "accessors")
        try:  # not `reading`: a file may have tens of thousands of these, and that is slower
            array = self._arrays.get(index)
            if array is None:
                shape = whole(record, "count"), _WIDTHS.get(record.get("type", ""), 0)
            else:
                shape = array.shape
            if shape[1] not in widths:
                raise Malformed(f"its type {record.get('type')!r:.20} does not suit its use")
            if count is not None and shape[0] != count:
                raise Malformed(f"it has {shape[0]} elements where {count} are needed")
            if array is None:
                array = self._arrays[index] = self._decode(record, shape)
        except Exception:
            with reading(f"accessor {index}"):
                raise
        return array

    def unchecked(self, index: int, widths: tuple[int, ...], count: int | None = None) -> Array:
        """Return float32 values, with normalized integers scaled. They may hold NaN."""
        array = self.raw(index, widths, count)
        if array.dtype == _FLOAT:
            return array
        values = array.astype(np.float32)
        if self._records[index].get("normalized") and array.dtype.kind != "f":
            values /= np.iinfo(array.dtype).max
            np.maximum(values, -1, out=values)
        return values

    def keys(self, index: int, width: int, count: int) -> Array:
        """`unchecked`, with a short cut for packed floats, which clips hold by the thousand."""
        try:
            record = self._records[index]
            number, offset = record["bufferView"], record.get("byteOffset", 0)
            view = self._view_records[number]
            start, length = view.get("byteOffset", 0), view["byteLength"]
            data = self._document.buffers[view["buffer"]]
            if (
                (record["componentType"], record["count"]) == (_FLOAT_CODE, count)
                and _WIDTHS[record["type"]] == width
                and not ("sparse" in record or "byteStride" in view or "extensions" in view)
                and (index | number | offset | start) >= 0
                and offset + 4 * count * width <= length <= len(data) - start
            ):
                return np.ndarray((count, width), _FLOAT, data, start + offset)
        except (LookupError, TypeError, AttributeError):
            pass  # the long way names the fault
        return self.unchecked(index, (width,), count)

    def floats(self, index: int, widths: tuple[int, ...], count: int | None = None) -> Array:
        """Return finite, contiguous float32 values that do not keep the file in memory."""
        values, is_finite = self.any_floats(index, widths, count)
        if not is_finite:
            raise Malformed(f"accessor {index} holds NaN or infinity")
        return values

    def any_floats(
        self, index: int, widths: tuple[int, ...], count: int | None = None
    ) -> tuple[Array, bool]:
        """Like `floats`, but say whether all are finite instead of insisting on it."""
        self.raw(index, widths, count)
        found = self._floats.get(index)
        if found is None:
            values = np.array(self.unchecked(index, widths), order="C")
            found = self._floats[index] = values, bool(np.isfinite(values).all())
        return found

    def integers(self, index: int, width: int, count: int | None = None) -> Array:
        array = self.raw(index, (width,), count)
        if array.dtype.kind != "u":
            raise Malformed(f"accessor {index} must hold unsigned integers")
        return array

    def _decode(self, record: Json, shape: tuple[int, int]) -> Array:
        dtype = DTYPES.get(record["componentType"])
        if dtype is None:
            raise Malformed(f"componentType {record['componentType']!r:.20} is not valid")
        self._document.spend(shape[0] * shape[1] * 4)
        array = self._slice(record, shape, dtype) if "bufferView" in record else None
        if array is None:
            array = np.zeros(shape, dtype)
        sparse = record.get("sparse")
        if sparse is None:
            return array
        with reading("sparse"):
            count, where = whole(sparse, "count"), sparse["indices"]
            rows = self._slice(where, (count, 1), DTYPES[where["componentType"]])[:, 0]
            if rows.dtype.kind != "u" or (count and rows.max() >= shape[0]):
                raise Malformed(f"an index lies past the accessor's {shape[0]} elements")
            array = array.copy() if "bufferView" in record else array
            array[rows] = self._slice(sparse["values"], (count, shape[1]), dtype)
        return array

    def _slice(self, record: Json, shape: tuple[int, int], dtype: np.dtype[Any]) -> Array:
        data, stride = self.view(record["bufferView"])
        start, size = whole(record, "byteOffset", 0), shape[1] * dtype.itemsize
        stride = stride or size
        if stride < size:
            raise Malformed(f"its elements of {size} bytes overlap at a stride of {stride}")
        stop = start + (shape[0] - 1) * stride + size
        if stop > len(data):
            raise Malformed(f"it ends at byte {stop}, past its buffer view of {len(data)} bytes")
        return np.ndarray(shape, dtype, data, start, (stride, dtype.itemsize))
