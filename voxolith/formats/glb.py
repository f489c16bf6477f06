"""Writes the engine's own meshes and materials, with nodes, skins and clips, as one .glb file."""

import io
import json
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.gfx import MATERIAL_UNLIT, Image, Mesh, MeshMaterial, TextureMap

__all__ = ["GlbWriter", "Track"]

Json = dict[str, Any]

_VERTICES, _INDICES = 34962, 34963
_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_SHAPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_MODES = {"points": 0, "lines": 1, "triangles": 4}
_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_FILTERS = {
    ("nearest", None): 9728,
    ("linear", None): 9729,
    ("nearest", "nearest"): 9984,
    ("linear", "nearest"): 9985,
    ("nearest", "linear"): 9986,
    ("linear", "linear"): 9987,
}
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


class Track(NamedTuple):
    """The keys of one property of one node: a row of `values` for each of `times`, in seconds."""

    node: int
    path: Literal["translation", "rotation", "scale", "weights"]
    times: ArrayLike
    values: ArrayLike
    interpolation: Literal["LINEAR", "STEP"] = "LINEAR"


class GlbWriter:
    """Collects one scene. Each `add_` method returns the index by which later calls refer to it.

    A mesh, material or image that is used several times is stored once, as are equal arrays.
    glTF has no Lambert model, so such a material is written as metallic-roughness. An index that
    does not exist, or a value that glTF cannot hold, raises `ValueError`.
    """

    def __init__(self) -> None:
        self._tables: dict[str, list[Json]] = {}
        self._binary = bytearray()
        self._known: dict[object, int] = {}
        self._roots: list[int] = []
        self._extensions: set[str] = set()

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
        return self._append("meshes", mesh)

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
    ) -> int:
        """Add a node under `parent`, or at the top of the scene. Rotations are (x, y, z, w)."""
        node: Json = {"name": name} if name else {}
        for path, value in (("translation", translation), ("rotation", rotation), ("scale", scale)):
            if value is not None:
                row = _finite(f"A node's {path}", value, (_WIDTHS[path],), np.float64)
                node[path] = (_unit(row) if path == "rotation" else row).tolist()
        for key, table, index in (("mesh", "meshes", mesh), ("skin", "skins", skin)):
            if index is not None:
                self._row(table, index)
                node[key] = int(index)
        if parent is None:
            siblings = self._roots
        else:
            siblings = self._row("nodes", parent).setdefault("children", [])
        siblings.append(self._append("nodes", node))
        return siblings[-1]

    def add_skin(self, joints: Sequence[int], inverse_binds: ArrayLike, *, name: str = "") -> int:
        """Add a skin from its joints' nodes and (joints, 4, 4) matrices for column vectors."""
        for joint in joints:
            self._row("nodes", joint)
        matrices = _finite("inverse_binds", inverse_binds, (len(joints), 4, 4))
        accessor = self._accessor(matrices.transpose(0, 2, 1))
        skin = {"name": name, "joints": list(map(int, joints)), "inverseBindMatrices": accessor}
        return self._append("skins", skin)

    def add_clip(self, name: str, tracks: Iterable[Track]) -> int:
        """Add an animation. Each track's times start at zero or later, and rise."""
        checked = [(track, *self._keys(track)) for track in tracks]
        if not checked or len({(t.node, t.path) for t, _, _ in checked}) != len(checked):
            raise ValueError(f"Clip {name!r} needs tracks, at most one for each node and path")
        samplers = [
            {
                "input": self._accessor(times, bounded=True),
                "output": self._accessor(values),
                "interpolation": track.interpolation,
            }
            for track, times, values in checked
        ]
        channels = [
            {"sampler": index, "target": {"node": int(track.node), "path": track.path}}
            for index, (track, _, _) in enumerate(checked)
        ]
        return self._append(
            "animations", {"name": name, "samplers": samplers, "channels": channels}
        )

    def to_bytes(self) -> bytes:
        """Return the file."""
        document: Json = {"asset": {"version": "2.0", "generator": "Voxolith"}, "scene": 0}
        document["scenes"] = [{"nodes": self._roots} if self._roots else {}]
        document |= self._tables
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

    def _append(self, table: str, row: Json) -> int:
        rows = self._tables.setdefault(table, [])
        rows.append(row)
        return len(rows) - 1

    def _once(self, table: str, key: object, build: Callable[[], Json]) -> int:
        if (table, key) not in self._known:
            self._known[table, key] = self._append(table, build())
        return self._known[table, key]

    def _row(self, table: str, index: int) -> Json:
        rows = self._tables.get(table, [])
        if not 0 <= index < len(rows):
            raise ValueError(f"There are {len(rows)} {table}, so none has index {index}")
        return rows[index]

    def _view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data + bytes(-len(data) % 4)
        return self._append("bufferViews", view | ({"target": target} if target else {}))

    def _accessor(
        self, array: NDArray[Any], target: int | None = None, *, bounded: bool = False
    ) -> int:
        data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()

        def build() -> Json:
            accessor = {
                "bufferView": self._view(data, target),
                "componentType": _COMPONENTS[array.dtype.name],
                "count": len(array),
                "type": _SHAPES[array.shape[1:]],
            }
            if bounded:
                rows = array.reshape(len(array), -1)
                accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            return accessor

        return self._once("accessors", (data, array.shape, array.dtype, target, bounded), build)

    def _attributes(self, streams: dict[str, NDArray[Any] | None]) -> Json:
        return {
            name: self._accessor(array, _VERTICES, bounded=name == "POSITION")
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
            "indices": self._accessor(mesh.indices.astype("u2" if short else "u4"), _INDICES),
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
            index = self._once("materials", material, lambda: self._material(material))
            primitive["material"] = index
        return primitive

    def _material(self, material: MeshMaterial) -> Json:
        pbr: Json = {
            "baseColorFactor": [min(float(channel), 1) for channel in material.base_color],
            "metallicFactor": float(material.metallic),
            "roughnessFactor": float(material.roughness),
        }
        row: Json = {
            "name": material.name,
            "pbrMetallicRoughness": pbr,
            "alphaMode": material.alpha_mode.upper(),
            "doubleSided": bool(material.double_sided),
        }
        if material.alpha_mode == "mask":
            row["alphaCutoff"] = float(material.alpha_cutoff)
        strength = max(1.0, *map(float, material.emissive))
        row["emissiveFactor"] = [float(channel) / strength for channel in material.emissive]
        if strength > 1:
            self._extend(row, "KHR_materials_emissive_strength", {"emissiveStrength": strength})
        if material.model == MATERIAL_UNLIT:
            self._extend(row, "KHR_materials_unlit", {})
        for owner, key, texture, factor in (
            *self._extended_maps(row, material),
            (pbr, "baseColor", material.base_map, {}),
            (pbr, "metallicRoughness", material.metallic_roughness_map, {}),
            (row, "normal", material.normal_map, {"scale": material.normal_scale}),
            (row, "occlusion", material.occlusion_map, {"strength": material.occlusion_strength}),
            (row, "emissive", material.emission_map, {}),
        ):
            if texture is not None:
                owner[f"{key}Texture"] = self._texture(texture) | factor
        return row

    def _extended_maps(
        self, row: Json, material: MeshMaterial
    ) -> list[tuple[Json, str, TextureMap | None, Json]]:
        """Add the records for glass and specular-glossiness, and return the maps that they take."""
        maps: list[tuple[Json, str, TextureMap | None, Json]] = []
        if material.transmission:
            clear = {"transmissionFactor": float(material.transmission)}
            volume: Json = {
                "thicknessFactor": float(material.thickness),
                "attenuationColor": list(map(float, material.attenuation_color)),
            }
            if material.attenuation_distance is not None:
                volume["attenuationDistance"] = float(material.attenuation_distance)
            self._extend(row, "KHR_materials_transmission", clear)
            self._extend(row, "KHR_materials_volume", volume)
            self._extend(row, "KHR_materials_ior", {"ior": float(material.ior)})
            maps.append((clear, "transmission", material.transmission_map, {}))
            maps.append((volume, "thickness", material.thickness_map, {}))
        if material.specular is not None:
            glossy = {
                "diffuseFactor": row["pbrMetallicRoughness"]["baseColorFactor"],
                "specularFactor": list(map(float, material.specular)),
                "glossinessFactor": 1 - float(material.roughness),
            }
            self._extend(row, "KHR_materials_pbrSpecularGlossiness", glossy)
            maps.append((glossy, "diffuse", material.base_map, {}))
            maps.append((glossy, "specularGlossiness", material.specular_glossiness_map, {}))
        return maps

    def _texture(self, texture: TextureMap) -> Json:
        sampler = {
            "magFilter": _FILTERS[texture.magnify, None],
            "minFilter": _FILTERS[texture.minify, texture.mipmaps],
            "wrapS": _WRAPS[texture.wrap_u],
            "wrapT": _WRAPS[texture.wrap_v],
        }
        row = {
            "sampler": self._once("samplers", tuple(sampler.values()), lambda: sampler),
            "source": self._once("images", texture.image, lambda: self._image(texture.image)),
        }
        index = self._once("textures", tuple(row.values()), lambda: row)
        use: Json = {"index": index, "texCoord": texture.uv_set}
        if tuple(texture.uv_transform) != (1, 0, 0, 0, 1, 0):
            self._extend(use, "KHR_texture_transform", _uv_transform(*texture.uv_transform))
        return use

    def _image(self, image: Image) -> Json:
        import PIL.Image

        file = io.BytesIO()
        PIL.Image.fromarray(image.pixels).save(file, "PNG")
        return {"bufferView": self._view(file.getvalue()), "mimeType": "image/png"}

    def _extend(self, row: Json, extension: str, values: Json) -> None:
        self._extensions.add(extension)
        row.setdefault("extensions", {})[extension] = values

    def _keys(self, track: Track) -> tuple[NDArray[Any], NDArray[Any]]:
        node = self._row("nodes", track.node)
        width = _WIDTHS.get(track.path, 0)
        if track.path == "weights" and "mesh" in node:
            width = len(self._row("meshes", node["mesh"]).get("weights", ()))
        if not width or track.interpolation not in ("LINEAR", "STEP"):
            raise ValueError(f"Node {track.node} takes no {track.interpolation} {track.path} track")
        times = _finite("A track's times", track.times, (np.size(track.times),))
        if times[0] < 0 or (np.diff(times) <= 0).any():
            raise ValueError("A track's times must start at zero or later, and rise")
        values = _finite("A track's values", track.values, (len(times), width))
        if track.path == "rotation":
            values = _unit(values)
        return times, values.ravel() if track.path == "weights" else values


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


def _uv_transform(a: float, b: float, u: float, c: float, d: float, v: float) -> Json:
    """Split the matrix into glTF's scale, then turn, then offset."""
    angle = float(np.arctan2(-c, a) if a or c else np.arctan2(b, d))
    cos, sin = np.cos(angle), np.sin(angle)
    if abs(b * cos - d * sin) > 1e-5 * np.hypot(b, d):
        raise ValueError("glTF cannot hold a texture transform that shears")
    scale = [float(a * cos - c * sin), float(b * sin + d * cos)]
    return {"offset": [float(u), float(v)], "rotation": angle, "scale": scale}
