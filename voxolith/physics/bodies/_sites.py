"""Bullet works in float32, so each place with bodies is simulated about an origin of its own.

A Bullet world takes over 4 MB. The first few sites get one each, and further ones share: they lie
on top of one another there, in collision groups that keep them apart.

A world takes one step for all its bodies, so those that need many substeps get sites in others.
"""

from typing import Any

import numpy as np

from .._components import Floats, Ints
from ._space import Space

JOIN = 256  # cells from a site's origin within which a body joins it
STRAY = 384  # and beyond which it leaves
_REACH = 512  # and within which the site has every fixed collider, to begin with
_GRID = 16
_OWN_SPACES, _SITES_IN_A_SPACE = 8, 16


class Site:
    def __init__(self, number: int, origin: Floats, space: Space) -> None:
        self.number, self.origin, self.space = number, origin, space
        space.site_count += 1
        self.copies: dict[int, Any] = {}  # of fixed colliders, by their version
        self.copied_at = -1
        self.visited = True  # by a body, since unused sites were last dropped


class Sites:
    """`home` is at the world's origin, lasts for ever, and holds each fixed collider's own node."""

    def __init__(self) -> None:
        self.spaces = [Space(fast=False)]
        self.home = Site(0, np.zeros(3), self.spaces[0])
        self.by_number = {0: self.home}
        # By number. An unused number has an origin at infinity.
        self.origins: Floats = np.zeros((1, 3))
        self.fast = np.zeros(1, bool)
        self.reaches: Floats = np.array([[-np.inf] * 3 + [np.inf] * 3])

    def __len__(self) -> int:
        return len(self.by_number)

    def near(self, point: Floats, *, fast: bool = False) -> Site:
        """Return a site whose origin is near a point, making one if there is none."""
        if not fast and np.abs(point).max() <= JOIN:
            return self.home
        distances = np.where(self.fast == fast, np.abs(self.origins - point).max(axis=1), np.inf)
        if distances.min() <= JOIN:
            return self.by_number[int(distances.argmin())]
        number = next(n for n in range(len(self) + 1) if n not in self.by_number)
        if number == len(self.origins):
            self.origins = np.vstack([self.origins, np.zeros(3)])
            self.reaches = np.vstack([self.reaches, np.zeros(6)])
            self.fast = np.append(self.fast, False)
        origin = np.round(point / _GRID) * _GRID
        reach = 0 if fast else _REACH
        self.origins[number], self.fast[number] = origin, fast
        self.reaches[number] = (*(origin - reach), *(origin + reach))
        site = self.by_number[number] = Site(number, origin, self._roomiest_space(fast))
        return site

    def space_numbers(self) -> Ints:
        """Return the place in `spaces` of each site's, by the site's number."""
        numbers = np.zeros(len(self.origins), np.int64)
        for site in self.by_number.values():
            numbers[site.number] = self.spaces.index(site.space)
        return numbers

    def drop(self, site: Site) -> None:
        for node in site.copies.values():
            site.space.remove(node)
        site.space.site_count -= 1
        self.origins[site.number] = np.inf
        del self.by_number[site.number]

    def _roomiest_space(self, fast: bool) -> Space:
        spaces = [space for space in self.spaces if space.fast == fast]
        most = _SITES_IN_A_SPACE if len(spaces) >= _OWN_SPACES else 1
        space = min(spaces, key=lambda space: space.site_count, default=None)
        if space is None or space.site_count >= most:
            self.spaces.append(space := Space(fast))
        return space
