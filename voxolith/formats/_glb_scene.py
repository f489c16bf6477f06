"""A world's voxels, voxel instances, glTF instances and lights, as one .glb file."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.ecs import Transform3D
from tecs.gfx import PointLight3D, SpotLight3D
from tecs.gfx.animation import Instance, Light, Part, Primitive, Skin, node_poses

from ..model import Entity
from ..world import Box, BrickWorld
from ._export import NoVoxels, add_entity_mesh, add_region
from .glb import GlbWriter, Track


class SceneGlb:
    """Each item is a node at the top of the scene. Copies of a model share its meshes."""

    def __init__(self) -> None:
        self._writer = GlbWriter()
        self._meshes: dict[object, int | None] = {}
        self._tracks: list[Track] = []
        self._has_items = False

    def add_voxel_instance(self, name: str, entity: Entity, at: Transform3D) -> None:
        if entity not in self._meshes:
            self._meshes[entity] = add_entity_mesh(self._writer, entity)
        root, corner = self._add_item(name, at), np.negative(entity.model.anchor)
        self._writer.add_node(parent=root, mesh=self._meshes[entity], translation=corner)

    def add_light(self, name: str, light: PointLight3D | SpotLight3D, at: Transform3D) -> None:
        glow = tuple(map(float, light.color)), float(light.intensity), float(light.range)
        if isinstance(light, SpotLight3D):
            lamp = Light(name, "spot", *glow, float(light.inner_angle), float(light.outer_angle), 0)
        else:
            lamp = Light(name, "point", *glow, 0.0, 0.0, 0)
        self._add_item(name, at, lamp)

    def add_model_instance(self, name: str, instance: Instance, at: Transform3D) -> None:
        """Add its nodes in their present pose, its visible meshes, its lamps and its clip."""
        model, writer = instance.model, self._writer
        nodes = {-1: self._add_item(name, at)}
        for node, pose in enumerate(node_poses(instance)):
            nodes[node] = writer.add_node(
                model.node_names[node],
                parent=nodes[model.node_parents[node]],
                translation=pose[:3],
                rotation=pose[3:7],
                scale=pose[7:],
            )
        for lamp in model.lights:
            if lamp.kind != "directional":
                writer.add_node(parent=nodes[lamp.node], light=lamp)
        morphed = self._add_parts(instance, nodes)
        if instance.animation is not None and instance.playing and instance.speed > 0:
            self._add_tracks(instance, nodes, morphed)

    def finish(self, voxels: BrickWorld, box: Box | None) -> bytes:
        """Add the cells in a box, and return the file. Raises ValueError if it holds nothing."""
        try:
            add_region(self._writer, voxels, box)
        except NoVoxels:
            if not self._has_items:
                raise
        if self._tracks:
            self._writer.add_clip("scene", self._tracks)
        return self._writer.to_bytes()

    def _add_item(self, name: str, at: Transform3D, light: Light | None = None) -> int:
        self._has_items = True
        return self._writer.add_node(
            name, translation=at.position, rotation=at.rotation, scale=at.scale, light=light
        )

    def _add_parts(self, instance: Instance, nodes: dict[int, int]) -> dict[int, list[int]]:
        """Return the written nodes whose meshes each of the model's nodes morphs."""
        groups: defaultdict[object, list[tuple[Part, Primitive]]] = defaultdict(list)
        for part, primitive in zip(instance.model.parts, instance.primitives, strict=True):
            if primitive.visible:
                groups[part.node, part.skin, part.morph, _targets(part)].append((part, primitive))
        skins: dict[Skin | None, int | None] = {None: None}
        morphed: defaultdict[int, list[int]] = defaultdict(list)
        for group in groups.values():
            part, primitive = group[0]
            shown = tuple((each.mesh, drawn.material) for each, drawn in group)
            if shown not in self._meshes:
                self._meshes[shown] = self._writer.add_mesh(part.mesh.name, shown)
            if part.skin is not None and part.skin not in skins:
                skins[part.skin] = self._add_skin(part.skin, nodes)
            weights = primitive.morph.weights[: _targets(part)]
            node = self._writer.add_node(
                parent=nodes[part.node],
                mesh=self._meshes[shown],
                skin=skins[part.skin],
                weights=weights if len(weights) else None,
            )
            if part.morph is not None:
                morphed[part.morph].append(node)
        return morphed

    def _add_skin(self, skin: Skin, nodes: dict[int, int]) -> int:
        binds = np.tile(np.eye(4), (len(skin.joints), 1, 1))
        binds[:, :3] = skin.inverse_binds
        return self._writer.add_skin([nodes[joint] for joint in skin.joints.tolist()], binds)

    def _add_tracks(
        self, instance: Instance, nodes: dict[int, int], morphed: dict[int, list[int]]
    ) -> None:
        """Of two channels for one property the later counts, as it does in playing."""
        assert instance.animation is not None
        clip = instance.model.animations[instance.animation]
        for channel in {channel[:2]: channel for channel in clip.channels}.values():
            if channel.path == "visibility":
                continue
            path: Any = channel.path
            between: Any = channel.interpolation
            times, values = _rising(channel.times / instance.speed), channel.values.copy()
            if between == "CUBICSPLINE":  # its tangents are rates
                values[0::3] *= instance.speed
                values[2::3] *= instance.speed
            targets = morphed.get(channel.node, []) if path == "weights" else [nodes[channel.node]]
            self._tracks += [Track(node, path, times, values, between) for node in targets]


def _targets(part: Part) -> int:
    return 0 if part.mesh.morph_targets is None else len(part.mesh.morph_targets)


def _rising(times: NDArray[np.floating]) -> NDArray[np.float32]:
    """Return float32 times from zero on, where any that repeat are a smallest step apart."""
    bits = (np.maximum(times, 0) + 0.0).astype(np.float32).view(np.int32)  # ordered as they are
    steps = np.arange(len(bits), dtype=np.int32)
    return (np.maximum.accumulate(bits - steps) + steps).view(np.float32)
