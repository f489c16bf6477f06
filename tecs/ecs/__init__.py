"""The entity component system. It needs no graphics."""

from ._additions import Additions as Additions
from ._archetype import Archetype
from ._batch import Located
from ._builtin import (
    TTL,
    ChildOf,
    Disabled,
    EntityKey,
    Ephemeral,
    Interpolated,
    Name,
    RelativeTransform3D,
    Transform3D,
)
from ._builtin import DrawnTransform3D as DrawnTransform3D
from ._builtin import LastStep as LastStep
from ._builtin import drawn_type as drawn_type
from ._clock import Time
from ._codecs import register_codec
from ._component import ComponentInfo as ComponentInfo
from ._component import Scalar, component, relationship
from ._component import Storage as Storage
from ._component import info_of as info_of
from ._events import Despawned, SnapshotLoaded, Spawned
from ._field_access import POSITION as POSITION
from ._field_access import ROTATION as ROTATION
from ._field_access import FieldAccess as FieldAccess
from ._fields import ENTITY_REF as ENTITY_REF
from ._fields import DVec3, EntityRef, Numeric, Quat, Vec2, Vec3, Vec4
from ._fields import Field as Field
from ._fields import Refers as Refers
from ._fields import numeric_of as numeric_of
from ._flat_columns import Arrays as Arrays
from ._flat_columns import FlatColumns as FlatColumns
from ._flat_query import FlatQuery
from ._load_effects import loading_world as loading_world
from ._load_effects import on_snapshot_accepted as on_snapshot_accepted
from ._query import Query
from ._reflection import ComponentField, component_fields, component_types
from ._row_tracker import RowChanges, RowTracker
from ._row_tracker import differing_rows as differing_rows
from ._row_tracker import identities as identities
from ._rows import PerRow
from ._schedule import Phase
from ._world import HasWorld as HasWorld
from ._world import World, world_of

__all__ = [
    "TTL",
    "Archetype",
    "ChildOf",
    "ComponentField",
    "DVec3",
    "Despawned",
    "Disabled",
    "EntityKey",
    "EntityRef",
    "Ephemeral",
    "FlatQuery",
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
    "world_of",
]
