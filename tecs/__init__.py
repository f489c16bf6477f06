"""An entity component system at NumPy speed, and an engine that draws it with Panda3D."""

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

__all__ = [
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
