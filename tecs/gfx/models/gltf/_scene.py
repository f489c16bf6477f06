"""Reads a file's default scene into a `Model`."""

import math
from functools import cache
from pathlib import Path

import numpy as np

from ....support import AssetError, collector_paused, log
from ..._material import MeshMaterial
from ..._mesh import Mesh
from ...animation import IDENTITY, Light, Model, Part, Skin
from ._accessors import Accessors, Array
from ._clips import Clips
from ._document import (
    Document,
    Json,
    Malformed,
    Stamp,
    extension,
    name_of,
    number,
    numbers,
    pick,
    reading,
)
from ._geometry import read_primitive
from ._materials import Materials
from ._nodes import Nodes

_PART_BYTES = 1024  # about what a drawn primitive or a node costs in memory
_WEIGHT_BYTES = 256  # a node's morph weight: its copies in the poses, and the time to read it
_DIMMEST = 0.005  # a light with no range ends where it has fallen to this


def read_gltf(path: Path, label: str) -> tuple[Model, dict[Path, Stamp]]:
    """Return the model and the files that it came from. Raises only AssetError, naming `label`."""
    # The JSON's many containers would set off full collections that have nothing to find.
    try:
        with collector_paused(), reading(label), np.errstate(all="ignore"):
            return _read(path, label)
    except Malformed as error:
        raise AssetError(str(error)) from error.__cause__
    except MemoryError:
        raise AssetError(f"{label}: it does not fit in memory") from None


def _read(path: Path, label: str) -> tuple[Model, dict[Path, Stamp]]:
    document = Document(path)
    model = _Scene(document).model(label)
    notes = []
    if document.repaired:
        notes.append(f"repaired NaN or infinity in {', '.join(document.repaired)}")
    if document.left_out:
        notes.append(f"left out {'; '.join(document.left_out)}")
    if notes:
        log.warning("%s: %s", label, "; ".join(notes))
    return model, document.sources


class _Scene:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._accessors = Accessors(document)
        self._materials = Materials(document, self._accessors)
        self._nodes = Nodes(document)
        self._meshes: dict[int, list[tuple[Mesh, Array, MeshMaterial]]] = {}
        self._geometry: dict[str, tuple[Mesh, Array] | None] = {}
        self._target_counts: dict[int, int] = {}
        self._last_joint = cache(lambda mesh: int(mesh.joints.max()))
        self._skins: dict[int, Skin] = {}
        self._morphs: dict[int, Array] = {}
        self._parts: list[Part] = []
        self._lights: list[Light] = []

    def model(self, label: str) -> Model:
        document = self._document
        for index in self._nodes.shown():
            record, node = document.item("nodes", index), self._nodes.places[index]
            with reading(f"node {index}"):
                if "mesh" in record:
                    self._add_mesh(record, node)
                if light := extension(record, "KHR_lights_punctual"):
                    self._add_light(light["light"], node)
                if "camera" in record:
                    document.leave_out("cameras")
        clips = Clips(document, self._accessors, self._nodes.places, self._morphs)
        animations = [clips.read(i) for i in range(len(document.all("animations")))]
        return Model(
            self._nodes.skeleton(),
            animations,
            parts=self._parts,
            morphs=self._morphs,
            lights=self._lights,
            path=label,
            visibility=dict.fromkeys(clips.switched, True) | self._nodes.visibility,
        )

    def _add_mesh(self, record: Json, node: int) -> None:
        source = self._document.item("meshes", record["mesh"])
        primitives = self._mesh(record["mesh"], source)
        if targets := self._target_counts[record["mesh"]]:
            owner = record if "weights" in record else source
            self._document.spend(_WEIGHT_BYTES * max(targets, len(owner.get("weights", ()))))
            given = numbers(owner, "weights", (0,) * len(owner.get("weights", ())))
            self._morphs[node] = np.array((given + (0,) * targets)[:targets], np.float64)
        skin = self._skin(record["skin"]) if "skin" in record else None
        copies = self._copies(record, node)
        self._document.spend(_PART_BYTES * len(copies) * len(primitives))
        names = name_of(record), name_of(source)
        for mesh, authored, material in primitives:
            morph = None if mesh.morph_targets is None else node
            if skin is None or mesh.joints is None:
                self._parts += [
                    Part(c, mesh, material, None, morph, names, authored) for c in copies
                ]
            elif self._last_joint(mesh) >= len(skin.joints):
                raise Malformed(
                    f"mesh {record['mesh']} uses joint {mesh.joints.max()}, past the "
                    f"{len(skin.joints)} joints of skin {record['skin']}"
                )
            else:
                if len(copies) > 1:
                    self._document.leave_out("GPU instancing of skinned meshes")
                self._parts.append(Part(node, mesh, material, skin, morph, names, authored))

    def _mesh(self, index: int, record: Json) -> list[tuple[Mesh, Array, MeshMaterial]]:
        if index not in self._meshes:
            self._meshes[index] = []
            with reading(f"mesh {index}"):
                for i, primitive in enumerate(record["primitives"]):
                    with reading(f"primitive {i}"):
                        self._primitive(index, primitive, name_of(record) or f"mesh_{index}")
                counts = [len(primitive.get("targets", ())) for primitive in record["primitives"]]
                self._target_counts[index] = max(counts, default=0)
        return self._meshes[index]

    def _primitive(self, mesh: int, record: Json, name: str) -> None:
        """Primitives that differ only in their material share one `Mesh`."""
        material = self._materials.get(record.get("material"))
        shape = [value for key, value in sorted(record.items()) if key != "material"]
        key = repr((sorted(record.keys() - {"material"}), shape))
        key += str(material.normal_map and material.normal_map.uv_set)
        if key not in self._geometry:
            self._geometry[key] = read_primitive(
                self._document, self._accessors, record, name, material
            )
        if found := self._geometry[key]:
            self._meshes[mesh].append((*found, material))

    def _skin(self, index: int) -> Skin:
        record = self._document.item("skins", index)
        if index not in self._skins:
            with reading(f"skin {index}"):
                for joint in record["joints"]:
                    self._document.item("nodes", joint)
                joints = np.array([self._nodes.places[j] for j in record["joints"]], np.int32)
                binds = np.tile(np.eye(4)[:3], (len(joints), 1, 1))
                if "inverseBindMatrices" in record:
                    given = self._accessors.floats(record["inverseBindMatrices"], (16,))
                    if len(given) < len(joints):
                        raise Malformed(f"{len(given)} bind matrices for {len(joints)} joints")
                    binds[:] = given[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
                self._skins[index] = Skin(joints, binds)
        return self._skins[index]

    def _copies(self, record: Json, node: int) -> range:
        """Return the nodes that show this node's mesh: itself, or a child for each copy."""
        attributes = (extension(record, "EXT_mesh_gpu_instancing") or {}).get("attributes", {})
        spans = {"TRANSLATION": (0, 3), "ROTATION": (3, 7), "SCALE": (7, 10)}
        for key in sorted(attributes.keys() - spans.keys()):
            self._document.leave_out(f"the instance attribute {key}")
        rows = None
        for key, (start, stop) in spans.items():
            if key in attributes:
                with reading(f"instance {key}"):
                    count = None if rows is None else len(rows)
                    values = self._accessors.floats(attributes[key], (stop - start,), count)
                if rows is None:
                    self._document.spend(_PART_BYTES * len(values))
                    rows = np.tile(IDENTITY, (len(values), 1))
                rows[:, start:stop] = values
        return range(node, node + 1) if rows is None else self._nodes.add(node, rows)

    def _add_light(self, index: int, node: int) -> None:
        lights = (extension(self._document.json, "KHR_lights_punctual") or {}).get("lights", [])
        record = pick(lights, index, "lights")
        with reading(f"light {index}"):
            kind, cone = record["type"], record.get("spot", {})
            if kind not in ("point", "spot", "directional"):
                raise Malformed(f"its type {kind!r:.40} is not valid")
            if kind == "directional":
                self._document.leave_out("directional lights (Model.lights lists them)")
            intensity = max(number(record, "intensity", 1), 0) / math.pi
            reach = number(record, "range", 0)
            self._lights.append(
                Light(
                    name=name_of(record),
                    kind=kind,
                    color=tuple(max(part, 0.0) for part in numbers(record, "color", (1, 1, 1))),
                    intensity=intensity,
                    range=reach if reach > 0 else max(math.sqrt(intensity / _DIMMEST), 1.0),
                    inner_angle=number(cone, "innerConeAngle", 0),
                    outer_angle=number(cone, "outerConeAngle", math.pi / 4),
                    node=node,
                )
            )
