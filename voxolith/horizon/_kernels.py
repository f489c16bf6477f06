"""The kernels, which are imported on first use."""

from typing import TYPE_CHECKING

from tecs.support import lazy_module

if TYPE_CHECKING:
    from . import _tile_kernels as tile_kernels
    from . import _tree_kernels as tree_kernels
else:
    tile_kernels = lazy_module(f"{__package__}._tile_kernels")
    tree_kernels = lazy_module(f"{__package__}._tree_kernels")

__all__ = ["tile_kernels", "tree_kernels"]
