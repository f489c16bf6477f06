"""The means of keeping an old spelling alive. Each package lists its own in `aliases.py`."""

import importlib
import operator
import pkgutil
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Alias(Generic[T]):
    """An attribute that reads and writes another, which may be dotted: `Alias("part.size")`."""

    def __init__(self, target: str) -> None:
        self._read = operator.attrgetter(target)
        self._holder, _, self._name = target.rpartition(".")

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        found: Any = self if instance is None else self._read(instance)
        return found

    def __set__(self, instance: Any, value: T) -> None:
        holder = operator.attrgetter(self._holder)(instance) if self._holder else instance
        setattr(holder, self._name, value)


def aliased_name(table: Mapping[str, str], module: str, name: str) -> Any:
    """Serve a module's `__getattr__` from a table of full old names and their new ones."""
    target = table.get(f"{module}.{name}")
    if target is None:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return pkgutil.resolve_name(target)


class _MovedModules:
    """An importer that fills a module of an old name with what the new one exports."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = table

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self._table else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python."""

    def exec_module(self, module: ModuleType) -> None:
        new = importlib.import_module(self._table[module.__name__])
        for name in ("__all__", *new.__all__):
            setattr(module, name, getattr(new, name))


def alias_modules(table: Mapping[str, str]) -> None:
    """Let each old module name in the table be imported."""
    sys.meta_path.append(_MovedModules(table))


class Assignable(Generic[T]):
    """A computed attribute whose name a released program may have used for a value of its own.

    Such a value then hides this one from that program. The engine never reads it back.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        found: Any = self if instance is None else self._compute(instance)
        return found
