"""Which of Voxolith's components and values cross the network, and how."""

from tecs import Query, World, net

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


def _block_named(name: str, world: World) -> Block:
    if (block := world.resources[BrickWorld].blocks.get(name)) is None:
        raise ValueError(f"there is no block {name!r:.60}")
    return block


net.register_field(Block, to_wire=lambda block, world: block.name, from_wire=_block_named, wire=str)
