"""Draws the packed quads of many chunks in a few draws, from lists of what each pass can see."""

from ._parts import Part, Style, one_group
from ._pool import QuadPool, warm_up

__all__ = ["Part", "QuadPool", "Style", "one_group", "warm_up"]
