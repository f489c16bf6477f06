"""Which of Voxolith's components and values cross the network, and how."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from tecs import ChildOf, Query, World, net
from tecs.gfx import HealthBar, Label3D, ModelNode
from tecs.support import log

from ..animation import VoxelAnimation
from ..blocks import Block
from ..components import VoxelInstance
from ..model import Entity, EntityModel, Flipbook
from ..navigation.agents import NavAgent
from ..physics import Collider, CollisionLayers, Debris, Sensor
from ..physics.characters import Character, Player
from ..rules import BlockEntity, FallingBlock
from ..world import BrickWorld

COMPONENTS = (
    *(VoxelInstance, VoxelAnimation, BlockEntity, FallingBlock, Debris),
    *(Character, Player, NavAgent, Collider, CollisionLayers, Sensor),
)
SHARED = (Entity, EntityModel, Flipbook)
# A client shows other characters and never moves them, so most of what changes in each step stays.
PRECISION: net.Precision = {
    Character: {
        "velocity": 1 / 8,
        **dict.fromkeys(("walk", "jump", "ground_velocity", "takeoff_velocity")),
    },
    FallingBlock: dict.fromkeys(("speed", "fallen")),
    Debris: {"rested": None},
}


def replicate_engine_entities(world: World) -> list[Query]:
    """Mark what the engine spawns by itself, until the queries' callbacks are stopped."""
    return [
        world.new_query(
            kind,
            exclude=[net.Replicated],
            on_added=lambda entities: world.batch_set(entities, net.Replicated),
        )
        for kind in (BlockEntity, FallingBlock, Debris)
    ]


def watch_for_unsent_children(world: World) -> Query:
    """Warn once of a child that is made to be seen, where nobody but a client could see it."""

    def check(children: NDArray[np.int64]) -> None:
        for child in children.tolist():
            parents = world.targets(child, ChildOf)
            is_shown = any(world.has(parent, net.Replicated) for parent in parents)
            if is_shown and not world.has(child, net.Replicated) and not warned:
                warned.append(child)
                log.warning(
                    "Entity %d is a child of a Replicated one, but no client will see it: "
                    "give it net.Replicated too",
                    child,
                )

    def check_later(children: NDArray[np.int64]) -> None:
        if not warned and not world.is_shut_down:  # a player is marked after `on_join` returns
            world.after_frame(partial(check, children.copy()))

    warned: list[int] = []
    return world.new_query(
        ChildOf,
        include_any=[ModelNode, VoxelInstance, Label3D, HealthBar],
        exclude=[net.Replicated],
        on_added=check_later,
    )


def _block_named(name: str, world: World) -> Block:
    if (block := world.resources[BrickWorld].blocks.get(name)) is None:
        raise ValueError(f"there is no block {name!r:.60}")
    return block


net.register_field(Block, to_wire=lambda block, world: block.name, from_wire=_block_named, wire=str)
