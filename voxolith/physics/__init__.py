"""Rigid bodies, destruction and the character controller. See docs/physics.md."""

from typing import Any

from ..aliases import old_name
from . import characters
from ._collider import Collider
from ._components import Blasted, BodyLost, Contact, ContactEnded, Debris, RigidBody
from ._physics import Physics, blast, physics_of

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


def plugin(app: Any) -> None:
    """Add rigid bodies, and then characters, which see the bodies where their step left them."""
    physics = physics_of(app)
    app.add_plugin(characters.plugin)
    app.world.resources[characters.CharacterHooks].limits.append(physics._limit_characters)


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
