"""A `Block` goes into a snapshot by name, and comes back as the loading world's."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tecs import register_codec
from tecs.ecs import loading_world

from ..blocks import Block
from ..world import BrickWorld, Palette

_palette: ContextVar[Palette | None] = ContextVar("palette", default=None)


@contextmanager
def blocks_from(palette: Palette) -> Iterator[None]:
    """Have snapshots look blocks up in the palette that their world is about to get."""
    token = _palette.set(palette)
    try:
        yield
    finally:
        _palette.reset(token)


def _load(saved: dict[str, Any]) -> Block:
    name, world = str(saved["name"]), loading_world()
    voxels = None if world is None else world.resources.get(BrickWorld)
    palette = _palette.get()
    if palette is None:
        if voxels is None:
            raise ValueError(f"it holds the block {name!r}, and this world has no voxels")
        palette = voxels.palette
    try:
        return palette.blocks[name]
    except KeyError as error:
        raise ValueError(error.args[0]) from None


register_codec(
    Block, serialize=lambda block: {"name": block.name}, deserialize=_load, name="voxolith.Block"
)
