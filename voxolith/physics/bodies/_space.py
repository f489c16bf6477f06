"""One Bullet world, and the filter that says which of its nodes meet.

Bullet filters by a table of 32 groups, so each different `Group` in use gets one. A world that
needs more is made anew with a filter that calls Python, which is slower and has no limit.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import count
from typing import Any, NamedTuple

from panda3d import bullet
from panda3d import core as p3d

from .._components import ALL_LAYERS

_TABLE = 32
# Split impulses part overlapping bodies without throwing them.
_SOLVER = "bullet-split-impulse 1\nbullet-solver-iterations 12"


class Part(Enum):
    """The part that a node plays in collisions."""

    TERRAIN, FIXED, BODY, HITBOX, SENSOR = range(5)


_MEETINGS = {
    *(frozenset((Part.BODY, other)) for other in Part if other is not Part.SENSOR),
    frozenset((Part.SENSOR, Part.TERRAIN)),
    frozenset((Part.SENSOR, Part.FIXED)),
}


class Group(NamedTuple):
    site: int
    part: Part
    layers: int = ALL_LAYERS
    mask: int = ALL_LAYERS

    def meets(self, other: "Group") -> bool:
        if self.site != other.site or frozenset((self.part, other.part)) not in _MEETINGS:
            return False
        if Part.TERRAIN in (self.part, other.part):
            return True
        return bool(self.layers & other.mask and other.layers & self.mask)


@contextmanager
def _configured(algorithm: str) -> Iterator[None]:
    """Panda3D reads these when a world is made, and when its filter is set."""
    page = p3d.load_prc_file_data("", f"{_SOLVER}\nbullet-filter-algorithm {algorithm}")
    try:
        yield
    finally:
        p3d.unload_prc_file(page)


def _new_world() -> Any:
    world = bullet.BulletWorld()
    world.force_update_all_aabbs = False
    return world


class Space:
    """`fast` says that it is for bodies that need many substeps, so that others do not pay."""

    def __init__(self, fast: bool) -> None:
        self.fast = fast
        self.site_count = 0
        with _configured("groups-mask"):
            self.bullet = _new_world()
        self.has_table = True
        self._words: dict[Group, int] = {}  # what each group's nodes have as their collide mask
        self._groups: dict[int, Group] = {}
        self._users: Counter[int] = Counter()

    def attach(self, node: Any, group: Group) -> None:
        word = self._words.get(group) or self._add_group(group)
        self._users[word] += 1
        node.set_into_collide_mask(p3d.BitMask32(word))
        self.bullet.attach(node)

    def remove(self, node: Any) -> None:
        self.bullet.remove(node)
        self._users[node.into_collide_mask.get_word()] -= 1

    def _add_group(self, group: Group) -> int:
        if len(self._words) >= _TABLE:
            for word in [word for word in self._groups if not self._users[word]]:
                del self._words[self._groups.pop(word)]
        if self.has_table and len(self._words) == _TABLE:
            self._filter_in_python()
        words = (1 << bit for bit in range(_TABLE)) if self.has_table else count(1)
        word = next(word for word in words if word not in self._groups)
        self._words[group], self._groups[word] = word, group
        if self.has_table:
            with _configured("groups-mask"):
                for other_word, other in self._groups.items():
                    bits = word.bit_length() - 1, other_word.bit_length() - 1
                    self.bullet.set_group_collision_flag(*bits, group.meets(other))
        return word

    def _filter_in_python(self) -> None:
        old, groups = self.bullet, self._groups

        def decide(pair: Any) -> None:
            first = groups[pair.node_0.into_collide_mask.get_word()]
            pair.collide = first.meets(groups[pair.node_1.into_collide_mask.get_word()])

        with _configured("callback"):
            self.bullet = _new_world()
            self.bullet.set_filter_callback(p3d.PythonCallbackObject(decide))
        self.has_table = False
        for node in old.get_rigid_bodies():
            gravity, active = node.gravity, node.active
            old.remove(node)
            self.bullet.attach(node)
            node.gravity = gravity
            node.set_active(active, True)
