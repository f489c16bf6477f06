"""Rules for strewing entities over terrain, and the tables that the kernels read them from."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Entity, orient_anchor, voxel_count
from ..world import Palette
from ._canvas import whole
from ._nature import broadleaf_tree, bush, conifer_tree, rock
from ._terrain_layout import BEACH, FOOTING, LAYER, POSE


@dataclass(frozen=True, init=False)
class Scatter:
    """One layer of things on a `Terrain`: at most one in each square of side `spacing`.

    Each is one of `entities`, in any of the eight orientations. `chance` is the share of squares
    that get one. `clumping`, from 0 to 1, empties about half of the land to leave groves.
    `altitude` is the lowest and highest ground to stand on, in cells above the sea.
    """

    entities: tuple[Entity, ...]
    spacing: int
    chance: float
    clumping: float
    altitude: tuple[float, float]

    def __init__(
        self,
        entities: Entity | Iterable[Entity],
        *,
        spacing: int = 12,
        chance: float = 0.5,
        clumping: float = 0.0,
        altitude: tuple[float, float] = (BEACH + 1, math.inf),
    ) -> None:
        variants = (entities,) if isinstance(entities, Entity) else tuple(entities)
        if not all(isinstance(entity, Entity) for entity in variants):
            raise TypeError(f"entities are voxel Entity objects, not {variants!r}")
        if not variants or not all(voxel_count(entity.model) for entity in variants):
            raise ValueError("entities must hold at least one entity, and none without voxels")
        for name, share in (("chance", chance), ("clumping", clumping)):
            if not isinstance(share, float | Real):
                raise TypeError(f"{name} is a number, not {share!r}")
            if not 0 <= share <= 1:
                raise ValueError(f"{name} is from 0 to 1, not {share}")
        limits = tuple(map(float, altitude))
        if len(limits) != 2 or not limits[0] <= limits[1]:
            raise ValueError(f"altitude is (lowest, highest), not {altitude!r}")
        vars(self).update(
            entities=variants,
            spacing=whole("spacing", spacing, 1, 1 << 16),
            chance=float(chance),
            clumping=float(clumping),
            altitude=limits,
        )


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
        entities = [entity for layer in layers for entity in layer.entities]
        # The states of blocks turn too, so each of their orientations needs cells of its own.
        size = sum(math.prod(e.model.size) * (8 if e.model.has_blocks else 1) for e in entities)
        self.atlas = np.zeros(size, np.uint16)
        self._used = 0
        poses: list[tuple[Any, ...]] = []
        rows = []
        for index, layer in enumerate(layers):
            own = [pose for entity in layer.entities for pose in self._poses(palette, entity)]
            table = np.array(own, POSE)
            reach = np.abs([table["corner"], table["corner"] + table["size"]])[..., ::2].max()
            foot = max(map(_foot, layer.entities))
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

    def _values(self, palette: Palette, entity: Entity, orientation: int) -> NDArray[np.uint16]:
        values = palette.values_for(entity, orientation).copy()
        for number, role in enumerate(entity.model.roles, 1):
            if role.block is None and role.id in self._instead:
                values[number] = self._instead[role.id]
        return values

    def _poses(self, palette: Palette, entity: Entity) -> Iterable[tuple[Any, ...]]:
        model = entity.model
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


def _from_above(cells: NDArray[np.uint16]) -> tuple[int, int]:
    """Return how many columns hold something, and the value that is on top of the most."""
    downwards = cells[:, ::-1]
    tops = np.take_along_axis(downwards, (downwards != 0).argmax(axis=1)[:, None], axis=1)
    tops = tops[tops != 0]
    return len(tops), int(np.bincount(tops, minlength=1).argmax())


def _foot(entity: Entity) -> int:
    """Return how far the lowest layer reaches from the anchor, and at least one cell."""
    cells = np.argwhere(entity.model.to_array()[:, 0]) + 0.5
    return math.ceil(np.abs(cells - entity.model.anchor[::2]).max(initial=1))
