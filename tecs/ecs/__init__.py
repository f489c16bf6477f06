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
from ._builtin import DrawnTransform3D as DrawnTransform3D
from ._builtin import Ephemeral as Ephemeral
from ._builtin import LastStep as LastStep
from ._builtin import drawn_type as drawn_type
from ._codecs import register_codec
from ._component import INFOS as INFOS
from ._component import ComponentInfo as ComponentInfo
from ._component import Scalar, component, relationship
from ._component import Storage as Storage
from ._component import info_of as info_of
from ._entities import INDEX_MASK as INDEX_MASK
from ._entities import STAGED as STAGED
from ._events import Despawned, SnapshotLoaded, Spawned
from ._fields import DVec3, Numeric, Quat, Vec2, Vec3, Vec4
from ._fields import Field as Field
from ._fields import numeric_of as numeric_of
from ._numeric import REQUIRED as REQUIRED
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
