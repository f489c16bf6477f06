"""`app.navigation`, and the plugin that adds it."""

import operator
import weakref
from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tecs import Phase, World, world_of
from tecs.ecs import HasWorld

from .. import components
from ..blocks import Block
from ..physics.characters import Character
from ..world import Box, BrickWorld, as_point
from ._batch import ALL_WORK, PathBatch
from ._field import FlowField
from ._graph import NavGraph
from ._layout import FOUND
from ._profile import Profile
from ._settings import Settings

PLUGIN = "voxolith.navigation.plugin"
_KEPT = 16  # graphs that nothing else holds
_TIDY_EVERY = 256  # fixed steps


def _as_count(value: int, name: str) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r:.80}") from None
    if count < 1:
        raise ValueError(f"{name} must be 1 or more, not {count}")
    return min(count, ALL_WORK)


class Navigation:
    """Finds paths over `app.voxels`. What it learns of the land is kept, and follows edits."""

    __plugin__ = PLUGIN
    __slots__ = ("_graphs", "_recent", "_settings", "_steps", "_world")

    def __init__(self, world: World) -> None:
        self._world = world
        self._settings = Settings()
        self._graphs: weakref.WeakValueDictionary[Profile, NavGraph] = weakref.WeakValueDictionary()
        self._recent: deque[NavGraph] = deque(maxlen=_KEPT)
        self._steps = 0

    @property
    def budget(self) -> int:
        """How many places one search may look at, before it takes its goal to be out of reach."""
        return self._settings.budget

    @budget.setter
    def budget(self, budget: int) -> None:
        self._settings.budget = _as_count(budget, "budget")

    @property
    def max_bytes(self) -> int:
        """What `nbytes` may be when a search begins. Beyond it, land is forgotten."""
        return self._settings.max_bytes

    @max_bytes.setter
    def max_bytes(self, max_bytes: int) -> None:
        self._settings.max_bytes = _as_count(max_bytes, "max_bytes")
        self._settings.has_grown = True

    @property
    def nbytes(self) -> int:
        """Memory held for what is known of the land."""
        return sum(graph.nbytes for graph in self._graphs.values())

    def find_path(
        self,
        start: Iterable[float],
        goal: Iterable[float],
        *,
        character: Character | None = None,
        max_drop: float = 3,
        opens_doors: bool = False,
    ) -> NDArray[np.float64] | None:
        """Return (n, 3) places for the feet, from start to goal, or None if there is no way.

        `character` gives the size, step and jump, and is a default `Character` if it is None. The
        path goes down at most `max_drop` cells at once. With `opens_doors`, every door counts as
        open. A goal in rock, over 2 cells in the air or in land that is not loaded gives None.
        """
        ends = [as_point(start, "start")], [as_point(goal, "goal")]
        profile = Profile.of(character, max_drop=max_drop, opens_doors=opens_doors)
        batch = PathBatch(self.graph(profile), *ends)
        batch.advance()
        return batch.points.copy() if batch.status[0] == FOUND else None

    def set_cost(self, block: Block | str | int, cost: float | None) -> None:
        """Say how many cells of plain ground a cell on or in a block is worth.

        `block` is a block or its name, for all of its states, or else one value. `cost` is from 0.1
        to 1000, `math.inf` for never, or None for the default: 2 for liquids and 1 for the rest.
        """
        self._settings.costs.set(self._world.resources[BrickWorld].palette, block, cost)

    def graph(self, profile: Profile) -> NavGraph:
        """Return the graph for one kind of character, which batches and flow fields search."""
        graph = self._graphs.get(profile)
        if graph is None:
            if not isinstance(profile, Profile):
                raise TypeError(f"graph takes a Profile, not {profile!r:.80}")
            self._world.add_plugin(self._start_tidying, name="voxolith.navigation.tidy")
            graph = self._graphs[profile] = NavGraph(self._world, profile, self._settings)
            self._settings.caches.add(graph)
        elif graph in self._recent:
            self._recent.remove(graph)
        self._recent.append(graph)
        return graph

    def _start_tidying(self, world: World) -> None:
        world.add_system(self._tidy, phase=Phase.FIXED_UPDATE, name="voxolith.navigation.tidy")

    def _tidy(self, dt: float) -> None:
        """Keep the list of edits from growing without end for a graph that nobody searches."""
        self._steps += 1
        if self._steps % _TIDY_EVERY == 0:
            for graph in list(self._graphs.values()):
                graph.follow_edits()


def plugin(app: World | HasWorld) -> None:
    """Add the resource `Navigation`. A voxolith `App` does this."""
    components.plugin(app)
    world_of(app).add_plugin(_install, name=PLUGIN)


def _install(world: World) -> None:
    world.resources.add(Navigation(world))
    world.add_warm_up(_warm_up)


def _warm_up() -> None:
    world = World()
    components.plugin(world)
    navigation, voxels = Navigation(world), world.resources[BrickWorld]
    voxels.fill(Box((0, -1, 0), (600, 0, 1)), 1)  # long enough for the tiles to be moved
    start, goal = (0.5, 0, 0.5), (599.5, 0, 0.5)
    navigation.find_path(start, goal)
    graph = navigation.graph(Profile.of())
    field = FlowField(graph)
    field.advance(goal, [start], 100)
    voxels.set_many([(0, 0, 0), (598, 0, 0)], 1)
    field.legs([start])
    graph.changed_near(0, [start], [goal])
