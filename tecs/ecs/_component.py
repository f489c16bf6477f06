"""`@component`: turns an annotated class into a component and picks its storage."""

import dataclasses
import enum
import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar, dataclass_transform, get_origin, overload

from ._fields import Field, numeric_of
from ._numeric import REQUIRED, NumericForms

C = TypeVar("C")


class Storage(enum.Enum):
    NUMERIC = "numeric"
    OBJECT = "object"
    SCALAR = "scalar"
    TAG = "tag"


@dataclasses.dataclass(eq=False)
class Info:
    """What the ECS knows about one component class."""

    cls: Any
    name: str
    storage: Storage
    field_names: tuple[str, ...]
    fields: tuple[Field, ...]  # empty unless the values lie in typed arrays
    requires: tuple[Any, ...]
    transient: bool
    frozen: bool
    serialize: Callable[[Any], Any] | None
    deserialize: Callable[[Any], Any] | None
    forms: NumericForms | None
    # Turns a component value into what a column's `write` takes, or raises.
    pack: Callable[[Any], Any]


# Every registered class, and each generated form of it.
INFOS: dict[Any, Info] = {}


def info_of(component: Any) -> Info:
    """Return the record of a component class or value. Raises TypeError for anything else."""
    cls = component if isinstance(component, type) else type(component)
    info = INFOS.get(cls)
    if info is None:
        raise TypeError(f"{cls.__qualname__} is not a component: decorate it with @tecs.component")
    return info


def _annotations(cls: type) -> dict[str, Any]:
    """Return field annotations, bases first. One that cannot be resolved yet means an object."""
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
        for name, annotation in inspect.get_annotations(base).items():
            if isinstance(annotation, str):
                try:
                    annotation = eval(annotation, scope)  # source code, never file data
                except NameError:
                    annotation = object
            if ClassVar not in (annotation, get_origin(annotation)):
                found[name] = annotation
    return found


def _default(cls: type, name: str) -> Any:
    value = getattr(cls, name, REQUIRED)
    if not isinstance(value, dataclasses.Field):
        return value
    if value.default_factory is not dataclasses.MISSING:
        return value.default_factory()
    return REQUIRED if value.default is dataclasses.MISSING else value.default


def _register(cls: Any, scalar: bool, frozen: bool, eq: bool, **options: Any) -> None:
    annotations = _annotations(cls)
    names = tuple(annotations)
    numerics = {name: numeric_of(annotation) for name, annotation in annotations.items()}
    fields = tuple(Field(cls.__name__, n, numeric) for n, numeric in numerics.items() if numeric)
    if scalar and len(names) != 1:
        raise TypeError(f"{cls.__name__} is scalar, so it needs exactly one field")
    forms = None
    pack: Callable[[Any], Any]
    own_init = "__init__" in vars(cls)
    if names and len(fields) == len(names) and not frozen and not own_init:
        storage = Storage.SCALAR if scalar else Storage.NUMERIC
        forms = NumericForms(cls, fields, [_default(cls, name) for name in names])
        pack = forms.pack
    else:
        storage = Storage.SCALAR if scalar else Storage.OBJECT if names or own_init else Storage.TAG
        fields = ()
        if "__dataclass_fields__" not in vars(cls):
            dataclasses.dataclass(cls, frozen=frozen, eq=eq, init=not own_init)
        pack = (lambda value: getattr(value, names[0])) if scalar else (lambda value: value)
    info = Info(
        cls,
        storage=storage,
        field_names=names,
        fields=fields,
        frozen=frozen,
        forms=forms,
        pack=pack,
        **options,
    )
    for form in (cls, *((forms.copy, forms.view, forms.view_mut) if forms else ())):
        INFOS[form] = info


@overload
def component(cls: type[C], /) -> type[C]: ...
@overload
def component(
    *,
    name: str | None = None,
    requires: Iterable[Any] = (),
    scalar: bool = False,
    frozen: bool = False,
    eq: bool = True,
    transient: bool = False,
    serialize: Callable[[Any], Any] | None = None,
    deserialize: Callable[[Any], Any] | None = None,
) -> Callable[[type[C]], type[C]]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def component(
    cls: type[C] | None = None,
    /,
    *,
    name: str | None = None,
    requires: Iterable[Any] = (),
    scalar: bool = False,
    frozen: bool = False,
    eq: bool = True,
    transient: bool = False,
    serialize: Callable[[Any], Any] | None = None,
    deserialize: Callable[[Any], Any] | None = None,
) -> Any:
    """Declare a component. Its annotated fields decide how it is stored.

    All numeric: one array a field. Any other field, or an `__init__` of its own: the Python
    object itself. No field: a tag.

    `name` identifies it in snapshots. `requires` lists component types, or values to share, that
    arrive with it. With `scalar`, `get` returns the one field's bare value. A `frozen` component
    is an immutable object that entities share, and `eq=False` compares it by identity. Snapshots
    leave a `transient` one out, and store others through `serialize` and `deserialize` if given.
    """
    required = tuple(requires)

    def decorate(cls: type[C]) -> type[C]:
        if transient and serialize is not None:
            raise ValueError(f"{cls.__name__} is transient, so it cannot have a serialize codec")
        for other in required:
            info_of(other)
        _register(
            cls,
            scalar,
            frozen,
            eq,
            name=name or cls.__qualname__,
            requires=required,
            transient=transient,
            serialize=serialize,
            deserialize=deserialize,
        )
        return cls

    return decorate if cls is None else decorate(cls)


def closure(given: Iterable[Info], present: Iterable[Info] = ()) -> dict[Info, Any]:
    """Return what `requires` adds to `given`: each component, with its type or shared value."""
    queue = list(given)
    have, seen = {*queue, *present}, set(queue)
    added: dict[Info, Any] = {}
    for info in queue:
        for requirement in info.requires:
            other = info_of(requirement)
            if other not in have and (other not in added or isinstance(added[other], type)):
                added[other] = requirement
            if other not in seen:
                seen.add(other)
                queue.append(other)
    return added
