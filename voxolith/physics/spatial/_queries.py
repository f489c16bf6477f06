"""Rays and overlaps, over the voxels and the index."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.gfx import Hit, PickTag
from tecs.support import lazy_module

from ...components import VoxelsEntity
from ...world import LIMIT, BrickWorld, cast_rays
from .._components import ALL_LAYERS, Floats, Ints
from . import _arguments as check
from ._index import SpatialIndex
from ._rows import Colliders

if TYPE_CHECKING:
    from . import _query_kernels
else:
    _query_kernels = lazy_module(f"{__package__}._query_kernels")

Ids = int | Iterable[int]
_LARGEST_RADIUS = 1e30


class Hits(NamedTuple):
    """A row for each ray. A miss is entity 0, with its position and distance at infinity."""

    entity: Ints
    position: Floats
    normal: Floats  # zero for a miss, and for a ray that starts inside what it hits
    distance: Floats
    cell: Ints  # of the voxel that was hit; zero in other rows


class Overlaps(NamedTuple):
    """A row for each overlap, in order: which of the shapes that were asked for, and the entity."""

    shape: Ints
    entity: Ints


class Queries:
    """The methods of `Physics` that ask what is where. They see the ECS as it is at the call."""

    def __init__(self, index: SpatialIndex) -> None:
        self._spatial = index

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = math.inf,
        *,
        ignore: Ids = (),
        solid_only: bool = True,
        mask: int = ALL_LAYERS,
    ) -> Hit | None:
        """Return the nearest of the voxels, colliders and characters along a ray, or None.

        `solid_only=False` also hits liquids, plants and sensors. It passes through the entities in
        `ignore`, which may hold `app.voxels_entity`, and those on no layer of `mask`. A ray that
        starts inside something hits it at distance 0, with a normal of zero.
        """
        start, heading = check.as_place(origin, "origin"), check.as_heading(direction)
        if not max_distance >= 0:
            raise ValueError(f"max_distance must be 0 or more, not {max_distance}")
        mask, ignored = check.as_mask(mask), _sorted_ids(ignore)
        entity, distance, cell = 0, float(max_distance), None
        normal: tuple[float, ...] = ()
        if not self._holds_voxels(ignored):
            voxels = self._spatial.world.resources[BrickWorld]
            if found := voxels.raycast(start, heading, distance, solid_only=solid_only):
                distance, normal, cell = found.distance, found.normal, found.cell
        for table in self._tables(solid_only):
            nearer = _query_kernels.raycast(table, start, heading, distance, mask, ignored, 0)
            if nearer[0]:
                (entity, distance, normal), cell = nearer, None
        if cell is not None:
            entity = self._spatial.world.resources[VoxelsEntity].find()
        if not entity:
            return None
        position = np.array([a + b * distance for a, b in zip(start, heading, strict=True)])
        tag = None if cell is not None else self._spatial.world.get(entity, PickTag)
        return Hit(entity, position, np.array(normal, float), distance, tag, cell)

    def raycast_many(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = math.inf,
        *,
        ignore: Ids = (),
        solid_only: bool = True,
        mask: int = ALL_LAYERS,
        owners: Ids = 0,
    ) -> Hits:
        """`raycast` for (n, 3) origins and directions, with no Python for each ray.

        One origin, direction or distance stands for all. `owners` names an entity for each ray,
        which that ray alone passes through.
        """
        starts, headings, limits, own = check.same_rows(
            origins=check.as_vectors(origins, "origins", within=LIMIT),
            directions=check.as_headings(directions),
            max_distance=check.as_lengths(max_distance, "max_distance"),
            owners=check.as_ids(owners, "owners"),
        )
        mask, ignored, count = check.as_mask(mask), _sorted_ids(ignore), len(starts)
        if self._holds_voxels(ignored):
            distances, normals = np.full(count, np.inf), np.zeros((count, 3))
            cells = np.zeros((count, 3), np.int64)
        else:
            voxels = self._spatial.world.resources[BrickWorld]
            distances, normals, cells = cast_rays(
                voxels, starts, headings, limits, solid_only=solid_only
            )
        entities = np.zeros(count, np.int64)
        for table in self._tables(solid_only):
            rays = _query_kernels.Rays(starts, headings, limits, own)
            hits = entities, distances, normals, cells
            _query_kernels.raycast_many(table, rays, mask, ignored, hits)
        missed = np.isinf(distances)
        if (on_voxels := ~missed & (entities == 0)).any():
            entities[on_voxels] = self._spatial.world.resources[VoxelsEntity].find()
        positions = starts + headings * np.where(missed, 0, distances)[:, None]
        positions[missed] = np.inf
        return Hits(entities, positions, normals, distances, cells)

    def overlap_sphere(
        self,
        center: ArrayLike,
        radius: float,
        *,
        ignore: Ids = (),
        solid_only: bool = True,
        mask: int = ALL_LAYERS,
    ) -> Ints:
        """Return the ids of the colliders and characters that reach into a sphere, in order.

        Touching is not overlapping. `solid_only=False` lists sensors too.
        """
        if not radius >= 0:
            raise ValueError(f"radius must be 0 or more, not {radius}")
        shape = (*check.as_place(center, "center"), 0, 0, 0, min(float(radius), _LARGEST_RADIUS))
        return np.sort(self._overlap(np.array([shape]), ignore, solid_only, mask)[:, 1])

    def overlap_box(
        self,
        lo: ArrayLike,
        hi: ArrayLike,
        *,
        ignore: Ids = (),
        solid_only: bool = True,
        mask: int = ALL_LAYERS,
    ) -> Ints:
        """Like `overlap_sphere`, for the upright box between two corners."""
        low, high = check.as_place(lo, "lo"), check.as_place(hi, "hi")
        half = [(b - a) / 2 for a, b in zip(low, high, strict=True)]
        if min(half) < 0:
            raise ValueError(f"a box's hi {high} must not be below its lo {low} on any axis")
        shape = (*(a + b for a, b in zip(low, half, strict=True)), *half, 0)
        return np.sort(self._overlap(np.array([shape]), ignore, solid_only, mask)[:, 1])

    def overlap_sphere_many(
        self,
        centers: ArrayLike,
        radii: ArrayLike,
        *,
        ignore: Ids = (),
        solid_only: bool = True,
        mask: int = ALL_LAYERS,
    ) -> Overlaps:
        """`overlap_sphere` for (n, 3) centers, and one radius or one for each."""
        places, sizes = check.same_rows(
            centers=check.as_vectors(centers, "centers", within=LIMIT),
            radii=check.as_lengths(radii, "radii"),
        )
        shapes = np.zeros((len(places), 7))
        shapes[:, :3], shapes[:, 6] = places, np.minimum(sizes, _LARGEST_RADIUS)
        return _in_order(self._overlap(shapes, ignore, solid_only, mask))

    def overlap_box_many(
        self,
        lo: ArrayLike,
        hi: ArrayLike,
        *,
        ignore: Ids = (),
        solid_only: bool = True,
        mask: int = ALL_LAYERS,
    ) -> Overlaps:
        """`overlap_box` for (n, 3) corners."""
        low, high = check.same_rows(
            lo=check.as_vectors(lo, "lo", within=LIMIT), hi=check.as_vectors(hi, "hi", within=LIMIT)
        )
        if (high < low).any():
            row = int((high < low).any(axis=1).argmax())
            raise ValueError(f"a box's hi must not be below its lo on any axis, as in row {row}")
        shapes = np.zeros((len(low), 7))
        shapes[:, 3:6] = (high - low) / 2
        shapes[:, :3] = low + shapes[:, 3:6]
        return _in_order(self._overlap(shapes, ignore, solid_only, mask))

    def _tables(self, solid_only: bool) -> list[Colliders]:
        """The last wins a tie. A character that is a sensor is in two."""
        index = self._spatial
        index.give_colliders()
        tables = None if solid_only else index.sensors(), index.solids(), index.characters()
        return [table.arrays for table in tables if table]

    def _holds_voxels(self, ids: Ints) -> bool:
        return bool(len(ids)) and self._spatial.is_voxels_among(ids)

    def _overlap(
        self, shapes: NDArray[np.float64], ignore: Ids, solid_only: bool, mask: int
    ) -> Ints:
        mask, ignored = check.as_mask(mask), _sorted_ids(ignore)
        found, count = np.empty((64 + 8 * len(shapes), 2), np.int64), 0
        for table in self._tables(solid_only):
            more = _query_kernels.overlap(table, shapes, mask, ignored, found[count:])
            if count + more > len(found):
                found = np.concatenate([found[:count], np.empty((2 * more, 2), np.int64)])
                _query_kernels.overlap(table, shapes, mask, ignored, found[count:])
            count += more
        return found[:count] if solid_only else np.unique(found[:count], axis=0)


def _sorted_ids(ignore: Ids) -> Ints:
    ids = check.as_ids(ignore, "ignore")
    ids.sort()
    return ids


def _in_order(pairs: Ints) -> Overlaps:
    order = np.lexsort((pairs[:, 1], pairs[:, 0]))
    return Overlaps(pairs[order, 0], pairs[order, 1])
