"""Draco and meshopt, through the packages of the `codecs` extra."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._document import Document, Json, Malformed, extension, whole

# The later name adds a denser vertex format and the colour filter.
_MESHOPT_NAMES = ("KHR_meshopt_compression", "EXT_meshopt_compression")
_MOST_MESHOPT_RATIO = 1024  # the denser format spends two bits on 256 equal bytes
_ROWS = range(4, 257, 4)
_MODE_STRIDES = {"ATTRIBUTES": _ROWS, "TRIANGLES": (2, 4), "INDICES": (2, 4)}
_FILTER_STRIDES = {
    "NONE": (2, *_ROWS),
    "OCTAHEDRAL": (4, 8),
    "QUATERNION": (8,),
    "EXPONENTIAL": _ROWS,
    "COLOR": (4, 8),
}


def _library(module: str, codec: str, has_fallback: bool) -> Any:
    """Return the decoder, or None if it is absent and the file holds plain data too."""
    try:
        return importlib.import_module(module)
    except ImportError:
        if has_fallback:
            return None
        raise Malformed(
            f"{codec} compression needs the codecs extra: pip install DracoPy meshopt"
        ) from None


def _meshopt_record(owner: Json) -> Json | None:
    records = (extension(owner, name) for name in _MESHOPT_NAMES)
    return next((record for record in records if record is not None), None)


def decode_meshopt(document: Document, view: Json) -> NDArray[np.uint8] | None:
    """Return the bytes of a compressed buffer view, or None if a plain copy is to be read."""
    packed = _meshopt_record(view)
    if not packed:
        return None
    plain = document.item("buffers", view["buffer"])
    placeholder = "uri" not in plain and (view["buffer"] > 0 or _meshopt_record(plain) is not None)
    library = _library("meshopt", "meshopt", not placeholder)
    if library is None:
        return None
    data = document.span(packed).tobytes()
    count, stride = whole(packed, "count"), whole(packed, "byteStride")
    mode, filter_name = packed["mode"], packed.get("filter", "NONE")
    # The native code asserts on bad sizes, which would end the process.
    if stride not in _MODE_STRIDES[mode] or (mode == "TRIANGLES" and count % 3):
        raise Malformed(f"meshopt {mode} cannot have {count} elements of {stride} bytes")
    if stride not in _FILTER_STRIDES[filter_name] or (
        mode != "ATTRIBUTES" and filter_name != "NONE"
    ):
        raise Malformed(f"meshopt {mode} of stride {stride} cannot have the filter {filter_name}")
    if count * stride > _MOST_MESHOPT_RATIO * len(data):
        raise Malformed(f"{len(data)} bytes of meshopt data cannot hold {count} elements")
    document.spend(count * stride)
    try:
        values = library.decode_gltf_buffer(data, count, stride, mode, filter_name)
    except (RuntimeError, ValueError) as error:
        raise Malformed(f"the meshopt data is damaged ({error})") from None
    return values.view(np.uint8).ravel()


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
