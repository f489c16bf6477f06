"""A world's live particles, and the distinct emitters that they and the entities refer to."""

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...support import lazy_module
from . import _layout as at
from ._emitter import MAX_KEYS, ParticleEmitter
from ._layout import DERIVED_TYPES, ROW_TYPES, STYLE, Derived, Rows

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

_SPARE_STYLES = 32


def _new_rows(capacity: int) -> tuple[Rows, Derived]:
    return (
        Rows(*(np.zeros((capacity, *shape), dtype) for dtype, shape in ROW_TYPES)),
        Derived(*(np.zeros((capacity, *shape), dtype) for dtype, shape in DERIVED_TYPES)),
    )


def _axes(direction: Any) -> list[tuple[float, float, float]]:
    length = math.hypot(*direction)
    x, y, z = (part / length for part in direction)
    level = math.hypot(x, z)
    rx, rz = (z / level, -x / level) if level > 1e-6 else (1.0, 0.0)
    return [(x, y, z), (rx, 0.0, rz), (y * rz, z * rx - x * rz, -y * rx)]


def _style(emitter: ParticleEmitter) -> tuple[Any, ...]:
    curve = emitter.size_curve
    lines = [(a - (b - a) * key, b - a) for key, (a, b) in enumerate(itertools.pairwise(curve))]
    traits = {
        at.BLENDED: emitter.blend != "opaque",
        at.SORTED: emitter.blend == "alpha",
        at.CUBE: emitter.shape == "cube",
        at.CASTS: emitter.casts_shadow,
        at.GLOWS: emitter.emission > 0,
    }
    derived = {
        "key": emitter._key,
        "seed": -1 if emitter.seed is None else emitter.seed,
        "duration": math.inf if emitter.duration is None else emitter.duration,
        "axes": _axes(emitter.direction),
        "cone": 1 - math.cos(emitter.spread),
        "bounce": emitter.bounce or 0.0,
        "slide": 1 - emitter.friction,
        "size_lines": lines + [(curve[-1], 0.0)] * (MAX_KEYS - len(lines)),
        "size_spans": len(curve) - 1,
        "size_peak": max(curve),
        "collides": emitter.bounce is not None or emitter.dies_on_hit,
        "traits": sum(trait for trait, holds in traits.items() if holds),
    }
    given = vars(emitter) | derived
    return tuple(given[name] for name in STYLE.names or ())


class Pool:
    """A resource, from the first particle on. The first `count` of `rows` are in use.

    A row's style is an index into `emitters` and `styles`. Those only grow, until `keep_styles`
    renumbers them and makes `emitters` a new list.
    """

    def __init__(self) -> None:
        self.rows, self.derived = _new_rows(64)
        self.count = 0
        self._derived_rows = 0  # the leading rows for which `derived` holds a whole step
        self.emitters: list[ParticleEmitter] = []
        self.styles: NDArray[Any] = np.zeros(4, STYLE)
        self.bursts = 0  # given off with no entity so far, which stands in for a seed
        self.step = 1 / 60  # the seconds that `moved` spans
        self.revision = 0
        self.any_collide = False
        self._numbers: dict[int, int] = {}
        self._crowded_at = _SPARE_STYLES

    @property
    def is_crowded(self) -> bool:
        """Whether so many styles have been added that it is time to drop those out of use."""
        return len(self.emitters) > self._crowded_at

    def style_of(self, emitter: ParticleEmitter) -> int:
        number = self._numbers.get(emitter._key)
        if number is None:
            number = self._numbers[emitter._key] = len(self.emitters)
            if number == len(self.styles):
                self.styles = np.concatenate([self.styles, np.zeros(number + 4, STYLE)])
            self.emitters.append(emitter)
            self.styles[number] = _style(emitter)
            self.any_collide |= bool(self.styles["collides"][number])
        return number

    def keep_styles(self, others: list[NDArray[np.int32]]) -> None:
        """Drop the styles that neither a particle nor `others` name, and renumber all in place."""
        users = [self.rows.style[: self.count], *others]
        used = np.zeros(len(self.emitters), bool)
        for numbers in users:
            used[numbers] = True
        renumbered, kept = np.cumsum(used) - 1, np.flatnonzero(used)
        for numbers in users:
            numbers[:] = renumbered[numbers]
        self.emitters = [self.emitters[number] for number in kept.tolist()]
        self.styles = self.styles[kept]
        self.any_collide = bool(self.styles["collides"].any())
        self._numbers = {emitter._key: number for number, emitter in enumerate(self.emitters)}
        self._crowded_at = 2 * len(kept) + _SPARE_STYLES
        self.revision += 1

    def reserve(self, count: int) -> None:
        if count > len(self.rows.age):
            old = *self.rows, *self.derived
            self.rows, self.derived = _new_rows(count + count // 2)
            for new, array in zip((*self.rows, *self.derived), old, strict=True):
                new[: self.count] = array[: self.count]

    def clear(self) -> None:
        self.count = self._derived_rows = 0
        self.revision += 1

    def update_derived(self) -> None:
        """Bring `derived` up to date, between steps."""
        self._derive()
        self._derived_rows = self.count

    def begin_step(self, dt: float) -> None:
        """Remove the dead."""
        if dt != self.step:
            self.step, self._derived_rows = dt, 0
        self._derive()
        self.count = self._derived_rows = _kernels.remove_dead(self.rows, self.derived, self.count)

    def advance(self) -> None:
        """End the step, of which those born since `begin_step` take only a part."""
        self._derive()
        _kernels.advance(self.rows, self.derived, self.count, self.step)
        self.revision += 1

    def _derive(self) -> None:
        if self._derived_rows < self.count:
            _kernels.derive(
                self.styles, self.rows, self.derived, self._derived_rows, self.count, self.step
            )
