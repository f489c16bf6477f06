"""An entity component system at NumPy speed, and an engine that draws it with Panda3D."""

from typing import TYPE_CHECKING, Any

from . import aliases  # noqa: F401 (it lets modules be imported by their old names)
from .ecs import (
    TTL,
    Archetype,
    ChildOf,
    Despawned,
    Disabled,
    DVec3,
    EntityKey,
    Interpolated,
    Name,
    Numeric,
    PerRow,
    Phase,
    Quat,
    Query,
    RelativeTransform3D,
    Scalar,
    SnapshotLoaded,
    Spawned,
    Time,
    Transform3D,
    Vec2,
    Vec3,
    Vec4,
    World,
    component,
    register_codec,
    relationship,
)
from .support import AssetError, GraphicsError

if TYPE_CHECKING:
    from .app import App

__all__ = [
    "TTL",
    "App",
    "Archetype",
    "AssetError",
    "ChildOf",
    "DVec3",
    "Despawned",
    "Disabled",
    "EntityKey",
    "GraphicsError",
    "Interpolated",
    "Name",
    "Numeric",
    "PerRow",
    "Phase",
    "Quat",
    "Query",
    "RelativeTransform3D",
    "Scalar",
    "SnapshotLoaded",
    "Spawned",
    "Time",
    "Transform3D",
    "Vec2",
    "Vec3",
    "Vec4",
    "World",
    "component",
    "register_codec",
    "relationship",
]


def __getattr__(name: str) -> Any:
    if name == "App":  # on demand, so that the ECS alone stays quick to import
        from .app import App

        return App
    raise AttributeError(f"module 'tecs' has no attribute {name!r}")
