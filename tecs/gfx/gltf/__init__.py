"""The glTF 2.0 decoder. Programs reach it through `tecs.gfx.models.load`."""

from ._scene import read_gltf

__all__ = ["read_gltf"]
