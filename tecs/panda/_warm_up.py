"""A frame with no window, which uses every kernel of the sync system."""

import numpy as np
from panda3d import core as p3d

from ..ecs import World
from ..gfx import MeshMorph, Renderable3D, View, shapes
from ._meshes import mesh_source
from ._stage import Stage
from .instancing import Instancer


def warm_up() -> None:
    world, view = World(), View(np.zeros(3), np.eye(3), 1.0, 0.1, 9.0, (1, 1))
    world.spawn(shapes.box(), Renderable3D, MeshMorph([0]))
    stage = Stage(world, p3d.NodePath("stage"))
    copies = Instancer(stage)
    copies.add_source(mesh_source(stage.uploads))
    copies.sync(view, settle=False)
    copies.caster_extent()
    copies.cull(view, np.zeros((3, 3)), [], split=False)
