"""Draws the brick world and voxel instances through tecs's sync system. It loads Panda3D."""

from collections.abc import Callable

import numpy as np

import tecs
from tecs.support import compile_in_background

from ..animation import plugin as animation_plugin
from ..meshing import mesh_voxels
from ..world import CHUNK, BrickWorld
from ._chunks import Chunks
from ._instances import instance_source

__all__ = ["Chunks", "install"]


def _rehearse() -> None:
    mesh_voxels(np.ones((1, 1, 1), np.uint16))
    BrickWorld()._gather_chunks([(0, 0, 0)], np.empty((1, *[CHUNK + 2] * 3), np.uint16))


def install(app: tecs.App, voxels: Callable[[], BrickWorld]) -> Chunks:
    """Draw voxel instances, and whichever world `voxels` returns each frame."""
    animation_plugin(app.world)
    compile_in_background(_rehearse)
    renderer = app.renderer
    renderer.instancing.add_source(instance_source(renderer.stage.uploads))
    chunks = Chunks(renderer.stage, voxels)
    renderer.layers.append(chunks)
    return chunks
