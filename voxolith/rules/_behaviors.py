"""What each palette value does, as tables, and the callbacks of each block."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..blocks import Block, Blocks, Rule
from ..model import BlockState, Liquid
from ..world import VALUES, Palette
from . import _layout as at
from ._layout import ValueTables

_FLAG_OF = {
    "placed": at.PLACED,
    "removed": at.REMOVED,
    "neighbor_changed": at.NEIGHBOR,
    "timer": at.TIMER,
    "liquids_meet": at.MEETS,
}


class BoundRule(NamedTuple):
    rule: Rule
    block: Block
    name: str  # the same in every run, and in a version of the game that adds other blocks


class Behaviors:
    """Made anew whenever a block or a rule is added."""

    def __init__(self, palette: Palette) -> None:
        blocks = palette.blocks
        self.block_revision = palette.block_revision
        self.tables = ValueTables(*np.zeros((len(ValueTables._fields), VALUES), np.uint16))
        self.liquids: dict[Block, Liquid] = {}
        self.idle_timers: set[int] = set()  # blocks that were warned of, for having no on_timer
        self.rules: dict[str, list[BoundRule]] = {kind: [] for kind in (*_FLAG_OF, "random_tick")}
        self.tables.vacant[:] = ~palette.solid
        for value, role in palette.block_roles().items():
            assert role.block is not None
            self._describe(blocks, value, role.block)
        seen: Counter[str] = Counter()
        for rule in blocks.rules:
            if (block := blocks.get(rule.block)) is not None:
                name = f"{rule.kind} {rule.block}"
                self.rules[rule.kind].append(BoundRule(rule, block, f"{name} {seen[name]}"))
                seen[name] += 1
                self.tables.flags[list(block.values)] |= _FLAG_OF.get(rule.kind, 0)
        self.in_use = int(np.bitwise_or.reduce(self.tables.flags))
        if self.in_use & at.FLOODABLE and (shared := palette.block_tables) is not None:
            floods = self.tables.toggled != 0
            self.tables.sealed[floods] = shared.shapes.attaches[floods]

    def _describe(self, blocks: Blocks, value: int, state: BlockState) -> None:
        tables, block, flags = self.tables, blocks[value], 0
        tables.block[value] = block
        if block.components is not None:
            flags |= at.ENTITY
        if state.falls:
            flags |= at.FALLS
        if state.shape == "door" and set(block.states.get("half", ())) == {"bottom", "top"}:
            upper = state.get("half") == "top"
            flags |= at.DOOR | at.UPPER if upper else at.DOOR
            tables.partner[value] = blocks.with_state(value, half="bottom" if upper else "top")
        if state.liquid is not None:
            self.liquids[block] = state.liquid
            level, falling = int(state.get("level") or 0), state.get("falling")
            flags |= at.LIQUID if level or falling else at.LIQUID | at.SOURCE
            tables.liquid[value] = block
            tables.distance[value] = 0 if falling else level
        elif state.floods is not None and state.floods in blocks:
            flooded = bool(state.get("flooded"))
            flags |= at.FLOODED if flooded else at.FLOODABLE
            tables.liquid[value] = blocks[state.floods]
            tables.toggled[value] = blocks.with_state(value, flooded=not flooded)
        tables.flags[value] = flags
        tables.vacant[value] = state.liquid is not None
        is_plant = state.shape == "cross" and not state.solid
        tables.fragile[value] = is_plant and not flags & (at.ENTITY | at.FALLS)
