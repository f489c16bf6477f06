"""Runs whichever controller the app's camera has."""

from functools import partial
from typing import Any

from .. import input as input_folder
from ..ecs import (
    ChildOf,
    FlatQuery,
    HasWorld,
    Phase,
    RelativeTransform3D,
    SnapshotLoaded,
    Time,
    Transform3D,
    World,
    world_of,
)
from ..gfx import Camera3D, JointAttachment, View
from ..input import Input
from ._fly import FlyController, fly
from ._follow import FirstPersonController, Follower, ThirdPersonController
from ._look import turn
from ._main import Eye
from ._orbit import OrbitController, orbit
from ._stick import StickTurning

_FOLLOWERS = (FirstPersonController, ThirdPersonController)
_KINDS = (*_FOLLOWERS, FlyController, OrbitController)
_BUTTONS = ("mouse1", "mouse2", "mouse3")


class _Cameras:
    def __init__(self, world: World, eye: Eye, input: Input) -> None:
        self._world, self._eye, self._input = world, eye, input
        self.follower = Follower(world)
        self._stick = StickTurning(world, input)
        self._turning: tuple[int, float] | None = None  # this frame's follower, and stick speed
        self._kind: Any = None
        self._flat = FlatQuery(world.new_query(include_any=_KINDS, include_disabled=True))
        self.controlled = self._flat.query.archetypes
        self._chosen_among = 0, 0  # the camera, and the controllers' `structure_count`
        self._placed_by: list[Any] = []

    def _controller(self) -> Any:
        """Return the camera's controller. One that has just been set replaces the one before."""
        if self._kind is None and not self.controlled:
            return None
        world, camera = self._world, self._eye.find()
        if self._kind is not None and self._chosen_among == (camera, self._flat.structure_count):
            return world.get(camera, self._kind)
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
        self._chosen_among = camera, self._flat.structure_count
        return None if kind is None else world.get(camera, kind)

    def look(self, dt: float) -> None:
        """Turn before the fixed steps, so that a player walks the way that this frame shows."""
        settings, input = self._controller(), self._input
        self._turning = None
        if not isinstance(settings, _FOLLOWERS):
            return
        camera = self._eye.find()
        self._turning = camera, settings.stick_speed
        self._stick.begin_frame(camera, dt)
        if input.pointer_captured:
            turn(self._world, camera, input, settings.turn_speed, 0.0)
        if input.pressed("escape"):
            input.pointer_captured = False
        elif not input.pointer_captured and input.pressed("mouse1"):
            input.pointer_captured = True
            input.swallow("mouse1")

    def look_in_step(self, dt: float) -> None:
        if self._turning:
            self._stick.step(*self._turning)

    def look_after_steps(self, dt: float) -> None:
        if self._turning:
            self._stick.end_steps(*self._turning)

    def steer(self, dt: float) -> None:
        world, input = self._world, self._input
        if self._kind is FlyController:
            if settings := world.get(camera := self._eye.find(), FlyController):
                fly(world, camera, settings, input, dt)
        elif self._kind is OrbitController and (
            input.wheel or (any(input.pointer_delta) and any(map(input.down, _BUTTONS)))
        ):
            camera = self._eye.find()
            at = world.get_mut(camera, Transform3D)
            circling = world.get_mut(camera, OrbitController)
            if at and circling:
                lens = world.get(camera, Camera3D) or Camera3D()
                orbit(at, circling, lens, input, self._eye.measure()[1])

    def follow(self, dt: float) -> None:
        settings = self._controller()
        if isinstance(settings, _FOLLOWERS):
            camera = self._eye.find()
            has_moved = self.follower.place(camera, settings, dt)
            if has_moved and len(self._world.children(camera)):
                self._world.update_transforms()  # or what it holds would trail by a frame

    def current_view(self) -> View:
        world = self._world
        sources, needs_refresh = self._sources()
        if sources != self._placed_by:
            if needs_refresh:
                world.refresh()
            else:
                world.update_transforms()
                self.follow(0.0)
            self._placed_by = self._sources()[0]
        return self._eye.view()

    def _sources(self) -> tuple[list[Any], bool]:
        """Return all that the camera's place follows from, and whether only a refresh places it."""
        world, camera = self._world, self._eye.find()
        time = world.resources[Time]
        sources: list[Any] = [time.frame, time.tick, time.fraction]
        entities, on_joint = [camera], False
        for kind in _FOLLOWERS:
            settings: Any = world.get(camera, kind)
            if settings is not None:
                sources.append(settings)
                entities.append(settings.target)
        for entity in entities:
            above = []
            if (attachment := world.get(entity, JointAttachment)) is not None:
                node, on_joint = attachment.node, True
                above.append((world.by_key(node) or 0) if isinstance(node, str) else node)
            for placement in (Transform3D, RelativeTransform3D):
                at: Any = world.get(entity, placement)
                sources.append(
                    at and (at.position.tobytes(), at.rotation.tobytes(), at.scale.tobytes())
                )
            if (link := world.get(entity, ChildOf)) is not None:
                above.append(link.parent)
            entities += [other for other in above if other not in entities]
        if world.has_custom_derived:
            return [*sources, world.total_writes()], True
        return sources + entities, on_joint


def current_view(world: World) -> View:
    """Return what the main camera sees now, though it or what it follows has only just moved.

    Nothing else is brought up to date. Only a camera that rides on a model's joint needs all of
    `World.refresh`, and gets that once for each frame or move. A game with a `derived` system of
    its own, which may move the camera, gets it after any write to a component.
    """
    return world.resources[_Cameras].current_view()


def plugin(app: World | HasWorld) -> None:
    """Give a world a main camera, and run its controller. An `App` does this."""
    world_of(app).add_plugin(_install, name="tecs.cameras.plugin")


def _install(world: World) -> None:
    input_folder.plugin(world)
    eye = world.resources.get(Eye) or world.resources.add(Eye(world))
    cameras = world.resources.add(_Cameras(world, eye, world.resources[Input]))
    world.observe(SnapshotLoaded, lambda event: cameras.follower.reset())
    add = partial(world.add_system, wakers=[cameras.controlled])
    add(cameras.look, phase=Phase.PRE_UPDATE, name="tecs.look", late=True, real_time=True)
    add(cameras.look_in_step, phase=Phase.FIXED_UPDATE, name="tecs.look.fixed")
    add(cameras.look_after_steps, phase=Phase.UPDATE, name="tecs.look.frame")
    add(cameras.steer, phase=Phase.UPDATE, name="tecs.orbit", late=True, real_time=True)
    add(
        cameras.follow,
        phase=Phase.POST_UPDATE,
        name="tecs.follow",
        after="tecs.interpolation",
        derived=True,
        real_time=True,
    )
