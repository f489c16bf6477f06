"""Draws the far terrain that `voxolith.horizon` makes."""

from ._layer import HorizonLayer
from ._near_ball import NearBall

__all__ = ["HorizonLayer", "NearBall"]
