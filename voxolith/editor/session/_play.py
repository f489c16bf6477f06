"""Play mode: a character in the scene, and everything put back afterwards."""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Name, Transform3D
from tecs.cameras import FirstPersonController
from tecs.gfx import Camera3D

from ...physics import character
from ...scene.editing import component_type, components_on
from ._history import History


class PlayCommands(History):
    player: int | None = None  # the character's entity, while playing

    def play(self, position: ArrayLike | None = None) -> None:
        """Drop a character at a point, or on the voxels in the middle of the view."""
        if self.playing:
            return
        app, world = self.app, self.app.world
        at = world.get(app.camera, Transform3D) or Transform3D()
        feet = Transform3D(self._landing(at) if position is None else position)
        self.end()
        self._everything = world.new_query(Transform3D, include_disabled=True)
        self._before = self._everything.entities().copy()
        self._camera, voxels = self._camera_state(), self._stage.layers.voxels
        self._watcher, self._palette_size = voxels.watch(edits_only=True), len(voxels.palette)
        self._kept = copy.copy(app.lighting), app.quality
        self._stage.release()
        self.player = world.spawn(character.Player, feet, Name("player"))
        back = at.matrix()[:3, 2]
        half = math.atan2(back[0], back[2]) / 2
        level = Transform3D(feet.position, (0, math.sin(half), 0, math.cos(half)))
        app.camera = world.spawn(Camera3D(math.radians(70)), level)
        world.set(app.camera, FirstPersonController(self.player))
        self.playing = True
        self._changed()

    def _landing(self, camera: Transform3D) -> Any:
        voxels = self._stage.layers.voxels
        hit = voxels.raycast(camera.position, -camera.matrix()[:3, 2])
        if hit is None:
            if (box := voxels.bounds()) is None:
                raise ValueError("There are no voxels to stand on: add terrain or a stamp first")
            x, _, z = np.add(box.lo, box.hi) // 2
            if (hit := voxels.raycast((x + 0.5, box.hi[1], z + 0.5), (0, -1, 0))) is None:
                raise ValueError("Look at the ground where the character should start")
        x, y, z = hit.cell
        while voxels.get(x, y, z) or voxels.get(x, y + 1, z):
            y += 1
        return x + 0.5, y, z + 0.5

    def _camera_state(self) -> tuple[int, list[Any]]:
        world, camera = self.app.world, self.app.camera
        kinds = filter(None, map(component_type, components_on(world, camera)))
        values = [world.get(camera, kind) for kind in kinds]
        return camera, [copy.copy(v) for v in values if component_type(type(v).__name__)]

    def stop(self) -> None:
        """Leave play mode, with the voxels, palette, items, light and view as they were."""
        if not self.playing:
            return
        app, world, layers = self.app, self.app.world, self._stage.layers
        camera, parts = self._camera
        spawned = np.setdiff1d(self._everything.entities(), self._before)
        app.camera = camera = camera if world.is_alive(camera) else world.spawn(Camera3D)
        world.set(camera, *parts)
        world.batch_despawn(spawned)
        if app.voxels is not layers.voxels:
            app.voxels = layers.voxels
        layers.remake(self._watcher.take())
        layers.colors.shrink(self._palette_size)
        layers.colors.recolor(self._stage.settings.get("recolor", {}))
        self._stage.respawn()
        app.lighting, app.quality = self._kept
        self.playing, self.player = False, None
        del self._watcher, self._everything
        self._changed()
