"""Every old spelling in `tecs` that a release offered, and what it now stands for."""

from typing import Any

from .support import Alias, alias_modules, aliased_name

MODULES = {"tecs.gfx.gltf": "tecs.gfx.models.gltf"}
SHADER_FILES = {"copies.glsl": "instancing.glsl", "develop.glsl": "tonemap.glsl"}
SHADER_MACROS = {"u_develop": "u_tonemap", "u_veil": "u_transparent"}

alias_modules(MODULES)


def old_name(module: str, name: str) -> Any:
    """Serve the `__getattr__` of a module that once had more names."""
    return aliased_name(MODULES, module, name)


class StageAliases:
    def dress(self: Any, node: Any, program: Any, *, blended: bool = False) -> None:
        """The same as `assign_program`."""
        self.assign_program(node, program, blended=blended)

    def add_to_veil(self: Any, node: Any) -> None:
        """The same as `add_to_transparent_depth`."""
        self.add_to_transparent_depth(node)


class LayerAliases:
    # The old name holds the value, since a subclass may set it in its class body.
    veils = False
    transparent_depth: Alias[bool] = Alias("veils")


class RendererAliases:
    copies: Alias[Any] = Alias("instancing")
