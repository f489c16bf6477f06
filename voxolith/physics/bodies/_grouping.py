"""Keeps bodies that may touch in one site, near its origin, with the fixed colliders around it."""

import numpy as np
from numpy.typing import NDArray

from .._components import Floats, Ints
from . import _kernels as k
from ._bodies import FIXED, Bodies
from ._sites import STRAY, Site, Sites

_SLACK = 64  # cells by which a site's reach grows beyond what it needs


def middles(boxes: Floats) -> Floats:
    return (boxes[..., :3] + boxes[..., 3:]) / 2


class Grouping:
    def __init__(self, bodies: Bodies, sites: Sites) -> None:
        self._bodies, self._sites = bodies, sites

    def moves(self, moving: NDArray[np.bool_], dt: float, *, thorough: bool) -> dict[int, Site]:
        """Return the rows that must change site before this step. `thorough` looks for strays."""
        bodies, sites = self._bodies, self._sites
        if len(sites) == 1 and not thorough:
            return {}
        movers = np.flatnonzero(bodies.attached & (bodies.kinds != FIXED))
        strays = movers[:0]
        if thorough:
            away = np.abs(middles(bodies.bounds[movers]) - bodies.origins[movers]).max(axis=1)
            strays = movers[away > STRAY]
        if len(sites) == 1 and not len(strays):
            return {}
        swept, boxes = np.empty_like(bodies.bounds), np.empty_like(sites.reaches)
        meeting = k.survey_sites(movers, moving, bodies.sites, bodies.rows(), dt, swept, boxes)
        moves = self._regroup(movers, strays, swept) if meeting or len(strays) else {}
        self._widen(boxes)
        for row, site in moves.items():
            self._widen(swept[row, None], site.number)
        return moves

    def copy_fixed(self) -> None:
        """Bring every site's copies of the fixed colliders up to date."""
        for site in self._sites.by_number.values():
            self.copy_fixed_to(site)

    def copy_fixed_to(self, site: Site) -> None:
        bodies = self._bodies
        if site is self._sites.home or site.copied_at == bodies.fixed_revision:
            return
        site.copied_at = bodies.fixed_revision
        near = bodies.touching(self._sites.reaches[site.number], 0)
        rows = np.flatnonzero(near & bodies.attached & (bodies.kinds == FIXED))
        wanted = dict(zip(bodies.versions[rows].tolist(), rows.tolist(), strict=True))
        for version in [version for version in site.copies if version not in wanted]:
            site.space.bullet.remove(site.copies.pop(version))
        for version, row in wanted.items():
            if version not in site.copies:
                site.copies[version] = bodies.attach_copy(row, site)

    def _regroup(self, movers: Ints, strays: Ints, swept: Floats) -> dict[int, Site]:
        bodies, sites = self._bodies, self._sites
        groups = np.zeros(len(swept), np.int64)
        k.join_groups(movers[np.argsort(swept[movers, 0], kind="stable")], swept, groups)
        split = movers[bodies.sites[movers] != bodies.sites[groups[movers]]]
        moves: dict[int, Site] = {}
        for group in np.unique(groups[np.concatenate([split, strays])]).tolist():
            rows = movers[groups[movers] == group]
            boxes = bodies.bounds[rows]
            middle = (boxes[:, :3].min(axis=0) + boxes[:, 3:].max(axis=0)) / 2
            site = sites.by_number[int(np.bincount(bodies.sites[rows]).argmax())]
            if np.abs(middle - site.origin).max() > STRAY:
                site = sites.near(middle)
            moves |= dict.fromkeys(rows[bodies.sites[rows] != site.number].tolist(), site)
        return moves

    def _widen(self, boxes: Floats, first: int = 0) -> None:
        """Make the reaches of the sites from number `first` hold these boxes."""
        reaches = self._sites.reaches[first : first + len(boxes)]
        short = (boxes[:, :3] < reaches[:, :3]) | (boxes[:, 3:] > reaches[:, 3:])
        for i in np.flatnonzero(short.any(axis=1)).tolist():
            reaches[i, :3] = np.minimum(reaches[i, :3], boxes[i, :3] - _SLACK)
            reaches[i, 3:] = np.maximum(reaches[i, 3:], boxes[i, 3:] + _SLACK)
            self._sites.by_number[first + i].copied_at = -1
