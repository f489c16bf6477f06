"""The entity component system. It needs no graphics."""

from ._archetype import Archetype
from ._builtin import (
    TTL,
    ChildOf,
    Disabled,
    EntityKey,
    Interpolated,
    Name,
    RelativeTransform3D,
    Transform3D,
)
from ._codecs import register_codec
from ._component import Scalar, component, relationship
from ._events import Despawned, SnapshotLoaded, Spawned
from ._fields import DVec3, Numeric, Quat, Vec2, Vec3, Vec4
from ._query import Query
from ._rows import PerRow
from ._schedule import Phase, Time
from ._world import World

__all__ = [
    "TTL",
    "Archetype",
    "ChildOf",
    "DVec3",
    "Despawned",
    "Disabled",
    "EntityKey",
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
