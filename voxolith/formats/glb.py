"""Writes the engine's own meshes and materials, with nodes, skins and clips, as one .glb file."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.gfx import Mesh, MeshMaterial
from tecs.gfx.animation import Light

from ._glb_document import Document, Json
from ._glb_materials import material_row

__all__ = ["GlbWriter", "Track"]

_VERTICES, _INDICES = 34962, 34963
_MODES = {"points": 0, "lines": 1, "triangles": 4}
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}
_ROWS_A_KEY = {"LINEAR": 1, "STEP": 1, "CUBICSPLINE": 3}
_LEAST_ANGLE = 1e-6  # glTF wants a spot's inner cone strictly within the outer


class Track(NamedTuple):
    """The keys of one property of one node: a row of `values` for each of `times`, in seconds.

    A spline has three rows a key: the tangent in, the value and the tangent out.
    """

    node: int
    path: Literal["translation", "rotation", "scale", "weights"]
    times: ArrayLike
    values: ArrayLike
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class GlbWriter:
    """Collects one scene. Each `add_` method returns the index by which later calls refer to it.

    A mesh, material or image that is used several times is stored once, as are equal arrays.
    glTF has no Lambert model, so such a material is written as metallic-roughness. An index that
    does not exist, or a value that glTF cannot hold, raises `ValueError`.
    """

    def __init__(self) -> None:
        self._document = Document()

    def add_mesh(
        self,
        name: str,
        primitives: Iterable[tuple[Mesh, MeshMaterial | None]],
        *,
        morph_names: Sequence[str] = (),
    ) -> int:
        """Add geometry that any number of nodes can show. Its morph weights start at zero."""
        parts = list(primitives)
        counts = {0 if m.morph_targets is None else len(m.morph_targets) for m, _ in parts}
        if len(counts | ({len(morph_names)} if morph_names else set())) != 1 or not parts:
            raise ValueError(f"Mesh {name!r} needs primitives, all with the same morph targets")
        mesh: Json = {"name": name, "primitives": [self._primitive(*part) for part in parts]}
        if count := counts.pop():
            mesh["weights"] = [0] * count
        if morph_names:
            mesh["extras"] = {"targetNames": list(morph_names)}
        return self._document.append("meshes", mesh)

    def add_node(
        self,
        name: str = "",
        *,
        parent: int | None = None,
        mesh: int | None = None,
        skin: int | None = None,
        translation: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        light: Light | None = None,
    ) -> int:
        """Add a node under `parent`, or at the top of the scene. Rotations are (x, y, z, w).

        `weights` morph its mesh. A `light` shines down its -Z, whichever node that names.
        """
        node: Json = {"name": name} if name else {}
        for path, value in (("translation", translation), ("rotation", rotation), ("scale", scale)):
            if value is not None:
                row = _finite(f"A node's {path}", value, (_WIDTHS[path],), np.float64)
                node[path] = (_unit(row) if path == "rotation" else row).tolist()
        for key, table, index in (("mesh", "meshes", mesh), ("skin", "skins", skin)):
            if index is not None:
                self._document.row(table, index)
                node[key] = int(index)
        if weights is not None:
            count = self._morph_count(node)
            node["weights"] = _finite("A node's weights", weights, (count,)).tolist()
        if light is not None:
            self._document.attach_light(node, _light_row(light))
        if parent is None:
            siblings = self._document.roots
        else:
            siblings = self._document.row("nodes", parent).setdefault("children", [])
        siblings.append(self._document.append("nodes", node))
        return siblings[-1]

    def add_skin(self, joints: Sequence[int], inverse_binds: ArrayLike, *, name: str = "") -> int:
        """Add a skin from its joints' nodes and (joints, 4, 4) matrices for column vectors."""
        for joint in joints:
            self._document.row("nodes", joint)
        matrices = _finite("inverse_binds", inverse_binds, (len(joints), 4, 4))
        accessor = self._document.accessor(matrices.transpose(0, 2, 1))
        skin = {"name": name, "joints": list(map(int, joints)), "inverseBindMatrices": accessor}
        return self._document.append("skins", skin)

    def add_clip(self, name: str, tracks: Iterable[Track]) -> int:
        """Add an animation. Each track's times start at zero or later, and rise."""
        checked = [(track, *self._keys(track)) for track in tracks]
        if not checked or len({(t.node, t.path) for t, _, _ in checked}) != len(checked):
            raise ValueError(f"Clip {name!r} needs tracks, at most one for each node and path")
        samplers = [
            {
                "input": self._document.accessor(times, bounded=True),
                "output": self._document.accessor(values),
                "interpolation": track.interpolation,
            }
            for track, times, values in checked
        ]
        channels = [
            {"sampler": index, "target": {"node": int(track.node), "path": track.path}}
            for index, (track, _, _) in enumerate(checked)
        ]
        return self._document.append(
            "animations", {"name": name, "samplers": samplers, "channels": channels}
        )

    def to_bytes(self) -> bytes:
        """Return the file."""
        return self._document.to_bytes()

    def _attributes(self, streams: dict[str, NDArray[Any] | None]) -> Json:
        return {
            name: self._document.accessor(array, _VERTICES, bounded=name == "POSITION")
            for name, array in streams.items()
            if array is not None
        }

    def _primitive(self, mesh: Mesh, material: MeshMaterial | None) -> Json:
        streams: dict[str, NDArray[Any] | None] = {
            "POSITION": mesh.positions,
            "NORMAL": mesh.normals,
            "TANGENT": mesh.tangents,
            "TEXCOORD_0": mesh.uv0,
            "TEXCOORD_1": mesh.uv1,
            "COLOR_0": mesh.colors,
        }
        if mesh.joints is not None and mesh.weights is not None:
            joints = mesh.joints * (mesh.weights > 0)  # glTF wants unused joints to be zero
            for index in range(joints.shape[1] // 4):
                streams[f"JOINTS_{index}"] = joints[:, 4 * index : 4 * index + 4]
                streams[f"WEIGHTS_{index}"] = mesh.weights[:, 4 * index : 4 * index + 4]
        short = len(mesh.positions) <= 0xFFFF  # index 0xFFFF would restart the primitive
        primitive: Json = {
            "attributes": self._attributes(streams),
            "indices": self._document.accessor(
                mesh.indices.astype("u2" if short else "u4"), _INDICES
            ),
            "mode": _MODES[mesh.mode],
        }
        if mesh.morph_targets is not None:
            offsets = {
                "POSITION": mesh.morph_targets,
                "NORMAL": mesh.morph_normal_targets,
                "TANGENT": mesh.morph_tangent_targets,
            }
            primitive["targets"] = [
                self._attributes({name: a[index] for name, a in offsets.items() if a is not None})
                for index in range(len(mesh.morph_targets))
            ]
        if material is not None:
            index = self._document.once(
                "materials", material, lambda: material_row(self._document, material)
            )
            primitive["material"] = index
        return primitive

    def _morph_count(self, node: Json) -> int:
        if "mesh" not in node:
            return 0
        return len(self._document.row("meshes", node["mesh"]).get("weights", ()))

    def _keys(self, track: Track) -> tuple[NDArray[Any], NDArray[Any]]:
        node = self._document.row("nodes", track.node)
        width = self._morph_count(node) if track.path == "weights" else _WIDTHS.get(track.path)
        if not width or track.interpolation not in _ROWS_A_KEY:
            raise ValueError(f"Node {track.node} takes no {track.interpolation} {track.path} track")
        times = _finite("A track's times", track.times, (np.size(track.times),))
        if times[0] < 0 or (np.diff(times) <= 0).any():
            raise ValueError("A track's times must start at zero or later, and rise")
        rows = len(times) * _ROWS_A_KEY[track.interpolation]
        values = _finite("A track's values", track.values, (rows, width))
        if track.path == "rotation" and rows == len(times):
            values = _unit(values)
        return times, values.ravel() if track.path == "weights" else values


def _light_row(light: Light) -> Json:
    """glTF's colors end at 1, so any more goes into the intensity, which is in candela or lux."""
    peak = max(1.0, *map(float, light.color))
    row: Json = {
        "name": light.name,
        "type": light.kind,
        "color": [float(channel) / peak for channel in light.color],
        "intensity": float(light.intensity) * peak * math.pi,
    }
    if light.kind != "directional" and 0 < light.range < math.inf:
        row["range"] = float(light.range)
    if light.kind == "spot":
        outer = min(max(float(light.outer_angle), 2 * _LEAST_ANGLE), math.pi / 2)
        inner = min(float(light.inner_angle), outer - _LEAST_ANGLE)
        row["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
    return row


def _finite(
    what: str, values: ArrayLike, shape: tuple[int, ...], dtype: type = np.float32
) -> NDArray[Any]:
    array: NDArray[Any] = np.asarray(values, dtype)
    if array.shape != shape or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite, not empty and of shape {shape}")
    return array


def _unit(rotations: NDArray[Any]) -> NDArray[Any]:
    lengths = np.linalg.norm(rotations, axis=-1, keepdims=True)
    if not lengths.all():
        raise ValueError("A rotation is a quaternion that is not zero")
    return rotations / lengths
