"""What components there are, and what fields they have, for editors, files and the network."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from ._component import INFOS, ComponentInfo, info_of
from ._numeric import REQUIRED


class ComponentField(NamedTuple):
    """One field. `dtype` and `shape` are those of its array; an object's field has no dtype."""

    name: str
    annotation: Any
    has_default: bool
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...]


def component_types() -> dict[str, type]:
    """Return every component class by its name. Of two with one name, it has the newer."""
    return {info.name: info.cls for info in INFOS.values()}


def component_fields(component: type) -> tuple[ComponentField, ...]:
    """Return a component's fields in order. Raises TypeError for a class that is no component."""
    info = info_of(component)
    arrays = {field.name: (np.dtype(field.dtype), field.shape) for field in info.fields}
    required = _required(info)
    return tuple(
        ComponentField(name, annotation, name not in required, *arrays.get(name, (None, ())))
        for name, annotation in info.cls.__field_types__.items()
    )


def _required(info: ComponentInfo) -> set[str]:
    if info.fields:
        return {name for name, value in info.cls.__field_defaults__.items() if value is REQUIRED}
    return {
        field.name
        for field in dataclasses.fields(info.cls)
        if field.default is field.default_factory is dataclasses.MISSING
    }
