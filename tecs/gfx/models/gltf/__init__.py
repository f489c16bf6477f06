"""The glTF 2.0 decoder. Programs reach it through `tecs.gfx.models.load`."""

from ._document import Stamp as Stamp
from ._document import stamp_of as stamp_of
from ._scene import read_gltf

__all__ = ["read_gltf"]
