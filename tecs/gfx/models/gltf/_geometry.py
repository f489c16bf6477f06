"""Turns one glTF primitive into a `Mesh`: lists of triangles, lines or points."""

from typing import Any, Literal

import numpy as np

from ..._material import MeshMaterial
from ..._mesh import Mesh
from ._accessors import Accessors, Array
from ._codecs import decode_draco
from ._document import Document, Json, Malformed, extension, reading, whole
from ._repair import Repairs
from ._surface import Streams, add_flat_normals, add_tangents

_STREAMS = {
    "NORMAL": ("normals", (3,)),
    "TANGENT": ("tangents", (4,)),
    "TEXCOORD_0": ("uv0", (2,)),
    "TEXCOORD_1": ("uv1", (2,)),
    "COLOR_0": ("colors", (3, 4)),
}
_TARGETS = {
    "POSITION": "morph_targets",
    "NORMAL": "morph_normal_targets",
    "TANGENT": "morph_tangent_targets",
}
Mode = Literal["triangles", "lines", "points"]


def read_primitive(
    document: Document, accessors: Accessors, record: Json, name: str, material: MeshMaterial
) -> tuple[Mesh, Array] | None:
    """Return the mesh and its positions as authored, or None if it draws nothing."""
    attributes, kind = record["attributes"], whole(record, "mode", 4)
    if "POSITION" not in attributes:
        document.leave_out("primitives without positions")
        return None
    indices = _unpack_draco(document, accessors, record)
    with reading("POSITION"):
        count = len(accessors.raw(attributes["POSITION"], (3,)))
    if indices is not None:
        kind = 4
    elif "indices" in record:
        with reading("indices"):
            indices = accessors.integers(record["indices"], 1)[:, 0].astype(np.uint32)
    else:
        indices = np.arange(count, dtype=np.uint32)
    if len(indices) and indices.max() >= count:
        raise Malformed(f"index {indices.max()} lies past its {count} vertices")
    document.spend(12 * len(indices))
    mode, indices = _as_list(kind, indices)
    if not len(indices):
        document.leave_out("empty primitives")
        return None

    repairs = Repairs(document, accessors, count, mode, indices)
    streams = _read_streams(document, accessors, repairs, attributes, count)
    positions = streams["positions"]
    streams |= _read_targets(document, repairs, record.get("targets", []), count)
    if "normals" not in streams:
        for ignored in ("tangents", "morph_normal_targets", "morph_tangent_targets"):
            streams.pop(ignored, None)
        if mode == "triangles":
            document.spend(2 * len(indices) * sum(s.nbytes for s in streams.values()) // count)
            indices = add_flat_normals(streams, indices)
    if "tangents" not in streams:
        streams.pop("morph_tangent_targets", None)
        uv_name = f"uv{material.normal_map.uv_set}" if material.normal_map else None
        if mode == "triangles" and uv_name in streams:
            document.spend(sum(s.nbytes for s in streams.values()))
            indices = add_tangents(streams, indices, str(uv_name))
    for array in (indices, positions, *streams.values()):
        array.flags.writeable = False
    fields: dict[str, Any] = streams
    return Mesh(name=name, indices=indices, mode=mode, **fields), positions


def _unpack_draco(document: Document, accessors: Accessors, record: Json) -> Array | None:
    packed, attributes = extension(record, "KHR_draco_mesh_compression"), record["attributes"]
    if packed is None:
        return None
    data = accessors.view(packed["bufferView"])[0].tobytes()
    has_fallback = "bufferView" in accessors.record(attributes["POSITION"])
    indices, decoded = decode_draco(data, packed["attributes"], has_fallback)
    for name, values in decoded.items():
        document.spend(values.nbytes)
        if name in attributes:
            accessors.supply(attributes[name], values.reshape(len(values), -1))
    return indices


def _as_list(kind: int, indices: Array) -> tuple[Mode, Array]:
    """Expand strips, fans and loops."""
    if kind == 0:
        return "points", indices
    if kind == 1:
        return "lines", indices[: len(indices) // 2 * 2]
    if kind in (2, 3):
        path = np.append(indices, indices[:1]) if kind == 2 and len(indices) > 1 else indices
        return "lines", np.stack([path[:-1], path[1:]], axis=1).ravel()
    if kind == 4:
        return "triangles", indices[: len(indices) // 3 * 3]
    first = np.arange(max(len(indices) - 2, 0))
    if kind == 5:
        order = first, first + 1 + first % 2, first + 2 - first % 2
    elif kind == 6:
        order = first + 1, first + 2, first * 0
    else:
        raise Malformed(f"mode {kind} is not valid")
    return "triangles", indices[np.stack(order, axis=1).ravel()]


def _read_streams(
    document: Document, accessors: Accessors, repairs: Repairs, attributes: Json, count: int
) -> Streams:
    with reading("POSITION"):
        streams = {"positions": repairs.positions(attributes["POSITION"])}
    joints: list[Array] = []
    weights: list[Array] = []
    for key, (name, widths) in _STREAMS.items():
        if key in attributes:
            with reading(key):
                values = repairs.shading(key, attributes[key], widths, streams)
            if values is not None:
                streams[name] = values
    if "colors" in streams and streams["colors"].shape[1] == 3:
        document.spend(16 * count)
        streams["colors"] = np.column_stack([streams["colors"], np.ones(count, np.float32)])
    known = {"POSITION", *_STREAMS}
    while (key := f"JOINTS_{len(joints)}") in attributes:
        partner = f"WEIGHTS_{len(joints)}"
        known |= {key, partner}
        document.spend(24 * count)  # each primitive gets its own copy
        with reading(key):
            joints.append(accessors.integers(attributes[key], 4, count))
        with reading(partner):
            weights.append(repairs.weights(partner, attributes[partner]))
    for key in sorted(attributes.keys() - known):
        document.leave_out(f"the attribute {key}")
    if joints:
        streams["joints"], streams["weights"] = _influences(np.hstack(joints), np.hstack(weights))
    return streams


def _influences(joints: Array, weights: Array) -> tuple[Array, Array]:
    if weights.min() < -1e-3:
        raise Malformed("a joint weight is negative")
    weights = np.maximum(weights, 0, dtype=np.float64)
    weights[~weights.any(axis=1), 0] = 1
    joints = np.where(weights > 0, joints, 0)  # exporters leave anything in unused places
    if joints.max() > 0xFFFF:
        raise Malformed(f"joint {joints.max()} lies past any skin")
    weights /= weights.sum(axis=1, keepdims=True)
    return joints.astype(np.uint16), weights.astype(np.float32)


def _read_targets(document: Document, repairs: Repairs, targets: list[Json], count: int) -> Streams:
    streams: Streams = {}
    keys = {key for target in targets for key in target}
    for key in sorted(keys - _TARGETS.keys()):
        document.leave_out(f"morphing of {key}")
    for key, name in _TARGETS.items():
        if key in keys or (targets and key == "POSITION"):
            document.spend(len(targets) * count * 12)
            streams[name] = np.zeros((len(targets), count, 3), np.float32)
            for i, target in enumerate(targets):
                if key in target:
                    with reading(f"morph target {i} {key}"):
                        streams[name][i] = repairs.offsets(key, target[key])
    return streams
