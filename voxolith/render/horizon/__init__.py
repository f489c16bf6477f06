"""Draws the far terrain that `voxolith.horizon` makes."""

from ._layer import HorizonLayer as HorizonLayer
from ._near_ball import NearBall as NearBall
from ._quad_buffers import warm_up as warm_up
