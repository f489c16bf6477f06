"""Turns a following camera by the stick, a fixed step at a time.

A player walks where the camera looks, so the heading that a step sees must not depend on the frame
rate. The time left after a frame's last step is shown as a preview, which the next frame undoes.
"""

from typing import Any, NamedTuple

from ..ecs import Time, Transform3D, World
from ..input import Input
from ._look import stick_of, turn

_ROUNDING = 1e-6  # seconds


class _Preview(NamedTuple):
    camera: int
    stick: tuple[float, float]
    before: Any
    shown: bytes


class StickTurning:
    def __init__(self, world: World, input: Input) -> None:
        self._world, self._input, self._time = world, input, world.resources[Time]
        self._owed = 0.0  # real seconds that have passed, and that no step has turned for
        self._preview: _Preview | None = None

    def begin_frame(self, camera: int, real_dt: float) -> None:
        preview, self._preview = self._preview, None
        at = self._world.get(camera, Transform3D) if preview else None
        unchanged = preview and preview[:2] == (camera, stick_of(self._input))
        if unchanged and preview and at and at.rotation.tobytes() == preview.shown:
            self._world.set(camera, Transform3D(at.position, preview.before, at.scale))
            self._owed += real_dt
            return
        self._owed = real_dt  # what was shown stays, or a change of tilt would jolt the view

    def step(self, camera: int, speed: float) -> None:
        seconds = self._step_seconds()
        if self._owed < seconds - _ROUNDING:
            seconds = max(self._owed, 0.0)
        self._owed -= seconds
        turn(self._world, camera, self._input, 0.0, speed * seconds)

    def end_steps(self, camera: int, speed: float) -> None:
        if self._owed < _ROUNDING or not any(stick := stick_of(self._input)):
            return
        before = self._world.get(camera, Transform3D)
        turn(self._world, camera, self._input, 0.0, speed * self._owed)
        after = self._world.get(camera, Transform3D)
        if before and after and self._time.scale and self._owed < self._step_seconds():
            self._preview = _Preview(camera, stick, before.rotation, after.rotation.tobytes())

    def _step_seconds(self) -> float:
        return self._time.fixed_step / (self._time.scale or 1.0)
