"""Blocks: named kinds of cells with states and shapes, and their tables for kernels.

The names are listed in `__init__.pyi`, and each is imported when it is first used, so that a game
without blocks loads none of this.
"""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["Block", "Blocks"]
