"""Keeps bodies that may touch in one site, near its origin, with the fixed colliders around it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._components import Floats, Ints
from . import _kernels as k
from ._bodies import FIXED, Bodies
from ._sites import STRAY, Site, Sites

_SLACK, _FAST_SLACK = 64, 16  # cells by which a site's reach grows beyond what it needs
# Work, in substeps of one awake body: a sleeper's, moving a body, and running one more space.
_ASLEEP, _MOVING, _SPACE = 0.05, 10, 40


def middles(boxes: Floats) -> Floats:
    return (boxes[..., :3] + boxes[..., 3:]) / 2


def _leaving(substeps: Ints, weights: Floats, fast: bool) -> NDArray[np.bool_]:
    """Return which bodies had best leave a space: the slow from a fast one, or else the fast."""
    slower = np.bincount(substeps, weights).cumsum()  # of those that need at most so many
    staying = np.bincount(substeps).cumsum()
    moved = staying if fast else len(substeps) - staying
    saved = (len(slower) - 1 - np.arange(len(slower))) * slower - _MOVING * moved
    if saved.max() <= _SPACE:
        return np.zeros(len(substeps), bool)
    return (substeps <= saved.argmax()) == fast


class _Groups:
    """Numbers the bodies so that those that may touch in this step agree, once it is asked."""

    def __init__(self, movers: Ints, swept: Floats) -> None:
        self._movers, self._swept = movers, swept

    @cached_property
    def numbers(self) -> Ints:
        movers, swept = self._movers, self._swept
        numbers = np.zeros(len(swept), np.int64)
        k.join_groups(movers[np.argsort(swept[movers, 0], kind="stable")], swept, numbers)
        return numbers


class Grouping:
    def __init__(self, bodies: Bodies, sites: Sites) -> None:
        self._bodies, self._sites = bodies, sites

    def moves(
        self, moving: NDArray[np.bool_], dt: float, substeps: Ints, *, thorough: bool
    ) -> dict[int, Site]:
        """Return the rows that must change site before this step. `thorough` looks for strays.

        `substeps` is what each row needs.
        """
        bodies, sites = self._bodies, self._sites
        hurried = substeps.max() > 1
        if len(sites) == 1 and not (thorough or hurried):
            return {}
        movers = np.flatnonzero(bodies.attached & (bodies.kinds != FIXED))
        strays = movers[:0]
        if thorough:
            away = np.abs(middles(bodies.bounds[movers]) - bodies.origins[movers]).max(axis=1)
            strays = movers[away > STRAY]
        if len(sites) == 1 and not (len(strays) or hurried):
            return {}
        swept, boxes = np.empty_like(bodies.bounds), np.empty_like(sites.reaches)
        meeting = k.survey_sites(
            movers, moving, bodies.sites, bodies.rows(), dt, substeps, swept, boxes
        )
        groups, targets = _Groups(movers, swept), bodies.sites.copy()
        if meeting or len(strays):
            self._join(movers, strays, groups.numbers, targets)
        if hurried:
            self._part_by_pace(movers, moving, substeps, groups, targets)
        self._widen(boxes)
        moves: dict[int, Site] = {}
        for row in np.flatnonzero(targets != bodies.sites).tolist():
            moves[row] = sites.by_number[int(targets[row])]
            self._widen(swept[row, None], moves[row].number)
        return moves

    def copy_fixed(self) -> None:
        """Bring every site's copies of the fixed colliders up to date."""
        for site in self._sites.by_number.values():
            self._copy_fixed_to(site)

    def _copy_fixed_to(self, site: Site) -> None:
        bodies = self._bodies
        if site is self._sites.home or site.copied_at == bodies.fixed_revision:
            return
        site.copied_at = bodies.fixed_revision
        near = bodies.touching(self._sites.reaches[site.number], 0)
        rows = np.flatnonzero(near & bodies.attached & (bodies.kinds == FIXED))
        wanted = dict(zip(bodies.versions[rows].tolist(), rows.tolist(), strict=True))
        for version in [version for version in site.copies if version not in wanted]:
            site.space.remove(site.copies.pop(version))
        for version, row in wanted.items():
            if version not in site.copies:
                site.copies[version] = bodies.attach_copy(row, site)

    def _join(self, movers: Ints, strays: Ints, groups: Ints, targets: Ints) -> None:
        """Send each group that is split, or has strayed, to one site near it."""
        bodies, sites = self._bodies, self._sites
        split = movers[bodies.sites[movers] != bodies.sites[groups[movers]]]
        for group in np.unique(groups[np.concatenate([split, strays])]).tolist():
            rows = movers[groups[movers] == group]
            middle = self._middle(rows)
            site = sites.by_number[int(np.bincount(bodies.sites[rows]).argmax())]
            if np.abs(middle - site.origin).max() > STRAY:
                site = sites.near(middle, fast=site.space.fast)
            targets[rows] = site.number

    def _part_by_pace(
        self,
        movers: Ints,
        moving: NDArray[np.bool_],
        substeps: Ints,
        groups: _Groups,
        targets: Ints,
    ) -> None:
        """Send groups between ordinary and fast spaces, where that saves more than it costs."""
        sites = self._sites
        spaces = sites.space_numbers()[targets[movers]]
        for number in np.unique(spaces[substeps[movers] > 1]).tolist():
            rows, fast = movers[spaces == number], sites.spaces[number].fast
            weights = np.where(moving[rows], 1, _ASLEEP)
            if not _leaving(substeps[rows], weights, fast).any():  # even if no two were together
                continue
            paces = np.ones(len(substeps), np.int64)
            np.maximum.at(paces, groups.numbers[rows], substeps[rows])
            rows = rows[_leaving(paces[groups.numbers[rows]], weights, fast)]
            for group in np.unique(groups.numbers[rows]).tolist():
                together = rows[groups.numbers[rows] == group]
                targets[together] = sites.near(self._middle(together), fast=not fast).number

    def _middle(self, rows: Ints) -> Floats:
        boxes = self._bodies.bounds[rows]
        return (boxes[:, :3].min(axis=0) + boxes[:, 3:].max(axis=0)) / 2

    def _widen(self, boxes: Floats, first: int = 0) -> None:
        """Make the reaches of the sites from number `first` hold these boxes."""
        reaches = self._sites.reaches[first : first + len(boxes)]
        short = (boxes[:, :3] < reaches[:, :3]) | (boxes[:, 3:] > reaches[:, 3:])
        for i in np.flatnonzero(short.any(axis=1)).tolist():
            slack = _FAST_SLACK if self._sites.fast[first + i] else _SLACK
            reaches[i, :3] = np.minimum(reaches[i, :3], boxes[i, :3] - slack)
            reaches[i, 3:] = np.maximum(reaches[i, 3:], boxes[i, 3:] + slack)
            self._sites.by_number[first + i].copied_at = -1
