"""Draws the packed quads of many tiles in a few draws, from lists of what each pass can see."""

from ._parts import ANY_FACE, Part, Style, groups_of, one_group
from ._pool import QuadPool, warm_up

__all__ = ["ANY_FACE", "Part", "QuadPool", "Style", "groups_of", "one_group", "warm_up"]
