"""Every old spelling in `voxolith` that a release offered, and what it now stands for."""

from collections.abc import Callable
from typing import Any

from tecs import Phase, World
from tecs.support import alias_modules, aliased_name

MODULES = {"voxolith.physics.character": "voxolith.physics.characters"}
NAMES = {
    "voxolith.scene.editing.Stage": "voxolith.scene.editing:LiveScene",
    "voxolith.streaming.GameLoaded": "voxolith.saving:GameLoaded",
    "voxolith.streaming.GameSaving": "voxolith.saving:GameSaving",
    "voxolith.streaming.load_game": "voxolith.saving:load_game",
    "voxolith.streaming.save_game": "voxolith.saving:save_game",
}

alias_modules(MODULES)


def old_name(module: str, name: str) -> Any:
    """Serve the `__getattr__` of a module that once had more names."""
    return aliased_name(MODULES | NAMES, module, name)


def follow_voxels_attribute(app: Any, world: World, kind: type) -> None:
    """Serve an app that keeps its voxels in an attribute of its own, and not as a resource."""
    if isinstance(getattr(app, "voxels", None), kind):
        follow_voxels(world, lambda: app.voxels, kind)


def follow_voxels(world: World, source: Callable[[], object], kind: type) -> None:
    """Keep the resource `kind` at whatever a function returns."""

    def follow(dt: float) -> None:
        world.resources.add(source(), kind)

    follow(0.0)
    world.add_system(follow, phase=Phase.FIRST)
    world.add_system(follow, phase=Phase.POST_UPDATE, before="tecs.hierarchy", derived=True)
