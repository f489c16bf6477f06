"""A game's own subclass of `Role` or `RoleMaterial`, kept in a file by its name and fields.

Loading looks among the subclasses that exist, and never imports.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any


def own_fields(value: Any, base: type) -> dict[str, Any]:
    """Return what an instance of a subclass holds beyond the fields of `base`."""
    names = [field.name for field in dataclasses.fields(value)] + list(vars(value))
    inherited = {field.name for field in dataclasses.fields(base)} | {"_digest"}
    return {n: getattr(value, n) for n in names if n not in inherited and hasattr(value, n)}


def as_subclass(plain: Any, name: str, module: str, saved: dict[str, Any]) -> Any:
    """Return a checked value as the named subclass. Raises LookupError, saying why it cannot."""
    named = [kind for kind in _subclasses(type(plain)) if kind.__qualname__ == name]
    named = [kind for kind in named if kind.__module__ == module] or named
    if not named:
        raise LookupError("no such class has been defined")
    kind, values = named[-1], saved | vars(plain)
    if "__dataclass_fields__" in vars(kind):  # a field that the class has lost is dropped
        known = {field.name for field in dataclasses.fields(kind)} | vars(plain).keys()
        values = {name: value for name, value in values.items() if name in known}
    for field in dataclasses.fields(kind):
        if field.name in values:
            continue
        if field.default_factory is not dataclasses.MISSING:
            values[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            values[field.name] = field.default
        else:
            raise LookupError(f"its field {field.name!r} was not saved, and has no default")
    value = object.__new__(kind)
    for name, held in values.items():
        if name.startswith("__"):
            raise ValueError(f"{name!r:.40} is not a field")
        object.__setattr__(value, name, held)
    return value


def _subclasses(base: Any) -> Iterator[Any]:
    for kind in base.__subclasses__():
        yield kind
        yield from _subclasses(kind)
