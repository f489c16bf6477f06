"""Stand-ins for the modules of kernels, so that a world without light never imports them."""

from typing import TYPE_CHECKING

from tecs.support import lazy_module

if TYPE_CHECKING:
    from . import _cache_kernels as cache_kernels
    from . import _cell_kernels as cell_kernels
    from . import _flood_kernels as flood_kernels
else:
    cache_kernels = lazy_module(f"{__package__}._cache_kernels")
    cell_kernels = lazy_module(f"{__package__}._cell_kernels")
    flood_kernels = lazy_module(f"{__package__}._flood_kernels")

__all__ = ["cache_kernels", "cell_kernels", "flood_kernels"]
