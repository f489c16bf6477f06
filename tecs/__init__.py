"""An entity component system at NumPy speed, and an engine that draws it with Panda3D."""

from typing import TYPE_CHECKING, Any

from . import aliases  # noqa: F401 (it lets modules be imported by their old names)
from .ecs import (
    TTL,
    Archetype,
    ChildOf,
    ComponentField,
    Despawned,
    Disabled,
    DVec3,
    EntityKey,
    EntityRef,
    Ephemeral,
    FlatQuery,
    Interpolated,
    Located,
    Name,
    Numeric,
    PerRow,
    Phase,
    Quat,
    Query,
    RelativeTransform3D,
    RowChanges,
    RowTracker,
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
    component_fields,
    component_types,
    register_codec,
    relationship,
    world_of,
)
from .support import AssetError, GraphicsError, user_folder

if TYPE_CHECKING:
    from .app import App

__all__ = [
    "TTL",
    "App",
    "Archetype",
    "AssetError",
    "ChildOf",
    "ComponentField",
    "DVec3",
    "Despawned",
    "Disabled",
    "EntityKey",
    "EntityRef",
    "Ephemeral",
    "FlatQuery",
    "GraphicsError",
    "Interpolated",
    "Located",
    "Name",
    "Numeric",
    "PerRow",
    "Phase",
    "Quat",
    "Query",
    "RelativeTransform3D",
    "RowChanges",
    "RowTracker",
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
    "component_fields",
    "component_types",
    "register_codec",
    "relationship",
    "user_folder",
    "world_of",
]


def __getattr__(name: str) -> Any:
    if name == "App":  # on demand, so that the ECS alone stays quick to import
        from .app import App

        return App
    raise AttributeError(f"module 'tecs' has no attribute {name!r}")
