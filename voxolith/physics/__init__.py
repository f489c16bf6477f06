"""Rigid bodies, destruction and the character controller. See docs/physics.md."""

from typing import Any

from ..aliases import old_name
from . import characters as characters
from ._collider import Collider
from ._components import Blasted, BodyLost, Contact, ContactEnded, Debris, RigidBody
from ._physics import Physics, blast
from ._plugin import plugin

__all__ = [
    "Blasted",
    "BodyLost",
    "Collider",
    "Contact",
    "ContactEnded",
    "Debris",
    "Physics",
    "RigidBody",
    "blast",
    "plugin",
]


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
