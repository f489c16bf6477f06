"""Divides a piece that has more block states than a model has roles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import MAX_ROLES
from ...world import BrickWorld
from .._components import Ints
from ._search import ALL_SOLID, NO_ANCHORS, Search

_FOR_COLORS = 64  # roles that states leave to plain colors, which can stand in for each other


def split_to_fit(cells: Ints, values: NDArray[Any], is_block: NDArray[np.bool_]) -> Iterator[Ints]:
    """Yield the rows of each part. A part is joined through faces, and fits in one model."""
    waiting = [np.arange(len(cells))]
    while waiting:
        rows = waiting.pop()
        used = np.unique(values[rows])
        states = int(is_block[used].sum())
        if states + min(len(used) - states, _FOR_COLORS) <= MAX_ROLES:
            yield rows
            continue
        # The cut goes through the blocks, so that one shelf of them does not shred a castle.
        blocks = cells[rows[is_block[values[rows]]]]
        axis = int(np.ptp(blocks, axis=0).argmax())
        plane = max(np.median(blocks[:, axis]), blocks[:, axis].min() + 1)
        below = cells[rows, axis] < plane
        for half in (rows[below], rows[~below]):
            waiting += [half[group] for group in _joined_groups(cells[half])]


def _joined_groups(cells: Ints) -> list[Ints]:
    scratch = BrickWorld()
    scratch.set_many(cells, 1)
    return rows_by_label(Search(scratch, cells, ALL_SOLID, NO_ANCHORS).pieces_at(cells))


def rows_by_label(labels: Ints) -> list[Ints]:
    """Return the rows that have each label, from the lowest label up."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
