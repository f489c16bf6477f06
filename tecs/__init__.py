"""An entity component system at NumPy speed, and an engine that draws it with Panda3D."""

from typing import TYPE_CHECKING, Any

from ._errors import AssetError, GraphicsError
from .ecs import (
    Archetype,
    Disabled,
    DVec3,
    Name,
    Numeric,
    Phase,
    Quat,
    Query,
    Transform3D,
    Vec2,
    Vec3,
    Vec4,
    World,
    component,
)

if TYPE_CHECKING:
    from .app import App

__all__ = [
    "App",
    "Archetype",
    "AssetError",
    "DVec3",
    "Disabled",
    "GraphicsError",
    "Name",
    "Numeric",
    "Phase",
    "Quat",
    "Query",
    "Transform3D",
    "Vec2",
    "Vec3",
    "Vec4",
    "World",
    "component",
]


def __getattr__(name: str) -> Any:
    if name == "App":  # on demand, so that the ECS alone stays quick to import
        from .app import App

        return App
    raise AttributeError(f"module 'tecs' has no attribute {name!r}")
