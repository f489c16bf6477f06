"""Reads and writes the components of entities that a game spawned, which no scene file holds."""

import dataclasses
import enum
from typing import Any

import numpy as np

from tecs import World

from ..scene.editing import component_type, fields_of
from .session import Field


def fields(world: World, entity: int, component: str) -> list[Field]:
    return [Field(*found) for found in fields_of(world, entity, component, None)]


def set_field(world: World, entity: int, component: str, field: str, value: Any) -> None:
    """Change one field and keep the rest. A value that the component refuses changes nothing."""
    kind: Any = component_type(component)
    held = world.get(entity, kind)
    if not isinstance(held, kind):  # a scalar component gives its bare value
        world.set(entity, kind(_like(held, value)))
        return
    changed = {field: _like(getattr(held, field), value)}
    if dataclasses.is_dataclass(kind):
        world.set(entity, dataclasses.replace(held, **changed))
    else:
        setattr(world.get_mut(entity, kind), field, changed[field])


def _like(old: Any, new: Any) -> Any:
    """Turn plain data back into the type that the field had."""
    if isinstance(old, enum.Enum):
        names = type(old).__members__
        if new not in names:
            raise ValueError(f"{new!r} is not one of {', '.join(names)}")
        return names[new]
    if isinstance(old, np.ndarray):
        return np.array(new, old.dtype).reshape(old.shape)
    return type(old)(new) if type(old) in (tuple, set, frozenset) else new
