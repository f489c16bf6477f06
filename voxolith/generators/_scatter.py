"""Rules for strewing entities over terrain, and the tables that the kernels read them from."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Entity, EntityModel, Role, orient_anchor, voxel_count
from ..world import Palette
from ._checks import number, whole
from ._nature import broadleaf_tree, bush, conifer_tree, rock
from ._terrain_layout import BEACH, FOOTING, LAYER, POSE
from ._tree import Tree, models_of, parts_of
from ._values import check_in_palette, resolve


@dataclass(frozen=True, init=False)
class Scatter:
    """One layer of things on the ground: at most one in each square of side `spacing`.

    Each is one of `entities`, which are voxel entities or `Tree`s, in any of the eight
    orientations. `chance` is the share of squares that get one. `clumping`, from 0 to 1, empties
    about half of the land to leave groves. `altitude` is the lowest and highest ground to stand
    on, in cells above the sea.
    """

    entities: tuple[Entity | Tree, ...]
    spacing: int
    chance: float
    clumping: float
    altitude: tuple[float, float]

    def __init__(
        self,
        entities: Entity | Tree | Iterable[Entity | Tree],
        *,
        spacing: int = 12,
        chance: float = 0.5,
        clumping: float = 0.0,
        altitude: tuple[float, float] = (BEACH + 1, math.inf),
    ) -> None:
        given = (entities,) if isinstance(entities, Entity | Tree) else tuple(entities)
        if not all(isinstance(entity, Entity | Tree) for entity in given):
            raise TypeError(f"entities are voxel Entity or Tree objects, not {given!r}")
        variants = tuple(entity for entity in given if isinstance(entity, Entity))
        if not given or not all(voxel_count(entity.model) for entity in variants):
            raise ValueError("entities must hold at least one entity, and none without voxels")
        limits = tuple(map(float, altitude))
        if len(limits) != 2 or not limits[0] <= limits[1]:
            raise ValueError(f"altitude is (lowest, highest), not {altitude!r}")
        vars(self).update(
            entities=given,
            spacing=whole("spacing", spacing, 1, 1 << 16),
            chance=number("chance", chance, 0, 1),
            clumping=number("clumping", clumping, 0, 1),
            altitude=limits,
        )


def _models(layer: Scatter) -> list[Entity]:
    return [entity for entity in layer.entities if isinstance(entity, Entity)]


def _trees(layer: Scatter) -> list[Tree]:
    return [tree for tree in layer.entities if isinstance(tree, Tree)]


def roles_in(layers: Iterable[Scatter], palette: Palette) -> Iterator[Role]:
    """Return the roles of all that is scattered. Raises if a tree's value is not the palette's."""
    for layer in layers:
        for entity in _models(layer):
            yield from entity.model.roles
        for part in (part for tree in _trees(layer) for part in parts_of(tree)):
            check_in_palette("a tree's trunk or leaves", part, palette)
            if isinstance(part, Role):
                yield part


def woodland(relief: int) -> tuple[Scatter, ...]:
    """Woods in the lowlands, firs above them, and bushes and boulders, at block-game size."""

    def between(low: float, high: float) -> tuple[float, float]:
        return BEACH + 1 + relief * low, BEACH + 1 + relief * high

    leafy = [broadleaf_tree(i, height=h) for i, h in enumerate((6, 7, 8, 8, 9, 9, 10, 11))]
    leafy.append(broadleaf_tree(8, height=9, foliage="autumn"))
    firs = [conifer_tree(i, height=h) for i, h in enumerate((8, 10, 11, 13))]
    bushes = [bush(i, width=w) for i, w in enumerate((3, 3, 4))]
    rocks = [rock(i, width=w) for i, w in enumerate((3, 4, 5))]
    return (
        Scatter(leafy, spacing=9, chance=0.75, clumping=0.93, altitude=between(0, 0.24)),
        Scatter(firs, spacing=8, chance=0.7, clumping=0.85, altitude=between(0.2, 0.56)),
        Scatter(rocks, spacing=24, chance=0.25, altitude=(0, BEACH + relief * 0.7)),
        Scatter(bushes, spacing=11, chance=0.35, clumping=0.7, altitude=between(0, 0.4)),
    )


class ScatterTables:
    """Layers packed for the kernels. Making them gives their entities values in the palette.

    `instead` has values that take the place of roles, by id. `biomes` numbers each layer's biome.
    """

    def __init__(
        self,
        palette: Palette,
        layers: Sequence[Scatter],
        instead: Mapping[str, int],
        biomes: Sequence[int] = (),
    ) -> None:
        self._instead = instead
        variants = [list(_variants(layer)) for layer in layers]
        models = [model for own in variants for _, model in own]
        # The states of blocks turn too, so each of their orientations needs cells of its own.
        size = sum(math.prod(model.size) * (8 if model.has_blocks else 1) for model in models)
        self.atlas = np.zeros(size, np.uint16)
        self._used = 0
        poses: list[tuple[Any, ...]] = []
        rows = []
        for index, layer in enumerate(layers):
            own = [pose for variant in variants[index] for pose in self._poses(palette, *variant)]
            table = np.array(own, POSE)
            reach = np.abs([table["corner"], table["corner"] + table["size"]])[..., ::2].max()
            foot = max(_foot(model) for _, model in variants[index])
            grid = ((index + 1) << 32, layer.spacing, foot, reach, len(poses), len(own))
            biome = biomes[index] if biomes else 0
            groves = (layer.chance, layer.clumping, layer.spacing * 9)
            rows.append((*grid, biome, *groves, *layer.altitude))
            poses += own
        self.layers, self.poses = np.array(rows, LAYER), np.array(poses, POSE)
        bottoms = self.poses["corner"][:, 1]
        # How far anything reaches from the ground that it stands on.
        self.above = int((bottoms + self.poses["size"][:, 1]).max(initial=0))
        self._grids = self.layers[["spacing", "reach"]].tolist()

    def most_sites(self, wide: int, deep: int) -> int:
        """Count the grid squares from which something could reach an area of this size."""
        return sum(
            ((wide + 2 * reach) // step + 2) * ((deep + 2 * reach) // step + 2)
            for step, reach in self._grids
        )

    def _values(
        self, palette: Palette, entity: Entity | Tree, orientation: int
    ) -> NDArray[np.uint16]:
        if isinstance(entity, Tree):
            parts = [resolve(part, palette, self._instead) for part in parts_of(entity)]
            return np.array([0, *parts], np.uint16)
        values = palette.values_for(entity, orientation).copy()
        for value, role in enumerate(entity.model.roles, 1):
            if role.block is None and role.id in self._instead:
                values[value] = self._instead[role.id]
        return values

    def _poses(
        self, palette: Palette, entity: Entity | Tree, model: EntityModel
    ) -> Iterable[tuple[Any, ...]]:
        roles = model.to_array()
        footing = FOOTING if model.anchor[1] >= 0 else 0  # one anchored below itself hovers
        for orientation in range(8):
            if not orientation or model.has_blocks:
                cells = self.atlas[self._used : self._used + roles.size]
                cells = cells.reshape(model.size, order="F")
                self._used += roles.size
                cells[:] = self._values(palette, entity, orientation)[roles]
                from_above = _from_above(cells)
            view: NDArray[np.uint16] = np.rot90(
                cells[::-1] if orientation & 4 else cells, orientation & 3, axes=(0, 2)
            )
            start = (view.ctypes.data - self.atlas.ctypes.data) // view.itemsize
            steps = [stride // view.itemsize for stride in view.strides]
            corner = [-math.floor(c) for c in orient_anchor(model.size, model.anchor, orientation)]
            yield start, footing, steps, view.shape, corner, *from_above


def _variants(layer: Scatter) -> Iterator[tuple[Entity | Tree, EntityModel]]:
    for entity in _models(layer):
        yield entity, entity.model
    for tree in _trees(layer):
        for model in models_of(tree):
            yield tree, model


def _from_above(cells: NDArray[np.uint16]) -> tuple[int, int]:
    """Return how many columns hold something, and the value that is on top of the most."""
    downwards = cells[:, ::-1]
    tops = np.take_along_axis(downwards, (downwards != 0).argmax(axis=1)[:, None], axis=1)
    tops = tops[tops != 0]
    return len(tops), int(np.bincount(tops, minlength=1).argmax())


def _foot(model: EntityModel) -> int:
    """Return how far the lowest layer reaches from the anchor, and at least one cell."""
    cells = np.argwhere(model.to_array()[:, 0]) + 0.5
    return math.ceil(np.abs(cells - model.anchor[::2]).max(initial=1))
