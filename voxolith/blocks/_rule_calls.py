"""The registry's calls for rules. It keeps the callbacks, and `voxolith.rules` runs them."""

import math
from abc import ABC, abstractmethod
from numbers import Real

from numpy.typing import ArrayLike

from ..model import as_cell
from ._block import Block
from ._seams import Callback, Roles, Rule, RuleRunner
from ._signatures import check_call


class RuleCalls(ABC):
    def __init__(self, palette: Roles) -> None:
        self.rules: list[Rule] = []  # only ever appended to
        self.runner: RuleRunner | None = None
        self._palette = palette

    @abstractmethod
    def _known(self, block: Block | str) -> Block:
        """Return this world's block of that name or value, or raise ValueError."""

    def on_placed(self, block: Block | str, callback: Callback) -> None:
        """Call back with the cells that have become this block."""
        self.add_rule("placed", block, callback)

    def on_removed(self, block: Block | str, callback: Callback) -> None:
        """Call back with the cells that are this block no longer."""
        self.add_rule("removed", block, callback)

    def on_neighbor_changed(self, block: Block | str, callback: Callback) -> None:
        """Call back with this block's cells of which one of the six neighbors has changed."""
        self.add_rule("neighbor_changed", block, callback)

    def on_timer(self, block: Block | str, callback: Callback) -> None:
        """Call back with this block's cells whose timers, from `schedule`, have run out."""
        self.add_rule("timer", block, callback)

    def on_random_tick(self, block: Block | str, callback: Callback, *, every: float) -> None:
        """Call back with each cell of this block once in `every` seconds, on average."""
        if not isinstance(every, (float, Real)):
            raise TypeError(f"every is a number of seconds, not {every!r}")
        if not 0 < every < math.inf:
            raise ValueError(f"every is finite and above 0, not {every}")
        self.add_rule("random_tick", block, callback, every=float(every))

    def on_liquids_meet(self, liquid: Block | str, other: Block | str, callback: Callback) -> None:
        """Call back with the cells of `liquid` that have come to touch `other`."""
        for block in map(self._known, (liquid, other)):
            state = self._palette[block].block
            if state is None or state.liquid is None:
                raise ValueError(f"Block {block.name!r} is no liquid")
        self.add_rule("liquids_meet", liquid, callback, other=self._known(other).name)

    def add_rule(
        self, kind: str, block: Block | str, callback: Callback, every: float = 0.0, other: str = ""
    ) -> None:
        check_call(callback, 1, "A rule is a function that takes one event")
        found = self._known(block)
        if not isinstance(block, Block | str) and block != found:
            raise ValueError(
                f"A rule is for every state of {found.name!r}: pass the block itself, "
                "and choose among event.values in the callback"
            )
        if other == found.name:
            raise ValueError(f"on_liquids_meet takes two different liquids, not {other!r} twice")
        self.rules.append(Rule(kind, found.name, callback, every, other))
        if self.runner is not None:
            self.runner.notice_definitions()

    def schedule(self, cells: ArrayLike, seconds: ArrayLike) -> None:
        """Start a timer in each of (n, 3) cells, for `on_timer`. Needs an app.

        `seconds` is one time or one for each cell. A cell has one timer, which this replaces.
        """
        self._running("schedule").schedule(cells, seconds)

    def entity_at(self, x: int, y: int, z: int) -> int | None:
        """Return the ECS entity of a cell whose block has `components`, or None. Needs an app."""
        return self._running("entity_at").entity_at(*as_cell((x, y, z), "a cell"))

    def _running(self, call: str) -> RuleRunner:
        if self.runner is None:
            raise RuntimeError(f"blocks.{call} needs an app, or a world with voxolith.rules.plugin")
        return self.runner
