"""Turns Bullet's contact points into events. It runs only while they are observed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._components import Contact, ContactEnded, Floats

Pair = tuple[int, int | None]
_STRIKE = 3.0  # cells a second: the least change in speed that counts as a new blow


@dataclass(slots=True)
class _Touch:
    """A pair's total impulse in a step, and its hardest point."""

    impulse: float = 0.0
    hardest: float = -1.0
    position: Any = None  # Panda3D's vectors, in the site
    normal: Any = None
    depth: float = 0.0


class Contacts:
    def __init__(self) -> None:
        self._touching: dict[Pair, float] = {}  # with the impulse of the last step
        self._now: dict[Pair, _Touch] = {}

    def forget(self) -> None:
        self._touching.clear()

    def collect(self, space: Any) -> None:
        """Add one substep's contacts."""
        for manifold in space.get_manifolds():
            if not manifold.get_num_manifold_points():
                continue
            first, second = int(manifold.node0.name or 0), int(manifold.node1.name or 0)
            swapped = not first or 0 < second < first
            pair = (second, first or None) if swapped else (first, second or None)
            if (touch := self._now.get(pair)) is None:
                touch = self._now[pair] = _Touch()
            for point in manifold.get_manifold_points():
                impulse = point.applied_impulse
                touch.impulse += impulse
                if impulse > touch.hardest:
                    normal = point.normal_world_on_b
                    touch.hardest = impulse
                    touch.position = point.position_world_on_b
                    touch.normal = -normal if swapped else normal
                    touch.depth = -point.distance

    def events(
        self,
        masses: dict[int, float],
        origin_of: Callable[[int], Floats],
        hitboxes: set[int],
        asleep: set[int],
    ) -> list[Contact | ContactEnded]:
        """Return what happened since the last call. `masses` holds the bodies that can move."""
        events: list[Contact | ContactEnded] = []
        before, self._touching = self._touching, {}
        for (a, b), touch in self._now.items():
            impulse = touch.impulse
            began = (a, b) not in before
            moving = [masses[entity] for entity in (a, b) if entity in masses]
            # A hitbox has no speed in Bullet, so it may run into a body with no impulse.
            run_into = touch.depth > 0 and (a in hitboxes or b in hitboxes)
            if not moving or (began and impulse <= 0 and not run_into):
                continue
            self._touching[a, b] = impulse
            if began or impulse > 8 * before[a, b] + _STRIKE * min(moving):
                position = origin_of(a if a in masses else b or 0) + touch.position
                normal = np.array(touch.normal, float)
                events.append(Contact(a, b, position, normal, impulse, began))
        for pair in [pair for pair in before if pair not in self._touching]:
            free = [entity for entity in pair if entity in masses]
            if free and asleep.issuperset(free):
                self._touching[pair] = before[pair]  # it changed site, which empties its manifolds
            else:
                events.append(ContactEnded(*pair))
        self._now = {}
        return events
