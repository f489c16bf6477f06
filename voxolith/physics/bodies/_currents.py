"""Flowing liquids carry bodies along."""

from typing import TYPE_CHECKING

import numpy as np

from tecs.support import lazy_module

from ...world import BrickWorld
from .._settings import Settings
from ._bodies import DYNAMIC, MASS, VELOCITY, Bodies

if TYPE_CHECKING:
    from . import _current_kernels
else:
    _current_kernels = lazy_module(f"{__package__}._current_kernels")

_LEAST = 1e-3  # cells a second; a smaller gain is not worth keeping a body awake for


class Currents:
    def __init__(self, bodies: Bodies, settings: Settings) -> None:
        self._bodies, self._settings = bodies, settings
        self._tables: object = None
        self._has_liquids = False

    def push(self, voxels: BrickWorld, dt: float, *, sleepers: bool) -> None:
        """Speed up the bodies that are slower than the current that they are in."""
        bodies, settings, tables = self._bodies, self._settings, voxels.palette.block_tables
        if tables is None or not (settings.current_speed and settings.current_drag):
            return
        if tables is not self._tables:
            self._tables, self._has_liquids = tables, bool(tables.liquids.liquid.any())
        if not self._has_liquids:
            return
        rows = np.flatnonzero(
            bodies.attached & (bodies.kinds == DYNAMIC) & (bodies.awake | sleepers)
        )
        if not len(rows):
            return
        flows = np.empty((len(rows), 4))
        _current_kernels.measure_currents(
            voxels.bricks(), tables.liquids, bodies.bounds[rows], flows
        )
        if not (wet := flows[:, 3] > 0).any():
            return
        rows, ways, shares = rows[wet], flows[wet, :3], flows[wet, 3]
        lag = settings.current_speed - (bodies.pose[rows, VELOCITY] * ways).sum(axis=1)
        masses = bodies.properties[rows, MASS]
        rate = settings.current_drag * shares * bodies.volumes[rows] / masses
        # One that goes upstream gains no more than one at rest, so it is not stopped dead.
        gain = np.minimum(lag, settings.current_speed) * np.minimum(rate * dt, 1)
        pushed = gain > _LEAST
        bodies.pose[rows[pushed], VELOCITY] += ways[pushed] * gain[pushed, None]
        bodies.set_motion(rows[pushed])
