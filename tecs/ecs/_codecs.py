"""Which classes a snapshot may hold, and how their values turn into plain data and back.

A file names a class, and loading looks that name up among the registered ones. It never imports.
"""

import dataclasses
import enum
import typing
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..support import is_engine_module
from ._component import INFOS, ComponentInfo

if typing.TYPE_CHECKING:
    from ._field_mapping import FieldMapping

T = TypeVar("T")


class Unknown(ValueError):
    """A snapshot names a class, or a member of an enum, that the game does not have."""


@dataclasses.dataclass(eq=False)
class Codec:
    cls: Any
    name: str
    serialize: Callable[[Any], Any] | None = None
    deserialize: Callable[[Any], Any] | None = None
    migrate: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    resource: bool = False


CODECS: dict[type, Codec] = {}


def register_codec(
    cls: type[T],
    *,
    serialize: Callable[[T], Any] | None = None,
    deserialize: Callable[[Any], T] | None = None,
    name: str | None = None,
    resource: bool = False,
) -> None:
    """Let snapshots hold values of exactly this class: a component, an asset or a resource.

    `serialize` returns anything that snapshots hold, and runs once for an object however many
    entities share it. `deserialize` gets that back, and may raise AssetError. Dataclasses and
    enums need neither. With `resource`, a world's resource of this class is saved too.
    """
    if not isinstance(cls, type):
        raise TypeError(f"register_codec takes a class, not {cls!r}")
    if (serialize is None) != (deserialize is None):
        raise ValueError(f"{cls.__name__} needs both serialize and deserialize, or neither")
    info = INFOS.get(cls)
    if info is None:
        if serialize is None and not _is_plain(cls):
            raise TypeError(f"{cls.__name__} is no dataclass or enum, so it needs serialize")
        CODECS.pop(cls, None)  # the newest comes last
        CODECS[cls] = Codec(cls, name or cls.__qualname__, serialize, deserialize, None, resource)
        return
    if info.transient:
        raise ValueError(f"{cls.__name__} is transient, so it cannot have a serialize codec")
    if info.indexed and serialize:
        raise ValueError(f"{cls.__name__} is a key or a relationship, and is saved by its fields")
    if name not in (None, info.name):
        raise ValueError(f"{cls.__name__} is a component, which has its name from @component")
    if serialize:
        info.serialize, info.deserialize = serialize, deserialize
    if resource:
        CODECS[cls] = Codec(cls, info.name, resource=True)


def _is_plain(cls: Any) -> bool:
    return isinstance(cls, type) and (dataclasses.is_dataclass(cls) or issubclass(cls, enum.Enum))


def _named_in(annotations: Iterable[Any]) -> Iterable[type]:
    for annotation in annotations:
        if _is_plain(annotation):
            yield annotation
        yield from _named_in(typing.get_args(annotation))


class Registry:
    """Every known class at one moment, with the dataclasses and enums that their fields name."""

    def __init__(self, in_use: Iterable[ComponentInfo]) -> None:
        self._in_use = {info.cls for info in in_use}
        self.by_class: dict[type, Codec] = dict(CODECS)
        for form, info in INFOS.items():
            self.by_class[form] = (
                Codec(info.cls, info.name, info.serialize, info.deserialize, info.migrate)
                if form is info.cls
                else self.by_class[info.cls]
            )
        queue = list(self.by_class)
        for cls in queue:
            for named in _named_in(_field_types(cls)):
                if named not in self.by_class:
                    self.by_class[named] = Codec(named, named.__qualname__)
                    queue.append(named)
        self._by_name: dict[str, list[Codec]] = {}
        for codec in dict.fromkeys(self.by_class.values()):
            self._by_name.setdefault(codec.name, []).append(codec)

    def find(self, name: str, module: str) -> Codec:
        """Of several classes with a name, take the module's, then the world's, then the newest.

        The engine's classes may move between its modules, and never stand in for a game's.
        """
        named = self._by_name.get(name, ())
        found = [
            codec
            for codec in named
            if is_engine_module(codec.cls.__module__) == is_engine_module(module)
        ]
        if not found:
            raise Unknown(f"{name!r:.80} (of module {module!r:.80}) is not registered")
        found = [codec for codec in found if codec.cls.__module__ == module] or found
        found = [codec for codec in found if codec.cls in self._in_use] or found
        if len(modules := {codec.cls.__module__ for codec in found}) > 1:
            raise ValueError(f"{name!r} is registered in {sorted(modules)}: give each its own name")
        return found[-1]


def _field_types(cls: type) -> Iterable[Any]:
    if cls in INFOS:
        return vars(cls).get("__field_types__", {}).values()
    if not dataclasses.is_dataclass(cls):
        return ()
    try:
        return typing.get_type_hints(cls).values()
    except (NameError, AttributeError, TypeError):
        return [field.type for field in dataclasses.fields(cls)]


def fields_of(cls: Any, value: Any) -> dict[str, Any]:
    """Return what is saved of a value that has no `serialize`."""
    info = INFOS.get(cls)
    if info and info.own_init:
        return dict(vars(value))
    if issubclass(cls, enum.Enum):
        return {"value": value.value}
    names = info.field_names if info and info.fields else [f.name for f in dataclasses.fields(cls)]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def from_fields(
    codec: Codec, saved: dict[str, Any], mappings: "Iterable[FieldMapping]" = ()
) -> Any:
    """Rebuild a value. Saved fields are found by name, and a missing one takes its default."""
    cls, info = codec.cls, INFOS.get(codec.cls)
    # A game's class may have gained its codec since the save. Ours check what kernels will index.
    if is_engine_module(cls.__module__) and (codec.deserialize or (info and info.transient)):
        raise ValueError("it is never saved by its fields")
    if issubclass(cls, enum.Enum):
        try:
            return cls(saved["value"])
        except ValueError as error:
            raise Unknown(error) from None
    if info and codec.migrate and set(saved) != set(info.field_names):
        saved = codec.migrate(saved)
    for mapping in mappings:
        saved = mapping.fields(cls, saved)
    if info and info.fields:
        return cls(**{name: saved[name] for name in info.field_names if name in saved})
    if info and info.own_init:
        value = object.__new__(cls)
        vars(value).update(saved)
        return value
    kept = [field for field in dataclasses.fields(cls) if field.name in saved]
    value = cls(**{field.name: saved[field.name] for field in kept if field.init})
    for field in kept:  # whatever __post_init__ made of them
        object.__setattr__(value, field.name, saved[field.name])
    return value
