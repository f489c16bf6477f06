"""Makes an `Input` follow a world's frames and fixed steps."""

from ..ecs import HasWorld, Phase, Time, World, world_of
from ._input import Input


def plugin(app: World | HasWorld) -> None:
    """Give a world an `Input` resource. Call it before a game adds systems, as an `App` does."""
    world_of(app).add_plugin(_install, name="tecs.input.plugin")


def _install(world: World) -> None:
    input = world.resources.get(Input) or world.resources.add(Input())
    time = world.resources[Time]

    def enter_frame(dt: float) -> None:
        input._enter_frame(paused=not time.scale)

    def enter_step(dt: float) -> None:
        input._enter_step()

    def leave_steps(dt: float) -> None:
        input._leave_steps()

    world.add_system(enter_frame, phase=Phase.FIRST, name="tecs.input")
    world.add_system(enter_step, phase=Phase.FIXED_UPDATE, name="tecs.input.fixed")
    world.add_system(leave_steps, phase=Phase.UPDATE, name="tecs.input.frame")
