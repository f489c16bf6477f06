"""The surfaces of voxels as glTF meshes, with a primitive for each material."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.gfx import Image, Mesh, MeshMaterial, TextureMap, models
from tecs.support import srgb_to_linear

from ..meshing import VoxelMesh, cube_images, cube_uvs
from ..model import PLAIN, Role, RoleTexture
from ..world import NO_ROLE
from .glb import GlbWriter

if TYPE_CHECKING:
    from ..blocks import FaceTables

_NORMALS = np.repeat(np.eye(3, dtype=np.float32), 2, axis=0) * np.tile([1, -1], 3)[:, None]
_WHITE, _AS_THE_ROLE = (1.0, 1.0, 1.0, 1.0), (-1.0, -1.0, -1.0)


class Tile(NamedTuple):
    """The part of a mesh to keep: a cube of `side` cells, in which the mesh starts at `shift`."""

    shift: NDArray[Any]
    side: int


class _Look(NamedTuple):
    """All that a material holds. Colors are left to the vertices, unless they glow."""

    metallic: float
    roughness: float
    opacity: float
    unlit: bool
    glow: tuple[float, float, float]
    image: Image | None
    cutout: bool
    double_sided: bool


class _Polygons(NamedTuple):
    """Faces of four corners each."""

    corners: NDArray[np.float32]
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32]
    colors: NDArray[np.float32]  # linear
    material: NDArray[np.intp]
    triangles: NDArray[np.int32]  # (n, 2, 3), from 0 to 3

    def rows(self, chosen: NDArray[np.bool_]) -> "_Polygons":
        columns: list[Any] = [column[chosen] for column in self]
        return _Polygons(*columns)

    def joined(self, other: "_Polygons") -> "_Polygons":
        columns: list[Any] = [np.concatenate([self[i], other[i]]) for i in range(len(self))]
        return _Polygons(*columns)


class Surfaces:
    """Writes meshes whose values stand for these roles."""

    def __init__(self, writer: GlbWriter, roles: Sequence[Role]) -> None:
        self._writer, self._roles = writer, (NO_ROLE, *roles)
        self._linear = srgb_to_linear([role.color for role in self._roles])
        self._images: dict[RoleTexture, list[Image]] = {}
        self._numbers: dict[_Look, int] = {}
        self._materials: list[MeshMaterial] = []
        self._by_image = np.array(
            [
                [self._number(value, image) for image in range(3)]
                if role.texture
                else [self._number(value, 0)] * 3
                for value, role in enumerate(self._roles)
            ]
        )

    def add(
        self,
        name: str,
        mesh: VoxelMesh,
        at: ArrayLike,
        *,
        parent: int | None = None,
        tile: Tile | None = None,
    ) -> None:
        """Add a node that shows the mesh, unless that is empty."""
        if (index := self.add_mesh(name, mesh, tile)) is not None:
            self._writer.add_node(name, parent=parent, mesh=index, translation=at)

    def add_mesh(self, name: str, mesh: VoxelMesh, tile: Tile | None = None) -> int | None:
        """Add the mesh alone, for nodes to share. Returns None if it is empty."""
        polygons = self._cubes(mesh, tile)
        if len(mesh.shapes) or len(mesh.blended_shapes):
            polygons = polygons.joined(self._shapes(mesh, tile))
        primitives = []
        for number in np.unique(polygons.material):
            part, material = polygons.rows(polygons.material == number), self._materials[number]
            primitives.append((_mesh(name, part, material.base_map is not None), material))
        return self._writer.add_mesh(name, primitives) if primitives else None

    def _cubes(self, mesh: VoxelMesh, tile: Tile | None) -> _Polygons:
        quads, keep = mesh.unpack(), None
        if tile is not None:
            cells = quads.cell + tile.shift
            corners = np.clip(quads.corners + tile.shift, 0, tile.side)
            depth = cells[np.arange(len(cells)), quads.face >> 1]
            sides = np.count_nonzero(corners[:, 3] - corners[:, 0], axis=1)
            keep = (depth >= 0) & (depth < tile.side) & (sides == 2)
            quads = replace(quads, cell=cells, corners=corners)
        values = np.where(quads.value < len(self._roles), quads.value, 0)
        within = quads.corners - quads.cell[:, None]
        uvs, images = cube_uvs(within, quads.face), cube_images(quads.face)
        if mesh.tables is not None and (turned := mesh.tables.turn[values] != 0).any():
            forms = mesh.tables.shapes.form[values[turned]]
            found = _turned_images(mesh.tables.faces, forms, quads.face[turned], within[turned])
            uvs[turned], images[turned] = found
        polygons = _Polygons(
            quads.corners.astype(np.float32),
            _NORMALS[quads.face].astype(np.float32),
            uvs,
            self._linear[values].astype(np.float32),
            self._by_image[values, images],
            quads.triangles().reshape(-1, 2, 3) % 4,
        )
        return polygons if keep is None else polygons.rows(keep)

    def _shapes(self, mesh: VoxelMesh, tile: Tile | None) -> _Polygons:
        faces = mesh.unpack_faces()
        corners, uvs, keep = faces.corners, faces.uvs, np.ones(len(faces.row), np.bool_)
        if tile is not None:
            cells, corners = faces.cell + tile.shift, corners + tile.shift
            inside = (cells >= 0) & (cells < tile.side)
            # The top of a liquid may span many cells, and so run out of the tile.
            wide = (faces.row < 0) & (np.ptp(corners, axis=1) > 1).any(axis=1)
            corners[wide] = np.clip(corners[wide], 0, tile.side)
            uvs[wide] = corners[wide][..., ::2]
            inside[wide, ::2] = np.ptp(corners[wide], axis=1)[:, ::2] > 0
            keep &= inside.all(axis=1)
        material = self._by_image[faces.value, faces.image]
        own = np.flatnonzero(
            (faces.colors[:, 3] < 1) | (faces.materials >= 0).any(axis=1) | self._glows(faces.value)
        )
        columns = faces.value[own], faces.image[own], faces.colors[own], faces.materials[own]
        kinds, which = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        numbers = [self._number(int(k[0]), int(k[1]), k[2:6], k[6:]) for k in kinds.tolist()]
        material[own] = np.array(numbers, np.intp)[which.ravel()]
        polygons = _Polygons(
            corners.astype(np.float32),
            faces.normals,
            uvs,
            (self._linear[faces.value] * srgb_to_linear(faces.colors[:, :3])).astype(np.float32),
            material,
            np.tile(np.array([[0, 1, 2], [0, 2, 3]], np.int32), (len(keep), 1, 1)),
        )
        return polygons.rows(keep)

    def _glows(self, values: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.array([any(m.emissive) for m in self._materials])[self._by_image[values, 0]]

    def _number(
        self,
        value: int,
        image: int,
        tint: Sequence[float] = _WHITE,
        own: Sequence[float] = _AS_THE_ROLE,
    ) -> int:
        """Return the material of a face, which may have a tint and a finish of its own."""
        role = self._roles[value]
        m, block = role.material or PLAIN, role.block
        finish = zip(own, (m.metallic, m.roughness, m.emission), strict=True)
        metallic, roughness, emission = (mine if mine >= 0 else usual for mine, usual in finish)
        glow = (0.0, 0.0, 0.0)
        if emission and not m.unlit:
            color = self._linear[value]
            if tint is not _WHITE:
                color = color * srgb_to_linear(tint[:3])
            glow = tuple((color * emission).tolist())
        look = _Look(
            metallic,
            roughness,
            m.opacity * tint[3],
            m.unlit,
            glow,
            None if role.texture is None else self._images_of(role.texture)[image],
            block is not None and block.cutout,
            block is not None and block.liquid is not None,
        )
        if look not in self._numbers:
            self._numbers[look] = len(self._materials)
            self._materials.append(_material(look))
        return self._numbers[look]

    def _images_of(self, texture: RoleTexture) -> list[Image]:
        """Return the side, top and bottom of a texture's first frame."""
        if texture not in self._images:
            still = texture.still()
            side = Image(still.side)
            others = (side if it is None else Image(it) for it in (still.top, still.bottom))
            self._images[texture] = [side, *others]
        return self._images[texture]


def _turned_images(
    faces: "FaceTables",
    forms: NDArray[np.int32],
    sides: NDArray[np.int32],
    points: NDArray[np.int32],
) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Return the UVs and images of turned cubes' quads, by continuing those of their first cell."""
    choices = faces.start[forms][:, None] + np.arange(6)
    rows = choices[faces.side[choices] == sides[:, None]]
    corners, uvs = faces.corners[rows], faces.uvs[rows]
    edges, steps = corners[:, 1::2] - corners[:, :1], uvs[:, 1::2] - uvs[:, :1]
    along = (points - corners[:, :1]) @ edges.swapaxes(1, 2)
    return uvs[:, :1] + along @ steps, faces.image[rows]


def _mesh(name: str, polygons: _Polygons, textured: bool) -> Mesh:
    count = len(polygons.corners)
    points = polygons.corners.reshape(-1, 3)
    triangles = (polygons.triangles + 4 * np.arange(count)[:, None, None]).reshape(-1, 3)
    repeats = (points[triangles] == points[np.roll(triangles, 1, axis=1)]).all(axis=2).any(axis=1)
    colors = np.column_stack([polygons.colors, np.ones(count, np.float32)])
    return Mesh(
        name,
        points,
        triangles[~repeats].astype(np.uint32).ravel(),
        normals=polygons.normals.repeat(4, axis=0),
        uv0=polygons.uvs.reshape(-1, 2) if textured else None,
        colors=colors.repeat(4, axis=0),
    )


def _material(look: _Look) -> MeshMaterial:
    glass, glows = look.opacity < 1, any(look.glow)
    traits = {"unlit": look.unlit, "emissive": glows, "glass": glass, "metal": look.metallic}
    texture = None
    if look.image is not None:
        texture = TextureMap(look.image, magnify="nearest", minify="nearest")
    return MeshMaterial(
        " ".join(name for name, has in traits.items() if has) or "matt",
        models.MATERIAL_UNLIT if look.unlit else models.MATERIAL_METALLIC_ROUGHNESS,
        (1, 1, 1, look.opacity),
        look.glow,
        look.metallic,
        look.roughness,
        alpha_mode="blend" if glass else "mask" if look.cutout else "opaque",
        double_sided=look.double_sided,
        base_map=texture,
        emission_map=texture if glows else None,
    )
