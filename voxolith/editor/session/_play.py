"""Play mode: a character in the scene, and everything put back afterwards."""

import copy
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Name, Transform3D
from tecs.cameras import FirstPersonController, OrbitController
from tecs.gfx import Camera3D, Extent

from ...physics.characters import Character, Player
from ...rules import BlockRules, rewind
from ...scene.editing import component_type, components_on
from ._history import History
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


def _scaled(kind: type, names: Iterable[str], scale: float) -> dict[str, Any]:
    usual = kind()
    return {name: float(getattr(usual, name)) * scale for name in names}


class PlayMode:
    def __init__(self, history: History) -> None:
        self._history = history
        self.player: int | None = None  # the character's entity, while playing
        self._player_height: float | None = None
        self._figure: tuple[int, int | None] = (-1, None)  # a list revision, and its skinned model
        self._rules = history.app.world.resources[BlockRules]
        self._rules_were_enabled = self._rules.enabled
        self._rules.enabled = False  # they rest while the scene is edited

    def close(self) -> None:
        """Hand the block rules back to the game."""
        self._rules.enabled = self._rules_were_enabled

    @property
    def player_height(self) -> float:
        """In cells. Until it is set, or after None, it follows the scene's first skinned model."""
        if self._player_height is not None:
            return self._player_height
        if self._figure[0] != self._history.list_revision:
            self._figure = self._history.list_revision, self._history.stage.first_skinned()
        usual, id = float(Character().height), self._figure[1]
        height = usual if id is None else float(np.ptp(self._history.stage.corners(id)[:, 1]))
        return min(max(height, usual), _HEIGHTS[1])

    @player_height.setter
    def player_height(self, height: float | None) -> None:
        if height is not None and not _HEIGHTS[0] <= height <= _HEIGHTS[1]:
            raise ValueError("The player is from {:g} to {:g} cells tall".format(*_HEIGHTS))
        self._player_height = height

    def play(self, position: ArrayLike | None = None) -> None:
        """Drop a character at a point, or on open ground near the middle of the view."""
        if self._history.playing:
            return
        app, world = self._history.app, self._history.app.world
        at = world.get(app.camera, Transform3D) or Transform3D()
        scale = self.player_height / Character().height
        sizes: dict[str, Any] = _scaled(Character, _SIZES + _RATES, scale)
        sizes["step_height"] = max(sizes["step_height"], 1.0)  # or a voxel would stop it
        body = Character(**sizes)
        feet = Transform3D(self._landing(at, body) if position is None else position)
        self._history.end()
        self._everything = world.new_query(Transform3D, include_disabled=True)
        self._before = self._everything.entities().copy()
        self._camera, voxels = self.camera_state(), self._history.stage.layers.voxels
        self._watcher, self._palette_size = voxels.watch(edits_only=True), len(voxels.palette)
        self._kept = copy.copy(app.lighting), app.quality
        self._history.stage.release()
        self._rules.enabled = self._rules_were_enabled
        legs = Player(**_scaled(Player, ("speed", "sprint_speed"), scale))
        self.player = world.spawn(legs, body, feet, Name("player"))
        back = at.matrix()[:3, 2]
        half = math.atan2(back[0], back[2]) / 2
        level = Transform3D(feet.position, (0, math.sin(half), 0, math.cos(half)))
        app.camera = world.spawn(Camera3D(math.radians(70)), level)
        eyes = FirstPersonController().eye_height * scale
        world.set(app.camera, FirstPersonController(self.player, eyes))
        self._history.playing = True
        self._history.changed()

    def _landing(self, camera: Transform3D, body: Character) -> Any:
        stage, back = self._history.stage, camera.matrix()[:3, 2]
        if (whole := (voxels := stage.layers.voxels).bounds()) is None:
            raise ValueError("There are no voxels to stand on: add terrain or a stamp first")
        if hit := voxels.raycast(camera.position, -back):
            target: Any = hit.cell
        else:
            orbit = self._history.app.world.get(self._history.app.camera, OrbitController)
            target = orbit.target if orbit else np.add(whole.lo, whole.hi) / 2
        near = target + back * (2, 0, 2) * body.height  # short of it, so that it is in view
        shown = (id for id, e in stage.entries.items() if e.kind == "instance" and not e["hidden"])
        boxes = (Extent(c.min(axis=0), c.max(axis=0)) for c in map(stage.corners, shown))
        if (feet := landing(voxels, near, body, boxes)) is None:
            raise ValueError("Look at solid ground, where the character should start")
        return feet

    def camera_state(self) -> tuple[int, list[Any]]:
        world, camera = self._history.app.world, self._history.app.camera
        kinds = filter(None, map(component_type, components_on(world, camera)))
        values = [world.get(camera, kind) for kind in kinds]
        return camera, [copy.copy(v) for v in values if component_type(type(v).__name__)]

    def stop(self) -> None:
        """Leave play mode, with the voxels, palette, items, light and view as they were."""
        if not self._history.playing:
            return
        app, world, layers = self._history.app, self._history.app.world, self._history.stage.layers
        camera, parts = self._camera
        rewind(world)
        spawned = np.setdiff1d(self._everything.entities(), self._before)
        app.camera = camera = camera if world.is_alive(camera) else world.spawn(Camera3D)
        world.set(camera, *parts)
        world.batch_despawn(spawned)
        if app.voxels is not layers.voxels:
            app.voxels = layers.voxels
        layers.remake(self._watcher.take())
        layers.colors.shrink(self._palette_size)
        layers.colors.recolor(self._history.stage.looks)
        self._history.stage.respawn()
        app.lighting, app.quality = self._kept
        self._history.stage.switch_voxel_light()
        self._history.playing, self.player = False, None
        del self._watcher, self._everything
        self._history.changed()
