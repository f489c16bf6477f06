"""Every old spelling in `voxolith` that a release offered, and what it now stands for."""

from typing import Any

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
