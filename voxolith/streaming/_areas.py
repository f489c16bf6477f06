"""The areas that must be loaded: one around the focus, and one around each `ChunkViewer`."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D, World

from ..world import CHUNK, LIMIT, ChunkKey, Point
from ._components import ChunkViewer
from ._reach import MAX_RADIUS, reach_of, within

_EDGE = LIMIT // CHUNK
Place = tuple[ChunkKey, float]  # a chunk, and a radius around it


def chunk_of(point: Point) -> ChunkKey:
    """Return the chunk that holds a point, or one far enough outside the world to want nothing."""
    x, y, z = (int(min(max(part // CHUNK, -2 * _EDGE), 2 * _EDGE)) for part in point)
    return x, y, z


def in_world(key: ChunkKey) -> bool:
    return min(key) >= -_EDGE and max(key) < _EDGE


class Area:
    """The chunks around one place. All of the first `cursor` offsets are loaded or ordered."""

    def __init__(self, center: ChunkKey, radius: float) -> None:
        self.center, self.reach = center, reach_of(radius)
        self.cursor = 0

    def wants(self, key: ChunkKey) -> bool:
        x, y, z = self.center
        return (key[0] - x, key[1] - y, key[2] - z) in self.reach.wanted

    def keys(self, offsets: list[ChunkKey]) -> Iterator[ChunkKey]:
        x, y, z = self.center
        return ((x + i, y + j, z + k) for i, j, k in offsets)


class Areas:
    """Viewers in one chunk with one radius share an area. Still ones cost no Python each."""

    def __init__(self, world: World) -> None:
        self.all: list[Area] = []
        self._viewers = world.new_query(ChunkViewer, Transform3D)
        self._by_place: dict[Place, Area] = {}
        self._seen: tuple[Place | None, bytes] | None = None

    @property
    def has_viewers(self) -> bool:
        return bool(self._viewers.count())

    def follow(self, focus: Place | None) -> list[Area] | None:
        """Return the areas that are new, or None if they are all as they were."""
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
        new = [area for place, area in self._by_place.items() if place not in old]
        return new if new or len(old) != len(self.all) else None

    def want(self, key: ChunkKey) -> bool:
        return any(area.wants(key) for area in self.all)

    def outside(self, keys: NDArray[np.int64], layers: int) -> NDArray[np.int64]:
        """Return those of some chunks that are in no area, with so many layers around it."""
        for area in self.all:
            if len(keys):
                keys = keys[~within(keys - area.center, area.reach.radius, layers)]
        return keys

    def rewind(self) -> None:
        for area in self.all:
            area.cursor = 0

    def _viewer_rows(self) -> NDArray[np.float64]:
        """Return each viewer's chunk and radius."""
        parts = []
        for archetype in self._viewers:
            rows = np.empty((len(archetype), 4))
            rows[:, :3] = archetype.get(Transform3D).position
            rows[:, 3] = radius = np.asarray(archetype.get(ChunkViewer).radius)
            good = np.isfinite(rows).all(axis=1) & (radius > 0) & (radius <= MAX_RADIUS)
            if not good.all():
                *position, bad_radius = rows[~good][0].tolist()
                raise ValueError(
                    f"ChunkViewer {archetype.entities[~good][0]} needs a finite position, and a "
                    f"radius above 0 and at most {MAX_RADIUS}, not {position} and {bad_radius}"
                )
            rows[:, :3] = np.clip(np.floor(rows[:, :3] / CHUNK), -2 * _EDGE, 2 * _EDGE)
            parts.append(rows)
        return np.concatenate(parts)
