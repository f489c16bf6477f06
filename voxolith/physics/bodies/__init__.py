"""Rigid bodies, simulated by Bullet."""

from ._system import RigidBodies as RigidBodies
from ._system import warm_up_sites as warm_up_sites
