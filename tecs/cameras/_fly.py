"""A camera that goes where it is steered, through anything."""

from ..ecs import Transform3D, World, component
from ..gfx import Camera3D
from ..input import Input
from ..support import quaternion
from ._look import turn

_SPEED_STEP = 1.2  # the factor for each notch of the wheel


@component(requires=[Camera3D], plugin="tecs.cameras.plugin")
class FlyController:
    """W, A, S, D fly, E and Q rise and sink, shift hurries, and the wheel changes `speed`.

    The mouse looks while its right button is held, or while the pointer is captured.
    """

    speed: float = 12.0  # units a second
    sprint_factor: float = 4.0
    turn_speed: float = 0.003  # radians a pixel
    stick_speed: float = 3.0  # radians a second


def fly(world: World, camera: int, settings: FlyController, input: Input, dt: float) -> None:
    looking = input.pointer_captured or input.down("mouse3")
    turn_speed = settings.turn_speed if looking else 0.0
    turn(world, camera, input, turn_speed, settings.stick_speed * dt)
    if input.wheel and (changed := world.get_mut(camera, FlyController)):
        changed.speed = min(max(settings.speed * _SPEED_STEP**input.wheel, 1e-3), 1e6)
    right, ahead = input.vector("move_left", "move_right", "move_back", "move_forward")
    up = input.axis("move_down", "move_up")
    if (right or ahead or up) and (at := world.get_mut(camera, Transform3D)):
        way = quaternion.to_matrix(at.rotation) @ (right, 0, -ahead) + (0, up, 0)
        hurry = settings.sprint_factor if input.down("sprint") else 1.0
        at.position += way * (settings.speed * hurry * dt)
