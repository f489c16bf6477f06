"""Runs models, attachments and bindings in the order that leaves all of them right in one frame."""

from functools import partial

from ...ecs import HasWorld, Phase, SnapshotLoaded, World, world_of
from ._attachments import Attachments, JointAttachment
from ._binding import SkinBinding
from ._binding_system import Bindings
from ._node_system import NodeSystem
from ._warm_up import warm_up

_PLACERS = ("tecs.hierarchy", "tecs.interpolation")
_MAX_ROUNDS = 16  # the longest chain of attached models that settles within a frame


def plugin(world: World | HasWorld) -> None:
    """Make `ModelNode`, `JointAttachment` and `SkinBinding` work in a world. An `App` does this.

    It adds the derived `POST_UPDATE` system "tecs.models". A second call does nothing.
    """
    world_of(world).add_plugin(_install, name="tecs.gfx.plugin")


def _install(world: World) -> None:
    nodes = NodeSystem(world)
    attachments, bindings = Attachments(world, nodes), Bindings(world, nodes)
    world.exclude_from_hierarchy(JointAttachment)  # its offset is from its joint, not its parent

    followers = world.new_query(include_any=(JointAttachment, SkinBinding), include_disabled=True)
    nodes.wakers.append(followers.archetypes)

    def pose_and_attach(dt: float) -> bool:
        nodes.sync()
        nodes.pose(dt)
        backwards = nodes.backwards
        for _ in range(_MAX_ROUNDS):
            if not attachments.follow():
                break
            world.update_transforms()
            nodes.sync()
            nodes.pose(0.0)
        return backwards

    def pose_and_bind(dt: float) -> bool:
        backwards = pose_and_attach(dt)
        for _ in range(_MAX_ROUNDS):  # an observer of a dropped binding may set things right
            if not bindings.review():
                break
            pose_and_attach(0.0)
        bindings.follow()
        return backwards

    def run(dt: float) -> None:
        backwards = pose_and_bind(dt)
        if nodes.emit_events():
            pose_and_bind(0.0)  # what the observers started shows in this frame
        if backwards and dt:
            raise ValueError("The instance of a ModelNode has a negative speed")

    def forget(event: SnapshotLoaded) -> None:
        nodes.forget()
        bindings.forget()

    world.observe(SnapshotLoaded, forget)
    add = partial(world.add_system, derived=True, wakers=nodes.wakers)
    add(run, phase=Phase.POST_UPDATE, name="tecs.models", after=_PLACERS)
    # Parts take entity ids, which must not depend on where the frames fall.
    add(lambda dt: nodes.sync(), phase=Phase.FIXED_UPDATE, name="tecs.models.fixed")
    world.add_warm_up(warm_up)
