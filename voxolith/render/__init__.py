"""Draws the brick world and voxel instances through tecs's sync system. It loads Panda3D."""

from collections.abc import Callable

import tecs

from ..animation import plugin as animation_plugin
from ..world import BrickWorld
from ._chunks import Chunks
from ._instances import instance_source

__all__ = ["Chunks", "install"]


def install(app: tecs.App, voxels: Callable[[], BrickWorld]) -> Chunks:
    """Draw voxel instances, and whichever world `voxels` returns each frame."""
    animation_plugin(app.world)
    renderer = app.renderer
    renderer.copies.add_source(instance_source(renderer.stage.uploads))
    chunks = Chunks(renderer.stage, voxels)
    renderer.layers.append(chunks)
    return chunks
