"""Draws the packed quads of many chunks in a few draws, from lists of what each pass can see."""

from ._occlusion import Sight
from ._parts import Part, Style, one_group
from ._pool import QuadPool, warm_up, warm_up_occlusion

__all__ = ["Part", "QuadPool", "Sight", "Style", "one_group", "warm_up", "warm_up_occlusion"]
