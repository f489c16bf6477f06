"""What a game sees of the rules: their event and their two components."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from tecs import Numeric, Transform3D, component

from ..components import CellValue
from ..world import VALUES

PLUGIN = "voxolith.rules.plugin"


@dataclass(frozen=True, eq=False)
class BlockEvent:
    """What a rule is called with: `cells` (n, 3), and each one's `values` and `previous` values.

    The two differ only for `on_placed` and `on_removed`. Cells are sorted by x, y and z.
    """

    cells: NDArray[np.int64]
    values: NDArray[np.uint16]
    previous: NDArray[np.uint16]
    _seed: tuple[int, ...] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rng(self) -> "np.random.Generator":
        """Random numbers that follow from the seed, the step and the rule, so that games repeat."""
        return np.random.default_rng(self._seed)


@component(requires=[Transform3D], name="voxolith.BlockEntity", plugin=PLUGIN)
class BlockEntity:
    """On the entity of a cell whose block has `components`. Only the engine writes it.

    `removed` is true from when the block has gone until `on_removed` has returned, and `unloaded`
    while the entity is `Disabled` because its chunk is not loaded.
    """

    cell: Annotated[Any, Numeric(np.int64, (3,))] = (0, 0, 0)
    block: CellValue = 0
    removed: bool = False
    unloaded: bool = False


@component(requires=[Transform3D], name="voxolith.FallingBlock", plugin=PLUGIN)
class FallingBlock:
    """A cell on its way down, with the middle of its underside at the `Transform3D`.

    `speed` is in cells a second, downward, and `fallen` is how far it has come.
    """

    value: CellValue = 0
    speed: float = 0.0
    fallen: float = 0.0

    def __post_init__(self) -> None:
        value = np.asarray(self.value)
        if not ((value >= 0) & (value < VALUES)).all():
            raise ValueError(f"A FallingBlock's value is from 0 to {VALUES - 1:,}, not {value}")
