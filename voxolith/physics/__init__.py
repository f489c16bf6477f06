"""Rigid bodies, destruction and the character controller. See docs/physics.md."""

from typing import Any

from ..aliases import old_name
from . import characters as characters
from ._collider import Collider
from ._components import (
    Blasted,
    BodyLost,
    CollisionLayers,
    Contact,
    ContactEnded,
    Debris,
    RigidBody,
    Sensor,
    SensorEntered,
    SensorExited,
)
from ._physics import Physics, blast
from ._plugin import plugin
from .spatial import Hits, Overlaps

__all__ = [
    "Blasted",
    "BodyLost",
    "Collider",
    "CollisionLayers",
    "Contact",
    "ContactEnded",
    "Debris",
    "Hits",
    "Overlaps",
    "Physics",
    "RigidBody",
    "Sensor",
    "SensorEntered",
    "SensorExited",
    "blast",
    "plugin",
]


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
