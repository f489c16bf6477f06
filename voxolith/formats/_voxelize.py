"""From a glTF model's triangles, colours and textures to voxels."""

import operator
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs.gfx import DEFAULT_MATERIAL, Mesh, MeshMaterial, TextureMap, models, shapes
from tecs.gfx.animation import IDENTITY, Part, Skeleton
from tecs.support import lazy_module, linear_to_srgb, srgb_to_linear

from ..model import MAX_ROLES, Entity, EntityModel, Role, RoleMaterial
from ._export import progress
from ._quantize import quantize

if TYPE_CHECKING:
    from . import _voxelize_kernels as _kernels
else:
    _kernels = lazy_module(f"{__package__}._voxelize_kernels")

Array = NDArray[Any]
MAX_RESOLUTION = 512
_INSET = 1e-4  # cells; a face on a cell boundary belongs to the cell behind it
_BATCH = 50_000
_LINEAR = srgb_to_linear(np.arange(256) / 255)
_GLOW, _CLEARNESS, _METAL, _UNLIT = range(3, 7)  # bytes of a look, after its sRGB


def voxelize(model: models.Model, *, resolution: int = 64, filled: bool = False) -> Entity:
    """Return a model's rest pose as voxels, `resolution` cells (1 to 512) along its longest side.

    Every cell that a triangle touches is taken, so a closed surface stays watertight. `filled`
    also takes what it encloses. Beyond 255 colours, similar ones are merged. Raises ValueError
    for a model with no triangles.
    """
    if not isinstance(model, models.Model):
        raise TypeError(f"voxelize takes a Model from models.load, not {model!r:.80}")
    if not 1 <= operator.index(resolution) <= MAX_RESOLUTION:
        raise ValueError(f"resolution is from 1 to {MAX_RESOLUTION}, not {resolution}")
    instance = model.new_instance()
    triangles = instance.posed_triangles()
    sides = np.ptp(triangles, axis=(0, 1)) if len(triangles) else np.zeros(3)
    if not 0 < sides.max() < np.inf:
        raise ValueError(f"{model.path} has no triangles to voxelise")
    scale = resolution / sides.max()
    size = np.maximum(np.ceil(sides * scale - _INSET), 1).astype(np.int64)
    triangles = (triangles - triangles.min(axis=(0, 1))) * scale
    jobs, start = [], 0
    for primitive in instance.primitives:
        if primitive.mesh.mode == "triangles" and primitive.visible:
            corners = primitive.mesh.indices.reshape(-1, 3)
            placed, start = triangles[start : start + len(corners)], start + len(corners)
            if np.linalg.det(primitive.transform.matrix()) < 0:
                placed, corners = placed[:, ::-1], corners[:, ::-1]
            for at in range(0, len(corners), _BATCH):
                jobs.append((primitive, placed[at : at + _BATCH], corners[at : at + _BATCH]))
    found = []
    for primitive, placed, corners in progress(jobs, "Voxelising"):
        for rows, cells, weights, distances in _touched(placed, size):
            looks, seen = _looks(primitive.mesh, primitive.material, corners[rows], weights)
            index = np.ravel_multi_index(tuple(cells.T), size)
            found.append(_nearest(index[seen], distances[seen], looks[seen]))
    array, roles = np.zeros(size, np.uint8), list[Role]()
    if any(len(index) for index, _, _ in found):
        index, _, looks = _nearest(*map(np.concatenate, zip(*found, strict=True)))
        roles, array.ravel()[index] = _roles(looks)
    if filled:
        array, outside = np.pad(array, 1), np.pad(np.zeros(size, bool), 1, constant_values=True)
        _kernels.fill(array, outside)
        array = array[1:-1, 1:-1, 1:-1]
    return Entity(Path(model.path).stem, "model", EntityModel.from_array(array, roles))


def warm_up() -> None:
    """Use both kernels."""
    part = Part(0, shapes.box(), DEFAULT_MATERIAL)
    skeleton = Skeleton(["box"], np.array([-1]), np.array([IDENTITY]))
    voxelize(models.Model(skeleton, parts=[part]), resolution=3, filled=True)


def _touched(triangles: Array, size: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Yield triangles, a cell that each touches, and its point and distance nearest the middle."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    real = np.flatnonzero(lengths > 1e-14)
    normals = normals[real] / lengths[real, None]
    corners = triangles[real] - normals[:, None] * _INSET
    corners = np.clip(corners, _INSET / 4, size - _INSET / 4)
    # An edge that only grazes a cell does not take it.
    lo, hi = corners.min(axis=1), corners.max(axis=1)
    margin = np.minimum((hi - lo) / 2, _INSET / 2)
    spans = np.column_stack([lo + margin, hi - margin, abs(normals).argmax(axis=1)]).astype("i8")
    out, first = np.empty((5 * int(size.max()) ** 2 + 2**17, 4), np.int64), 0
    while first < len(real):
        first, count = _kernels.touch(corners, normals, spans, first, np.empty(3, "i8"), out)
        rows, cells = real[out[:count, 0]], out[:count, 1:]
        a, b, c = triangles[rows].transpose(1, 0, 2) - (cells + 0.5)
        normal = normals[out[:count, 0]]
        areas = [np.einsum("ij,ij->i", np.cross(p, q), normal) for p, q in ((b, c), (c, a), (a, b))]
        weights = np.maximum(np.column_stack(areas), 0) + 1e-30
        weights /= weights.sum(axis=1, keepdims=True)
        nearest = weights[:, :1] * a + weights[:, 1:2] * b + weights[:, 2:] * c
        yield rows, cells, weights, np.einsum("ij,ij->i", nearest, nearest)


def _nearest(index: Array, distances: Array, looks: Array) -> tuple[Array, Array, Array]:
    order = np.lexsort((distances, index))
    first = order[np.flatnonzero(np.diff(index[order], prepend=-1))]
    return index[first], distances[first], looks[first]


def _looks(
    mesh: Mesh, material: MeshMaterial, corners: Array, weights: Array
) -> tuple[Array, Array]:
    """Return rows of bytes (sRGB, glow, clearness, metal, unlit, 0), and which are not cut away."""

    def blend(stream: Array) -> Array:
        return np.einsum("nk,nkc->nc", weights, stream[corners])

    def texels(texture: TextureMap | None) -> Array:
        uv = mesh.uv1 if texture and texture.uv_set else mesh.uv0
        if texture is None or uv is None:
            return np.full((len(weights), 4), 255)
        matrix, pixels = np.reshape(texture.uv_transform, (2, 3)), texture.image.pixels
        u, v = (blend(uv) @ matrix[:, :2].T + matrix[:, 2]).T
        return pixels[
            _wrap(v, len(pixels), texture.wrap_v), _wrap(u, len(pixels[0]), texture.wrap_u)
        ]

    base = texels(material.base_map)
    color = np.column_stack([_LINEAR[base[:, :3]], base[:, 3] / 255]) * material.base_color
    if mesh.colors is not None:
        color *= blend(mesh.colors)
    rgb, alpha = color[:, :3], color[:, 3]
    mirrors = np.zeros(len(weights), bool)
    if material.specular is not None:  # such a metal has its colour in what it mirrors
        specular = _LINEAR[texels(material.specular_glossiness_map)[:, :3]] * material.specular
        mirrors = (specular.max(axis=1) > 0.2) & (specular.max(axis=1) > 2 * rgb.max(axis=1))
        rgb = np.where(mirrors[:, None], specular, rgb)
    least = {"opaque": -np.inf, "mask": material.alpha_cutoff, "blend": 0.04}[material.alpha_mode]
    glow = _LINEAR[texels(material.emission_map)[:, :3]] * material.emissive
    strength = glow.max(axis=1)
    glows = strength > np.maximum(0.02, 0.25 * rgb.max(axis=1))
    rgb = np.where(glows[:, None], np.maximum(rgb, glow / np.maximum(strength, 1)[:, None]), rgb)
    finish = texels(material.metallic_roughness_map) / 255
    looks = np.zeros((len(weights), 8), np.uint8)
    looks[:, :3] = np.rint(linear_to_srgb(rgb) * 255)
    half_steps = np.clip(strength / (rgb.max(axis=1) + 1e-9) * 2 + 0.5, 1, 255)
    looks[:, _GLOW] = np.where(glows, half_steps, 0)
    opacity = 1 - texels(material.transmission_map)[:, 0] / 255 * material.transmission
    if material.alpha_mode == "blend":
        opacity = opacity * alpha
    looks[:, _CLEARNESS] = np.clip(np.rint((1 - opacity) * 4), 0, 3)
    # A rough metal is how glTF spells "nothing was said".
    is_metal = finish[:, 2] * material.metallic > 0.5
    is_smooth = finish[:, 1] * material.roughness < 0.9
    looks[:, _METAL] = (is_metal & is_smooth) | mirrors
    looks[:, _UNLIT] = material.model == models.MATERIAL_UNLIT
    return looks, alpha >= least


def _wrap(coordinate: Array, count: int, mode: str) -> Array:
    texel = np.floor(np.clip(coordinate, -1e6, 1e6) * count).astype(np.int64)
    if mode == "mirror":
        return np.minimum(texel % (2 * count), 2 * count - 1 - texel % (2 * count))
    return texel % count if mode == "repeat" else np.clip(texel, 0, count - 1)


def _roles(looks: Array) -> tuple[list[Role], Array]:
    codes, which, counts = np.unique(looks.view("u8"), return_inverse=True, return_counts=True)
    distinct = codes.view(np.uint8).reshape(-1, 8)
    groups = quantize(distinct * (1.0, 1, 1, 100, 100, 100, 100, 0), counts, MAX_ROLES)
    totals = [np.bincount(groups, column * counts) for column in distinct.T]
    means = np.rint(np.column_stack(totals) / np.bincount(groups, counts)[:, None]).astype(int)
    roles = []
    for number, (r, g, b, *rest) in enumerate(means.tolist(), 1):
        glow, clear, metal, unlit, _ = rest
        material = RoleMaterial(metal, 0.4 if metal else 1, glow / 2, 1 - clear / 4, bool(unlit))
        look = material if any(rest) else None
        roles.append(Role(f"color.{number}", (r / 255, g / 255, b / 255), material=look))
    return roles, groups[which.ravel()] + 1
