"""Mesh entities as a source of copies."""

import re
from functools import partial
from typing import Any

import numpy as np

from ..gfx import (
    DEFAULT_MATERIAL,
    MATERIAL_LAMBERT,
    MATERIAL_UNLIT,
    BoundSkin,
    Floats,
    LevelsOfDetail,
    MaterialShader,
    Mesh,
    MeshMaterial,
    MorphNormals,
    Renderable3D,
    code_of,
    mesh_rays,
    models,
    shapes,
)
from ._buffers import Uploads
from ._geometry import geometry_of, keep_resident
from ._materials import MAPS, material_inputs, pixel_art_inset, textures_of
from ._mesh_parts import SOLID_ALPHA, highest_alpha, is_glass, mesh_parts
from ._programs import SHADERS, ExtendedProgram, Program
from ._shader_inputs import ShaderInputs
from .instancing import COPY_DEFINES, Level, Placed, Shape, Source


def _program(shader: MaterialShader | None, **macros: object) -> Program:
    path = SHADERS / "mesh.glsl"
    if shader is None:
        return Program.of(path, **macros)
    own = {"OWN_VERTEX": bool(shader.vertex), "OWN_SURFACE": bool(shader.surface)}
    defines = Program.of(path, **macros, **own, SHADER_MATERIAL=True).defines
    name = f"of the material {shader.name!r}"
    return ExtendedProgram(path, defines, name, shader.vertex, shader.surface)


class MeshShape(Shape):
    def __init__(
        self, uploads: Uploads, mesh: Mesh, material: MeshMaterial, posed: bool, rebuilds: bool
    ) -> None:
        self._mesh, self._material = mesh, material
        self._geometry = geometry = geometry_of(mesh, uploads, rebuilds)
        bounds, shader = mesh.bounds, material.shader
        self.extent, self.sphere = mesh.extent, (*bounds.center, bounds.radius)
        self.glows = any(material.emissive)
        if posed:
            self.joint_spheres, self.joint_count = geometry.joint_spheres, mesh.joint_count
            self.morph_reaches = geometry.morph_reaches
        inputs = material_inputs(material, uploads).set_shader_inputs(**geometry.inputs)
        inset = pixel_art_inset(material) if mesh.uv0 is not None else None
        if inset is not None:
            inputs = inputs.set_shader_inputs(
                u_uv_bounds=geometry.uv_bounds(mesh, uploads), u_uv_inset=inset
            )
        if shader is not None:
            self._uniforms = ShaderInputs(shader)
            inputs = inputs.set_shader_inputs(u_reach=shader.reach, **self._uniforms.arrays)
            self.is_scripted, self.vertex_reach = True, shader.reach
            self.glows |= re.search(r"\.\s*emission\b", code_of(shader.surface)) is not None
        program = partial(_program, shader, PIXEL_ART=inset is not None, **self._macros(rebuilds))
        deforms = posed or self.vertex_reach > 0
        parts, self.solid_parts = mesh_parts(
            mesh, material, geometry.geom, inputs, program, deforms=deforms
        )
        self.parts = parts
        self.reads_backdrop = any(part.refracts for part in parts)
        # Antialiasing reads a vertex alpha that varies beyond its triangle, so that has no bound.
        even_alpha = mesh.colors is None or not np.ptp(mesh.colors[:, 3])
        if self.solid_parts and shader is None and even_alpha:
            self.solid_tint = SOLID_ALPHA / highest_alpha(mesh, material) - 1e-4

    def _macros(self, rebuilds: bool) -> dict[str, object]:
        mesh, material = self._mesh, self._material
        has_normals = mesh.normals is not None
        return dict(
            **COPY_DEFINES,
            **{name.upper(): i for i, name in enumerate(MAPS) if getattr(material, name)},
            MAP_COUNT=len(MAPS),
            NORMALS=has_normals,
            TANGENTS=has_normals and mesh.tangents is not None and material.normal_map is not None,
            COLORS=mesh.colors is not None,
            UV0=mesh.uv0 is not None,
            UV1=mesh.uv1 is not None,
            SKINNED=self.joint_count > 0,
            FURTHER_JOINTS=self._geometry.further_sets > 0,
            MORPHED=len(self.morph_reaches) > 0,
            NORMAL_TARGETS=has_normals and mesh.morph_normal_targets is not None,
            TANGENT_TARGETS=mesh.morph_tangent_targets is not None,
            REBUILT_NORMALS=rebuilds,
            UNLIT=material.model == MATERIAL_UNLIT or not (has_normals or mesh.mode == "triangles"),
            LAMBERT=material.model == MATERIAL_LAMBERT,
            DOUBLE_SIDED=material.double_sided,
            MASKED=material.alpha_mode == "mask",
            TRANSMISSIVE=is_glass(material),
            OWN_REFLECTANCE=is_glass(material) or material.specular is not None,
        )

    def sync_script(self) -> None:
        self._uniforms.sync()

    def posed_points(self, copy: Placed) -> Floats:
        return mesh_rays.posed_vertices(self._mesh, copy.matrix, copy.joints, copy.weights)

    def cast(
        self, copy: Placed, origin: Floats, direction: Floats, near: float, far: float
    ) -> tuple[float, Floats] | None:
        mesh, material = self._mesh, self._material
        if mesh.mode != "triangles":
            return None
        leading = copy.matrix if copy.joints is None else copy.joints[int(self.joint_spheres[0, 4])]
        facing = 0 if material.double_sided else -1 if np.linalg.det(leading) < 0 else 1
        triangles = mesh.indices.reshape(-1, 3)
        met, distances, shares, normals = mesh_rays.meet_triangles(
            self.posed_points(copy), triangles, origin, direction, facing
        )
        counts = (distances >= near) & (distances <= far)
        if material.alpha_mode == "mask" and counts.any():
            alpha = mesh_rays.alpha_at(mesh, material, triangles[met], shares, copy.uv)
            counts &= alpha * copy.alpha >= material.alpha_cutoff
        if not counts.any():
            return None
        nearest = np.where(counts, distances, np.inf).argmin()
        return float(distances[nearest]), normals[nearest]


def mesh_source(uploads: Uploads) -> Source:
    def level(
        mesh: Mesh, material: MeshMaterial, distance: float, posed: bool, rebuilds: bool
    ) -> Level:
        morphs = posed and mesh.morph_targets is not None
        rebuilds = (
            rebuilds and morphs and mesh.morph_normal_targets is None and mesh.mode == "triangles"
        )
        key = (mesh, material, morphs or (posed and mesh.joints is not None), rebuilds)
        return key, partial(MeshShape, uploads, *key), distance

    def levels(
        mesh: Mesh,
        material: MeshMaterial | None,
        coarser: LevelsOfDetail | None,
        rebuilds: MorphNormals | None,
        bound: BoundSkin | None,
    ) -> list[Level]:
        full, material = mesh if bound is None else bound.mesh, material or DEFAULT_MATERIAL
        if full is None:
            return []
        found = [level(full, material, 0.0, True, rebuilds is not None)]
        for shape, distance in coarser.levels if coarser else ():
            if not isinstance(shape, Mesh):
                raise TypeError(f"A level of detail of {mesh!r} must be a Mesh, not {shape!r:.60}")
            found.append(level(shape, material, distance, False, False))
        return found

    keys = (Mesh, MeshMaterial, LevelsOfDetail, MorphNormals, BoundSkin)

    def plain_box() -> Shape:
        return MeshShape(uploads, shapes.box(), DEFAULT_MATERIAL, False, False)

    return Source((Renderable3D, Mesh), keys, levels, (plain_box,))


def upload_new_models(uploads: Uploads, window: Any) -> None:
    """Send freshly loaded models to the GPU, so that their first appearance does not stutter."""
    while (model := models.next_upload()) is not None:
        prepared = window.get_gsg().prepared_objects
        for mesh in model.meshes:
            keep_resident(mesh, uploads).geom.prepare(prepared)
        for material in model.materials:
            for texture in textures_of(material, uploads):
                texture.prepare(prepared)
