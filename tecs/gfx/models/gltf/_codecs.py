"""Draco and meshopt, through the packages of the `codecs` extra."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._document import Document, Json, Malformed, extension, whole

_FILTERS = {
    "OCTAHEDRAL": ("decode_filter_oct", (4, 8)),
    "QUATERNION": ("decode_filter_quat", (8,)),
    "EXPONENTIAL": ("decode_filter_exp", range(4, 257, 4)),
}


def _library(module: str, codec: str, has_fallback: bool) -> Any:
    """Return the decoder, or None if it is absent and the file holds plain data too."""
    try:
        return importlib.import_module(module)
    except ImportError:
        if has_fallback:
            return None
        raise Malformed(
            f"{codec} compression needs the codecs extra: pip install DracoPy meshoptimizer"
        ) from None


def decode_meshopt(document: Document, packed: Json, view: Json) -> NDArray[np.uint8] | None:
    """Return the bytes of a compressed buffer view, or None to read its plain copy."""
    plain = document.item("buffers", view["buffer"])
    placeholder = "uri" not in plain and (
        view["buffer"] > 0 or extension(plain, "EXT_meshopt_compression") is not None
    )
    library = _library("meshoptimizer", "meshopt", not placeholder)
    if library is None:
        return None
    data = document.span(packed).tobytes()
    count, stride, mode = whole(packed, "count"), whole(packed, "byteStride"), packed["mode"]
    # The native code asserts on bad sizes, which would end the process.
    strides = {"ATTRIBUTES": range(4, 257, 4), "TRIANGLES": (2, 4), "INDICES": (2, 4)}[mode]
    if stride not in strides or (mode == "TRIANGLES" and count % 3):
        raise Malformed(f"meshopt {mode} cannot have {count} elements of {stride} bytes")
    if count * stride > 1024 * len(data):
        raise Malformed(f"{len(data)} bytes of meshopt data cannot hold {count} elements")
    document.spend(count * stride)
    try:
        if mode != "ATTRIBUTES":
            name = "decode_index_buffer" if mode == "TRIANGLES" else "decode_index_sequence"
            return getattr(library, name)(count, 4, data).astype(f"<u{stride}").view(np.uint8)
        values = library.decode_vertex_buffer(count, stride, data).view(np.uint8).ravel()
    except RuntimeError as error:
        raise Malformed(f"the meshopt data is damaged ({error})") from None
    if packed.get("filter", "NONE") != "NONE":
        name, strides = _FILTERS[packed["filter"]]
        if stride not in strides:
            raise Malformed(f"the meshopt filter {packed['filter']} cannot have stride {stride}")
        values = getattr(library, name)(values, count, stride)
    return values


def decode_draco(
    data: bytes, ids: dict[str, int], has_fallback: bool
) -> tuple[NDArray[Any] | None, dict[str, NDArray[Any]]]:
    """Return a primitive's indices and attributes; neither if its plain copy is to be read."""
    library = _library("DracoPy", "Draco", has_fallback)
    if library is None:
        return None, {}
    try:
        mesh = library.decode(data)
        found = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
    except Exception as error:  # the library has no common base for its errors
        raise Malformed(f"the Draco data is damaged ({error})") from None
    for name, unique in ids.items():
        if found.get(unique) is None:
            raise Malformed(f"the Draco data has no attribute {name}")
    faces = getattr(mesh, "faces", None)
    indices = None if faces is None else np.asarray(faces, np.uint32).ravel()
    return indices, {name: np.asarray(found[unique]) for name, unique in ids.items()}
