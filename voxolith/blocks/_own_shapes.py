"""Shapes from boxes, voxel models and meshes: into a `BlockShape`, and from it to geometry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs.support import linear_to_srgb, srgb_to_linear

from ..model import (
    BUILT_IN_SHAPES,
    LOOK,
    MAX_SHAPE_SIDE,
    PLAIN,
    VERTEX,
    BlockShape,
    Entity,
    EntityModel,
    Role,
)
from ._geometry import (
    GRID,
    SIDE_IMAGE,
    WHITE,
    Faces,
    Floats,
    box_faces,
    grid_boxes,
    grid_faces,
    normals_of,
    projected_uvs,
)
from ._names import unknown

_ROUNDING = 1e-4  # how far a mesh may stick out of its cell, and be pulled back


def as_shape(given: Any) -> str | BlockShape:
    if isinstance(given, str):
        if given not in BUILT_IN_SHAPES:
            raise ValueError(unknown("There is no shape", given, BUILT_IN_SHAPES))
        return given
    if isinstance(given, BlockShape):
        return given
    if isinstance(given, Entity | EntityModel):
        return _from_model(given.model if isinstance(given, Entity) else given)
    if hasattr(given, "positions") and hasattr(given, "indices"):
        return _from_mesh(given)
    expected = "A shape is a name, a list of (lo, hi) boxes, a voxel Entity or a Mesh"
    try:
        boxes = np.array(given, "<f8")
    except (TypeError, ValueError):
        raise TypeError(f"{expected}, not {given!r:.80}") from None
    if boxes.shape[1:] != (2, 3):
        raise ValueError(f"{expected}, not {given!r:.80}")
    return BlockShape(boxes=(boxes.round(12) + 0.0).tobytes())


def _from_model(model: EntityModel) -> BlockShape:
    if max(model.size) > MAX_SHAPE_SIDE:
        raise ValueError(f"A shape is at most {MAX_SHAPE_SIDE} voxels a side, not {model.size}")
    cells = model.to_array()
    used = np.unique(cells[cells != 0])
    if not len(used):
        raise ValueError("A shape's model has no voxels")
    table = np.zeros(256, np.uint8)
    table[used] = np.arange(1, len(used) + 1)
    looks = np.array([_look(model.roles[value - 1]) for value in used], "<f4")
    return BlockShape(size=model.size, voxels=table[cells].tobytes(), looks=looks.tobytes())


def _look(role: Role) -> tuple[float, ...]:
    color, it = np.array(role.color), role.material or PLAIN
    if role.texture is not None:  # a voxel is about one texel, so it takes the mean
        mean = srgb_to_linear(role.texture.side[..., :3] / 255).mean(axis=(0, 1))
        color = linear_to_srgb(srgb_to_linear(color) * mean)
    own = WHITE[4:] if role.material is None else (it.metallic, it.roughness, it.emission)
    return (*color, it.opacity, *own)


def _from_mesh(mesh: Any) -> BlockShape:
    if mesh.mode != "triangles":
        raise ValueError(f"A shape's mesh is of triangles, not {mesh.mode}")
    points = np.asarray(mesh.positions, np.float64)
    lo, hi = points.min(axis=0), points.max(axis=0)
    # A mesh may have its origin at the cell's corner, at the middle of its floor, or in its middle.
    for shift in np.array([(0, 0, 0), (0.5, 0, 0.5), (0.5, 0.5, 0.5)]):
        if (lo + shift >= -_ROUNDING).all() and (hi + shift <= 1 + _ROUNDING).all():
            break
    else:
        raise ValueError(
            "A shape's mesh fits one cell, with its origin at the low corner, the middle of the "
            f"floor or the middle; this one goes from {lo.round(3)} to {hi.round(3)}"
        )
    points = points + shift
    points = np.where(abs(points - points.round()) <= _ROUNDING, points.round(), points) + 0.0
    indices = np.asarray(mesh.indices).reshape(-1, 3)
    a, b, c = np.moveaxis(points.astype(np.float32).astype(float)[indices], 1, 0)
    indices = indices[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-9]
    if not len(indices):
        raise ValueError("A shape's mesh has no triangle with any area")
    triangles = np.ones((len(indices), 3, VERTEX), "<f4")
    triangles[..., :3] = corners = points[indices]
    if mesh.uv0 is not None and mesh.uv0.any():
        triangles[..., 3:5] = mesh.uv0[indices]
    else:
        normals = normals_of(corners[:, [0, 1, 2, 2]])
        axes = abs(normals).argmax(axis=1)
        sides = 2 * axes + (normals[np.arange(len(axes)), axes] < 0)
        for side in range(6):
            triangles[sides == side, :, 3:5] = projected_uvs(corners[sides == side], side)
    if mesh.colors is not None:
        triangles[..., 5:] = linear_to_srgb(np.clip(mesh.colors[indices][..., :3], 0, 1))
    return BlockShape(triangles=triangles.tobytes())


def own_geometry(shape: BlockShape) -> tuple[Floats, Faces]:
    """Return a shape's boxes and faces, as it is made."""
    if shape.boxes:
        boxes = np.frombuffer(shape.boxes, "<f8").reshape(-1, 2, 3)
        return boxes, box_faces(boxes)
    if shape.voxels:
        grid = np.frombuffer(shape.voxels, np.uint8).reshape(shape.size)
        looks = np.frombuffer(shape.looks, "<f4").reshape(-1, LOOK).astype(float)
        # The longest side fills the cell, and the model stands in the middle of the floor.
        side = max(shape.size)
        margins = (side - shape.size[0]) / 2, 0, (side - shape.size[2]) / 2
        planes = [(np.arange(n + 1) + m) / side for n, m in zip(shape.size, margins, strict=True)]
        return grid_boxes(grid, planes), grid_faces(grid, planes, looks)
    triangles = np.frombuffer(shape.triangles, "<f4").reshape(-1, 3, VERTEX).astype(float)
    quads, looks = triangles[:, [0, 1, 2, 2]], np.array([WHITE] * len(triangles))
    looks[:, :3] = triangles[..., 5:].mean(axis=1)
    faces = Faces(quads[..., :3], quads[..., 3:5], np.full(len(quads), SIDE_IMAGE), looks)
    return grid_boxes(_voxelize(triangles[..., :3]), [np.arange(GRID + 1) / GRID] * 3), faces


def _voxelize(triangles: Floats) -> NDArray[np.bool_]:
    """Return the sixteenths of the cell that a surface passes through or encloses."""
    surface = np.zeros((GRID + 2,) * 3, np.bool_)
    behind = triangles - 1e-4 * normals_of(triangles[:, [0, 1, 2, 2]])[:, None]
    longest = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(axis=1)
    steps = np.ceil(longest * GRID * 3).astype(int)
    for count in np.unique(steps):
        i, j = np.triu_indices(count + 1)
        weights = np.stack([i, j - i, count - j], axis=1) / count * 0.997 + 0.001
        for triangle in behind[steps == count]:
            cells = np.clip((weights @ triangle * GRID).astype(int), 0, GRID - 1)
            surface[tuple(cells.T + 1)] = True
    outside = np.pad(np.zeros((GRID,) * 3, np.bool_), 1, constant_values=True)
    while True:
        near = [np.roll(outside, step, axis) for axis in range(3) for step in (1, -1)]
        grown = outside | (np.any(near, axis=0) & ~surface)
        if np.array_equal(grown, outside):
            return ~outside[1:-1, 1:-1, 1:-1]
        outside = grown
