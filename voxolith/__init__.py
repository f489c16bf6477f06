"""Voxolith: a voxel-and-mesh world engine on Panda3D.

The public names are listed in `__init__.pyi`, and each is imported when it is first used. A game
then loads only what it needs, and the pytest plugin, which every pytest run loads, costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
