"""The entity component system. It needs no graphics."""

from ._archetype import Archetype
from ._builtin import Disabled, Name, Transform3D
from ._component import component
from ._fields import DVec3, Numeric, Quat, Vec2, Vec3, Vec4
from ._query import Query
from ._schedule import Phase
from ._world import World

__all__ = [
    "Archetype",
    "DVec3",
    "Disabled",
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
