"""Draws the packed quads of many chunks in a few draws, from lists of what each pass can see."""

from ._parts import Part as Part
from ._parts import Style as Style
from ._parts import one_group as one_group
from ._pool import QuadPool as QuadPool
from ._pool import warm_up as warm_up
