"""Runs whichever controller the app's camera has."""

from typing import TYPE_CHECKING, Any

from ..ecs import Phase, SnapshotLoaded, Transform3D
from ..gfx import Camera3D
from ._fly import FlyController, fly
from ._follow import FirstPersonController, Follower, ThirdPersonController
from ._look import turn
from ._orbit import OrbitController, orbit

if TYPE_CHECKING:
    from ..app import App

_FOLLOWERS = (FirstPersonController, ThirdPersonController)
_KINDS = (*_FOLLOWERS, FlyController, OrbitController)
_BUTTONS = ("mouse1", "mouse2", "mouse3")


class _Cameras:
    def __init__(self, app: "App") -> None:
        self._app, self._world, self._input = app, app.world, app.input
        self.follower = Follower(app)
        self._kind: Any = None

    def _controller(self) -> Any:
        """Return the camera's controller. One that has just been set replaces the one before."""
        world, camera = self._world, self._app.camera
        kinds = [kind for kind in _KINDS if world.has(camera, kind)]
        if len(kinds) > 1:
            kinds.sort(key=lambda kind: kind is self._kind)
            for old in kinds[1:]:
                world.remove(camera, old)
        kind = kinds[0] if kinds else None
        if kind is not self._kind:
            if (kind in _FOLLOWERS) != (self._kind in _FOLLOWERS):
                self._input.pointer_captured = kind in _FOLLOWERS
            self._kind = kind
            self.follower.reset()
        return kind and world.get(camera, kind)

    def look(self, dt: float) -> None:
        """Turn before the fixed steps, so that a player walks the way that this frame shows."""
        settings, input = self._controller(), self._input
        if not isinstance(settings, _FOLLOWERS):
            return
        per_pixel = settings.turn_speed * input.pointer_captured
        turn(self._world, self._app.camera, input, per_pixel, settings.stick_speed * dt)
        if input.pressed("escape"):
            input.pointer_captured = False
        elif not input.pointer_captured and input.pressed("mouse1"):
            input.pointer_captured = True
            input._swallow("mouse1")

    def steer(self, dt: float) -> None:
        world, input = self._world, self._input
        if self._kind is FlyController:
            if settings := world.get(camera := self._app.camera, FlyController):
                fly(world, camera, settings, input, dt)
        elif self._kind is OrbitController and (
            input.wheel or (any(input.pointer_delta) and any(map(input.down, _BUTTONS)))
        ):
            camera = self._app.camera
            at, circling = (
                world.get_mut(camera, Transform3D),
                world.get_mut(camera, OrbitController),
            )
            if at and circling:
                lens = world.get(camera, Camera3D) or Camera3D()
                orbit(at, circling, lens, input, self._app.size[1])

    def follow(self, dt: float) -> None:
        settings = self._controller()
        moved = isinstance(settings, _FOLLOWERS) and self.follower.place(settings, dt)
        if moved and len(self._world.children(self._app.camera)):
            self._world._transforms.hierarchy(dt)  # or what it holds would trail by a frame


def plugin(app: "App") -> None:
    world, cameras = app.world, _Cameras(app)
    app.input._attach(world)
    world.observe(SnapshotLoaded, lambda event: cameras.follower.reset())
    world.add_system(cameras.look, phase=Phase.PRE_UPDATE, name="tecs.look", late=True)
    world.add_system(cameras.steer, phase=Phase.UPDATE, name="tecs.orbit", late=True)
    world.add_system(
        cameras.follow,
        phase=Phase.POST_UPDATE,
        name="tecs.follow",
        after="tecs.interpolation",
        derived=True,
    )
