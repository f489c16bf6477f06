"""Adds the voxels' layer and source to a renderer."""

from collections.abc import Callable

import tecs
from tecs import GraphicsError, World, world_of
from tecs.ecs import HasWorld
from tecs.panda import Renderer
from tecs.support import compile_in_background

from .. import animation, components, horizon, meshing
from ..aliases import follow_voxels
from ..world import BrickWorld
from ._chunks import Chunks
from ._instances import instance_source
from ._liquid_view import LiquidView
from ._paths import PathLayer
from ._shadow_caps import ShadowCaps
from .horizon import HorizonLayer, NearBall
from .horizon import warm_up as warm_up_far_drawing


def plugin(app: World | HasWorld) -> None:
    """Draw voxel instances and the `BrickWorld` resource. A voxolith `App` does this.

    Raises GraphicsError if the app is headless.
    """
    world = world_of(app)
    components.plugin(app)
    if Chunks not in world.resources:
        _add_layers(world, lambda: world.resources[BrickWorld])


def install(app: tecs.App, voxels: Callable[[], BrickWorld]) -> Chunks:
    """Like `plugin`, for whichever world `voxels` returns each frame."""
    if BrickWorld not in app.world.resources:
        app.world.resources.add(BrickWorld())
        follow_voxels(app.world, voxels, BrickWorld)
    return _add_layers(app.world, voxels)


def _warm_up_light() -> None:
    from . import light

    light.warm_up()


def _add_layers(world: World, voxels: Callable[[], BrickWorld]) -> Chunks:
    renderer = world.resources.get(Renderer)
    if renderer is None:
        raise GraphicsError("Drawing voxels needs the renderer of an App that is not headless")
    animation.plugin(world)
    horizon.plugin(world)
    compile_in_background(meshing.warm_up)
    world.add_warm_up(meshing.warm_up)
    world.add_warm_up(lambda: meshing.warm_up_blocks(voxels().palette))
    world.add_warm_up(_warm_up_light)
    world.add_warm_up(horizon.warm_up)
    world.add_warm_up(warm_up_far_drawing)
    chunks = world.resources.add(Chunks(renderer.stage, voxels))
    renderer.instancing.add_source(instance_source(renderer.stage.uploads, chunks.clock))
    far_terrain = HorizonLayer(renderer.stage, chunks, voxels)
    renderer.layers += [NearBall(world, chunks), chunks, far_terrain]
    renderer.layers.append(ShadowCaps(renderer.stage, chunks, voxels))
    renderer.layers.append(LiquidView(renderer, voxels))
    renderer.layers.append(PathLayer(renderer.stage))
    return chunks
