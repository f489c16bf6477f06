"""Chooses the draws for a mesh by how its material lets light through.

Blended triangles are not sorted within a mesh. So where one can lie in front of another, what has
an alpha of 1 is drawn first: its depth, then its colour. The rest is blended over that.

Clear, thin glass multiplies what is behind it as it is blended. Other glass reads the backdrop.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from panda3d import core as p3d

from ..gfx import MATERIAL_UNLIT, Image, Mesh, MeshMaterial, TextureMap
from ._programs import Program
from ._stage import COLOR_PASS, REFRACTION_PASS, SOLID_BIN
from .instancing import Part

SOLID_ALPHA = 254.5 / 255  # from here up, a fragment counts as having an alpha of 1
_CLEAR_ROUGHNESS = 0.1  # up to here, glass would blur by about a pixel
_CLEAR_TRANSMISSION = 0.9  # from here up, the order of a mesh's own layers does not show
_MOST_PLANE_TESTS = 2_000_000  # of a vertex against a triangle, to learn that a mesh is convex

_BLEND = p3d.ColorBlendAttrib
_FILTERING = _BLEND.make(
    *(_BLEND.M_add, _BLEND.O_one, _BLEND.O_incoming1_color),
    *(_BLEND.M_add, _BLEND.O_one, _BLEND.O_incoming1_alpha),
)
_DEPTH_ONLY = (
    p3d.CullBinAttrib.make(SOLID_BIN, 0),
    p3d.ColorWriteAttrib.make(p3d.ColorWriteAttrib.C_off),
    p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_on),
)
_SOLID_COLOR = (p3d.CullBinAttrib.make(SOLID_BIN, 1),)
_HIGHEST: WeakKeyDictionary[Image, dict[int, float]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class MeshPart(Part):
    attribs: tuple[Any, ...] = ()
    shaded: bool = True  # or it only has a shadow, depth and an id
    refracts: bool = False

    def finish_node(self, node: Any, *, for_camera: bool) -> None:
        for attrib in self.attribs:
            node.set_attrib(attrib)
        if self.refracts or not self.shaded:
            node.hide(COLOR_PASS)
        if self.refracts and for_camera:
            node.show_through(REFRACTION_PASS)


def _highest(map: TextureMap | None, channel: int) -> float:
    if map is None:
        return 1.0
    known = _HIGHEST.setdefault(map.image, {})  # many meshes may share one large image
    if channel not in known:
        known[channel] = int(map.image.pixels[..., channel].max()) / 255
    return known[channel]


def highest_alpha(mesh: Mesh, material: MeshMaterial) -> float:
    """Return the most that a fragment's alpha can be before its tint."""
    colors = 1.0 if mesh.colors is None else float(mesh.colors[:, 3].max())
    return material.base_color[3] * colors * _highest(material.base_map, 3)


def can_overlap_itself(mesh: Mesh, double_sided: bool) -> bool:
    """Return False if it is flat, or convex with its backs unseen, so that order cannot matter."""
    if mesh.mode != "triangles":
        return True
    points = mesh.positions.astype(np.float64) - mesh.extent.center
    slack = 1e-5 * mesh.extent.radius
    across = np.linalg.eigh(points.T @ points - np.outer(points.sum(0), points.mean(0)))[1][:, 0]
    if np.ptp(points @ across) <= slack:
        return False
    if double_sided or len(points) * len(mesh.indices) > 3 * _MOST_PLANE_TESTS:
        return True
    a, b, c = points[mesh.indices.reshape(-1, 3).T]
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    heights = (normals @ points.T).max(axis=1) - (normals * a).sum(axis=1)
    return bool(((heights > 10 * slack * areas) & (areas > slack * slack)).any())


def is_glass(material: MeshMaterial) -> bool:
    return material.transmission > 0 and material.model != MATERIAL_UNLIT


def _is_thin_and_clear(material: MeshMaterial, overlaps: bool) -> bool:
    finish = material.metallic_roughness_map
    roughness = material.roughness * _highest(finish, 1)
    if material.specular_glossiness_map is not None:
        roughness = 1.0
    if material.ior > 1 and (material.thickness > 0 or roughness > _CLEAR_ROUGHNESS):
        return False
    least = material.transmission * (1 - material.metallic * _highest(finish, 2))
    return not overlaps or (least >= _CLEAR_TRANSMISSION and material.transmission_map is None)


def mesh_parts(
    mesh: Mesh,
    material: MeshMaterial,
    geom: Any,
    inputs: Any,
    program: Callable[..., Program],
    *,
    deforms: bool,
) -> tuple[list[MeshPart], list[MeshPart]]:
    """Return the parts, and those that a blended mesh needs first while any of it is solid.

    `program` takes the macros that tell the parts apart.
    """

    def part(macros: dict[str, object], blended: bool, **options: Any) -> MeshPart:
        made = program(BLENDED=blended, **macros)
        return MeshPart(geom, made, inputs, blended, material.double_sided, **options)

    blends, glass = material.alpha_mode == "blend", is_glass(material)
    if not blends and not glass:
        return [part({}, False)], []
    overlaps = deforms or can_overlap_itself(mesh, material.double_sided)
    if glass and _is_thin_and_clear(material, overlaps):
        pane = part({"FILTERING": True, "COVERAGE": blends}, True, attribs=(_FILTERING,))
        return [pane] if blends else [pane, part({}, False, shaded=False)], []
    macros: dict[str, object] = {"REFRACTING": glass, "COVERAGE": glass and blends}
    has_function = material.shader is not None
    if not (blends and overlaps and (has_function or highest_alpha(mesh, material) >= SOLID_ALPHA)):
        return [part(macros, blends, refracts=glass)], []
    macros["SOLID_ALPHA"] = SOLID_ALPHA
    solid = macros | {"SOLID_ONLY": True}
    return [part(macros, True, refracts=glass)], [
        part(solid | {"DEPTH_ONLY": True}, True, attribs=_DEPTH_ONLY, refracts=glass),
        part(solid, True, attribs=_SOLID_COLOR, refracts=glass),
    ]
