"""The areas that must be loaded: one around the focus, and one around each `ChunkViewer`."""

import numpy as np
from numpy.typing import NDArray

from tecs import FlatQuery, Transform3D, World
from tecs.ecs import FlatColumns

from ..world import AROUND, CHUNK, LIMIT, NO_KEYS, ChunkKey, Keys, Point, as_keys
from ._components import ChunkViewer
from ._reach import MAX_RADIUS, WANTED, reach_of, shells_of, within

_EDGE = LIMIT // CHUNK
_FEW_AREAS = 2
_STEPS = as_keys(AROUND)
Place = tuple[ChunkKey, float]  # a chunk, and a radius around it


def chunk_of(point: Point) -> ChunkKey:
    """Return the chunk that holds a point, or one far enough outside the world to want nothing."""
    x, y, z = point
    if abs(x) + abs(y) + abs(z) < LIMIT:
        return int(x // CHUNK), int(y // CHUNK), int(z // CHUNK)
    x, y, z = (int(min(max(part // CHUNK, -2 * _EDGE), 2 * _EDGE)) for part in point)
    return x, y, z


def in_world(key: ChunkKey) -> bool:
    return min(key) >= -_EDGE and max(key) < _EDGE


def inside_world(keys: Keys) -> Keys:
    if not len(keys) or (keys.min() >= -_EDGE and keys.max() < _EDGE):
        return keys
    inside: Keys = keys[((keys >= -_EDGE) & (keys < _EDGE)).all(axis=1)]
    return inside


class Area:
    """The chunks around one place. Those that it wants are loaded, ordered, or in `queue`."""

    def __init__(self, center: ChunkKey, radius: float) -> None:
        self.center, self.reach = center, reach_of(radius)
        self.queue = NO_KEYS  # nearest first

    def holds(self, keys: Keys, layers: int) -> NDArray[np.bool_]:
        return within(keys - self.center, self.reach.radius, layers)

    def distance_reached(self) -> int:
        """Return the square of how far away, in chunks, the first of the queue is."""
        (x, y, z), (i, j, k) = self.center, self.queue[0].tolist()
        return int((x - i) ** 2 + (y - j) ** 2 + (z - k) ** 2)

    def drop(self, count: int) -> None:
        self.queue = self.queue[count:] if count < len(self.queue) else NO_KEYS

    def rewind(self) -> None:
        self.queue = inside_world(self.reach.nearest_first + self.center)

    def put_back(self, keys: Keys) -> None:
        """Queue those of some chunks that it wants."""
        if len(keys) and len(keys := keys[self.holds(keys, WANTED)]):
            queue = np.concatenate([keys, self.queue])
            offsets = queue - self.center
            squares = np.einsum("ij,ij->i", offsets, offsets).astype(np.uint16)  # for a radix sort
            self.queue = queue.take(np.argsort(squares, kind="stable"), axis=0)

    def take_over(self, old: "Area", step: ChunkKey) -> Keys:
        """Go on from an area that is one chunk back. Return the chunks that only that one kept."""
        gained, lost = shells_of(self.reach.radius, step)
        self.queue = inside_world(gained + self.center)
        self.put_back(old.queue)
        return lost + old.center

    def kept(self) -> Keys:
        return np.concatenate([self.reach.beyond, self.reach.nearest_first]) + self.center


class Areas:
    """Viewers in one chunk with one radius share an area. Still ones cost no Python each."""

    def __init__(self, world: World) -> None:
        self.all: list[Area] = []
        self._viewers = world.new_query(ChunkViewer, Transform3D)
        self._flat = FlatQuery(self._viewers)
        self._columns = FlatColumns(
            self._flat,
            lambda at, viewer: (at["position"], viewer["radius"]),
            read={Transform3D: ["position"], ChunkViewer: ["radius"]},
            written={},
        )
        self._checked = b"", np.empty((0, 4))  # the viewers' rows as they were found, and in bounds
        self._checked_few: object = None  # the same as lists, if they are few
        self._by_place: dict[Place, Area] = {}
        self._places = np.zeros((0, 4))  # the same, as rows
        self._seen: tuple[Place | None, bytes] | None = None

    @property
    def has_viewers(self) -> bool:
        return bool(self._viewers.count())

    def follow(self, focus: Place | None) -> list[Keys] | None:
        """Return chunks that may now be out of reach, or None if the areas are as they were."""
        rows = self._viewer_rows() if self._viewers.count() else None
        seen = focus, b"" if rows is None else rows.tobytes()
        if seen == self._seen:
            return None
        self._seen = seen
        places = [focus] if focus else []
        for x, y, z, radius in () if rows is None else np.unique(rows, axis=0).tolist():
            places.append(((int(x), int(y), int(z)), radius))
        old = self._by_place
        self._by_place = {place: old.get(place) or Area(*place) for place in places}
        self.all = list(self._by_place.values())
        self._places = np.array([(*center, radius) for center, radius in self._by_place])
        new = [area for place, area in self._by_place.items() if place not in old]
        gone = {place: area for place, area in old.items() if place not in self._by_place}
        if not (new or gone):
            return None
        left = [self._start(area, gone) for area in new]
        return left + [area.kept() for area in gone.values()]

    def inside(self, keys: Keys, layers: int) -> Keys:
        """Return those of some chunks that are in an area, with so many layers around it."""
        return keys[self._are_held(keys, layers)]

    def outside(self, keys: Keys, layers: int) -> Keys:
        return keys[~self._are_held(keys, layers)]

    def put_back(self, keys: Keys) -> None:
        for area in self._near(keys, WANTED):
            area.put_back(keys)

    def rewind(self) -> None:
        for area in self.all:
            area.rewind()

    @staticmethod
    def _start(area: Area, gone: dict[Place, Area]) -> Keys:
        """Most new areas are an old one that has moved on, and so cost only their shell."""
        x, y, z = area.center
        for i, j, k in _STEPS:
            if old := gone.pop(((x - i, y - j, z - k), area.reach.radius), None):
                return area.take_over(old, (i, j, k))
        area.rewind()
        return NO_KEYS

    def _are_held(self, keys: Keys, layers: int) -> NDArray[np.bool_]:
        held = np.zeros(len(keys), np.bool_)
        for area in self._near(keys, layers):
            held |= area.holds(keys, layers)
        return held

    def _near(self, keys: Keys, layers: int) -> list[Area]:
        """Return the areas that may hold any of some chunks."""
        if len(self.all) <= _FEW_AREAS or not len(keys):
            return self.all
        centers, radii = self._places[:, :3], self._places[:, 3]
        gaps = np.maximum(keys.min(axis=0) - centers, centers - keys.max(axis=0)).max(axis=1)
        return [self.all[i] for i in np.flatnonzero((gaps - 1 - layers) * CHUNK < radii).tolist()]

    def _viewer_rows(self) -> NDArray[np.float64]:
        """Return each viewer's chunk and radius."""
        position, radius = self._columns.load()
        if len(radius) <= _FEW_AREAS:  # then NumPy's calls would cost more than they do
            chunks = [(x // CHUNK, y // CHUNK, z // CHUNK) for x, y, z in position.tolist()]
            if (few := (chunks, radius.tolist())) == self._checked_few:
                return self._checked[1]
        else:
            few = None
        rows = np.empty((len(radius), 4))
        rows[:, :3], rows[:, 3] = np.floor(position / CHUNK), radius
        if (unchecked := rows.tobytes()) != self._checked[0]:
            good = np.isfinite(rows).all(axis=1) & (radius > 0) & (radius <= MAX_RADIUS)
            if not good.all():
                raise ValueError(
                    f"ChunkViewer {self._flat.entities[~good][0]} needs a finite position, and a "
                    f"radius above 0 and at most {MAX_RADIUS}, not {position[~good][0].tolist()} "
                    f"and {radius[~good][0]}"
                )
            rows[:, :3] = np.clip(rows[:, :3], -2 * _EDGE, 2 * _EDGE)
            self._checked = unchecked, rows
        self._checked_few = few
        return self._checked[1]
