"""Bullet works in float32, so each place with bodies is simulated about an origin of its own.

A Bullet world takes over 4 MB. The first few sites get one each, and further ones share: they lie
on top of one another there, each in a lane of collision bits that keeps it from the others.
"""

from typing import Any

import numpy as np
from panda3d import bullet
from panda3d import core as p3d

from .._components import Floats

JOIN = 256  # cells from a site's origin within which a body joins it
STRAY = 384  # and beyond which it leaves
_REACH = 512  # and within which the site has every fixed collider, to begin with
_GRID = 16
_OWN_SPACES, _LANES = 8, 16


class Space:
    """One Bullet world."""

    def __init__(self) -> None:
        # Read when the world is made. Split impulses part overlapping bodies without throwing them.
        page = p3d.load_prc_file_data("", "bullet-split-impulse 1\nbullet-solver-iterations 12")
        try:
            self.bullet = bullet.BulletWorld()
        finally:
            p3d.unload_prc_file(page)
        self.bullet.force_update_all_aabbs = False
        self.free_lanes = list(range(_LANES))


class Site:
    def __init__(self, number: int, origin: Floats, space: Space) -> None:
        self.number, self.origin, self.space = number, origin, space
        self.lane = space.free_lanes.pop(0)
        # The world's boxes have one bit, sweeps that skip the world the other, and bodies both.
        self.terrain_mask = p3d.BitMask32.bit(2 * self.lane)
        self.sweep_mask = p3d.BitMask32.bit(2 * self.lane + 1)
        self.body_mask = self.terrain_mask | self.sweep_mask
        self.copies: dict[int, Any] = {}  # of fixed colliders, by their version
        self.copied_at = -1
        self.visited = True  # by a character, since unused sites were last dropped


class Sites:
    """`home` is at the world's origin, lasts for ever, and holds each fixed collider's own node."""

    def __init__(self) -> None:
        self.spaces = [Space()]
        self.home = Site(0, np.zeros(3), self.spaces[0])
        self.by_number = {0: self.home}
        # By number. An unused number has an origin at infinity.
        self.origins: Floats = np.zeros((1, 3))
        self.reaches: Floats = np.array([[-np.inf] * 3 + [np.inf] * 3])

    def __len__(self) -> int:
        return len(self.by_number)

    def near(self, point: Floats) -> Site:
        """Return a site whose origin is near a point, making one if there is none."""
        if np.abs(point).max() <= JOIN:
            return self.home
        distances = np.abs(self.origins - point).max(axis=1)
        if distances.min() <= JOIN:
            return self.by_number[int(distances.argmin())]
        number = next(n for n in range(len(self) + 1) if n not in self.by_number)
        if number == len(self.origins):
            self.origins = np.vstack([self.origins, np.zeros(3)])
            self.reaches = np.vstack([self.reaches, np.zeros(6)])
        origin = np.round(point / _GRID) * _GRID
        self.origins[number] = origin
        self.reaches[number] = (*(origin - _REACH), *(origin + _REACH))
        site = self.by_number[number] = Site(number, origin, self._roomiest_space())
        return site

    def drop(self, site: Site) -> None:
        for node in site.copies.values():
            site.space.bullet.remove(node)
        site.space.free_lanes.append(site.lane)
        self.origins[site.number] = np.inf
        del self.by_number[site.number]

    def _roomiest_space(self) -> Space:
        space = max(self.spaces, key=lambda space: len(space.free_lanes))
        free = len(space.free_lanes)
        if not free or (free < _LANES and len(self.spaces) < _OWN_SPACES):
            self.spaces.append(space := Space())
        return space
