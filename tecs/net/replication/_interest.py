"""Which entities each client is near."""

from collections.abc import Sequence

import numpy as np

from ._layout import Slots, grown
from ._roster import Roster
from ._tables import Mask, NumericTable
from ._view import View

_LEAVING = 1.1  # of the radius, so that an entity at the edge does not come and go


class Interest:
    """A hierarchy is wherever its root is, and what has no place is near everybody."""

    def __init__(
        self, roster: Roster, parents: NumericTable, relative: NumericTable, placed: NumericTable
    ) -> None:
        self._roster = roster
        self._parents = parents
        self._relative = relative
        self._placed = placed
        self._anchors: Slots | None = None  # the slot that stands for each; None if its own

    def follow_hierarchy(self, tick: int) -> None:
        count = len(self._roster.entities)
        self._anchors = None
        derived = np.zeros(count, bool)
        if self._parents.is_used:
            parents = self._roster.slots_of(self._parents.rows["parent"])
            is_child = self._parents.present & (parents >= 0)
            anchors = np.where(is_child, parents, np.arange(count))
            derived = is_child & self._relative.present & self._placed.present[anchors]
            while not np.array_equal(higher := anchors[anchors], anchors):
                anchors = higher
            self._anchors = anchors
        self._placed.set_derived(derived, tick)

    def masks(self, views: Sequence[View]) -> Mask:
        """Return a row for each view, of the slots that it should have."""
        roster, count = self._roster, len(self._roster.entities)
        places = np.where(self._placed.present[:, None], self._placed.rows["position"], np.nan)
        own = roster.slots_of(np.array([view.entity for view in views], np.int64))
        has_own = np.flatnonzero(own >= 0)
        eyes = np.array([view.eye for view in views])
        found = places[own[has_own]]
        is_finite = np.isfinite(found).all(axis=1)
        eyes[has_own[is_finite]] = found[is_finite]
        for view, eye in zip(views, eyes, strict=True):
            view.eye = eye
        had = np.array([v.mask if len(v.mask) == count else grown(v.mask, count) for v in views])
        radii = np.array([view.radius for view in views])[:, None]
        with np.errstate(all="ignore"):
            squares = (-2 * eyes) @ places.T  # less each eye's own square, which `slack` has
            squares += np.einsum("ij,ij->i", places, places)
            slack = np.einsum("ij,ij->i", eyes, eyes)[:, None]
            far = squares > radii**2 - slack
            far &= ~had | (squares > (_LEAVING * radii) ** 2 - slack)
        if self._anchors is None:
            far[has_own, own[has_own]] = False
        else:
            far[has_own, self._anchors[own[has_own]]] = False
            far = far[:, self._anchors]
        return ~far & roster.alive
