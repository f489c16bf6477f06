"""Runs models, attachments and bindings in the order that leaves all of them right in one frame."""

from ...ecs import Phase, SnapshotLoaded, World
from ._attachments import Attachments, JointAttachment
from ._binding_system import Bindings
from ._node_system import NodeSystem

_PLACERS = ("tecs.hierarchy", "tecs.interpolation")
_MAX_ROUNDS = 16  # the longest chain of attached models that settles within a frame


def plugin(world: World) -> None:
    """Make `ModelNode`, `JointAttachment` and `SkinBinding` work in a world. An `App` does this.

    It adds the derived `POST_UPDATE` system "tecs.models". A second call does nothing.
    """
    world.add_plugin(_install)


def _install(world: World) -> None:
    nodes = NodeSystem(world)
    attachments, bindings = Attachments(world, nodes), Bindings(world, nodes)
    placers = [system.run for name in _PLACERS for system in world._schedule.find(name)]
    world._transforms.leave_alone(JointAttachment)  # its offset is from its joint, not its parent

    def settle(dt: float) -> bool:
        nodes.sync()
        nodes.pose(dt)
        backwards = nodes.backwards
        for _ in range(_MAX_ROUNDS):
            if not attachments.follow():
                break
            for place in placers:
                place(0.0)
            nodes.sync()
            nodes.pose(0.0)
        return backwards

    def run(dt: float) -> None:
        backwards = settle(dt)
        for _ in range(_MAX_ROUNDS):  # an observer of a dropped binding may set things right
            if not bindings.review():
                break
            settle(0.0)
        bindings.follow()
        if backwards and dt:
            raise ValueError("The instance of a ModelNode has a negative speed")

    def forget(event: SnapshotLoaded) -> None:
        nodes.forget()
        bindings.forget()

    world.observe(SnapshotLoaded, forget)
    world.add_system(run, phase=Phase.POST_UPDATE, name="tecs.models", after=_PLACERS, derived=True)
