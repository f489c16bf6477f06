"""Automatic instancing: everything that shares a shape and a material is one draw.

Each copy has a row in one table on the GPU. Kernels fill the rows that changed, cull the copies
for the camera and each shadow cascade, choose their levels of detail, and sort the survivors into
one list for each draw.
"""

from ._layer import Instancer as Instancer
from ._layout import COPY_DEFINES as COPY_DEFINES
from ._shape import Level as Level
from ._shape import Part as Part
from ._shape import Placed as Placed
from ._shape import Shape as Shape
from ._shape import Source as Source
