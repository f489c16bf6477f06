"""The character in play mode: its size, where it starts, and its return after a fall."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Name, Phase, Transform3D
from tecs.cameras import FirstPersonController, OrbitController
from tecs.gfx import Camera3D, Floats

from ...physics import SensorEntered
from ...physics.characters import Character, Player
from ._history import History
from ._items import label_of
from ._landing import landing

_SIZES = ("width", "height", "step_height")
_RATES = (
    "gravity",
    "jump_speed",
    "swim_speed",
    "max_fall_speed",
    "acceleration",
    "air_acceleration",
)
_HEIGHTS = 0.5, 64.0  # of the player, in cells
_SYSTEM = "voxolith.editor.respawn"
# How far below the lowest voxel a fall ends. A game may have a limit of its own, and endless
# ground has no lowest voxel.
_SHORT_FALL, _LONG_FALL = 32, 512


def _scaled(kind: type, names: Iterable[str], scale: float) -> dict[str, Any]:
    usual = kind()
    return {name: float(getattr(usual, name)) * scale for name in names}


def _level(feet: ArrayLike, looking: Transform3D) -> Transform3D:
    """Return a place that faces as another does, but upright."""
    back = looking.matrix()[:3, 2]
    half = math.atan2(back[0], back[2]) / 2
    return Transform3D(feet, (0, math.sin(half), 0, math.cos(half)))


class Avatar:
    def __init__(self, history: History) -> None:
        self._history = history
        self.player: int | None = None  # the character's entity, while playing
        self._player_height: float | None = None
        self._figure: tuple[int, int | None] = (-1, None)  # a list revision, and its skinned model
        self._start, self._floor = Transform3D(), -math.inf
        self._stop_listening: Callable[[], None] | None = None

    @property
    def player_start(self) -> int | None:
        """The item where play begins: the first player start that is not hidden."""
        return self._history.scene.player_start()

    @property
    def player_height(self) -> float:
        """In cells. Until it is set, or after None, it follows the scene's first skinned model."""
        if self._player_height is not None:
            return self._player_height
        if self._figure[0] != self._history.list_revision:
            self._figure = self._history.list_revision, self._history.scene.first_skinned()
        usual, id = float(Character().height), self._figure[1]
        height = usual if id is None else float(np.ptp(self._history.scene.corners(id)[:, 1]))
        return min(max(height, usual), _HEIGHTS[1])

    @player_height.setter
    def player_height(self, height: float | None) -> None:
        if height is not None and not _HEIGHTS[0] <= height <= _HEIGHTS[1]:
            raise ValueError("The player is from {:g} to {:g} cells tall".format(*_HEIGHTS))
        self._player_height = height

    def _body(self) -> Character:
        sizes = _scaled(Character, _SIZES + _RATES, self.player_height / Character().height)
        sizes["step_height"] = max(sizes["step_height"], 1.0)  # or a voxel would stop it
        return Character(**sizes)

    def starting_place(self, position: ArrayLike | None) -> Transform3D:
        """Return the feet and the heading. Raises ValueError if there is nowhere to stand."""
        if position is None and (start := self.player_start) is not None:
            at = self._history.scene.transform(start)
            return _level(at.position, at)
        app = self._history.app
        camera = app.world.get(app.camera, Transform3D) or Transform3D()
        return _level(self._landing(camera) if position is None else position, camera)

    def _landing(self, camera: Transform3D) -> tuple[float, float, float]:
        scene, back, body = self._history.scene, camera.matrix()[:3, 2], self._body()
        if (whole := (voxels := scene.layers.voxels).bounds()) is None:
            raise ValueError("There are no voxels to stand on: add terrain or a stamp first")
        if hit := voxels.raycast(camera.position, -back):
            target: Floats = np.array(hit.cell, float)
        else:
            orbit = self._history.app.world.get(self._history.app.camera, OrbitController)
            target = orbit.target if orbit else np.add(whole.lo, whole.hi) / 2
        near = target + back * (2, 0, 2) * body.height  # short of it, so that it is in view
        if (feet := landing(voxels, near, body, map(scene.box, scene.in_view("instance")))) is None:
            raise ValueError("Look at solid ground, where the character should start")
        return feet

    def spawn(self, start: Transform3D) -> None:
        """Add a character, and look through its eyes."""
        app, world = self._history.app, self._history.app.world
        scale = self.player_height / Character().height
        legs = Player(**_scaled(Player, ("speed", "sprint_speed"), scale))
        player = world.spawn(legs, self._body(), Transform3D(start.position), Name("player"))
        app.camera = world.spawn(Camera3D(math.radians(70)), start)
        eyes = FirstPersonController().eye_height * scale
        world.set(app.camera, FirstPersonController(player, eyes))
        self.watch(player, start, _SHORT_FALL)

    def adopt(self, player: int, start: Transform3D | None) -> None:
        """Take a game's own character for the player. Without `start` it stays where it is."""
        app, world = self._history.app, self._history.app.world
        feet, eye = (world.get(each, Transform3D) or Transform3D() for each in (player, app.camera))
        self.watch(player, start or _level(feet.position, eye), _LONG_FALL)
        if start is not None:
            self.respawn()

    def watch(self, player: int, start: Transform3D, fall: float) -> None:
        world, voxels = self._history.app.world, self._history.app.voxels
        whole = None if voxels.pager else voxels.bounds()
        lowest = min(start.position[1], whole.lo[1] if whole else math.inf)
        self.player, self._start = player, start
        self._floor = lowest - (_LONG_FALL if voxels.pager else fall)
        world.add_system(self._catch, phase=Phase.UPDATE, name=_SYSTEM, late=True)
        self._stop_listening = world.observe(SensorEntered, self._tell)

    def leave(self) -> None:
        if self._stop_listening is not None:
            self._stop_listening()
            self._history.app.world.remove_system(_SYSTEM)
        self.player = self._stop_listening = None

    def respawn(self) -> None:
        """Put the player back where play began, at rest and facing as it did."""
        app, world = self._history.app, self._history.app.world
        feet = None if self.player is None else world.get_mut(self.player, Transform3D)
        if self.player is None or feet is None:
            raise ValueError("There is no player: start play mode first")
        feet.position = self._start.position
        if body := world.get_mut(self.player, Character):
            body.velocity = body.takeoff_velocity = (0, 0, 0)
        if eye := world.get_mut(app.camera, Transform3D):
            eye.rotation = self._start.rotation

    def _catch(self, dt: float) -> None:
        feet = self._history.app.world.get(self.player or 0, Transform3D)
        if feet is not None and feet.position[1] < self._floor:
            self.respawn()
            self._history.report("The player fell out of the world")

    def _tell(self, event: SensorEntered) -> None:
        if event.other == self.player:
            scene, name = self._history.scene, self._history.app.world.get(event.sensor, Name)
            id = scene.by_entity.get(event.sensor)
            label = name or ("a sensor" if id is None else label_of(scene.entries[id]))
            self._history.report(f"The player entered {label}")
