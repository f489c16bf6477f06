"""`@component`: turns an annotated class into a component and picks its storage."""

import copy
import dataclasses
import enum
import inspect
import operator
import sys
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Generic, TypeVar, dataclass_transform, get_origin, overload

from ._fields import Field, numeric_of
from ._numeric import REQUIRED, NumericForms, from_held

C = TypeVar("C")
T = TypeVar("T")


class Scalar(Generic[T]):
    """A base that makes a component scalar, and tells type checkers that `get` gives a `T`."""


class Storage(enum.Enum):
    NUMERIC = "numeric"
    OBJECT = "object"
    SCALAR = "scalar"
    TAG = "tag"


@dataclasses.dataclass(eq=False)
class ComponentInfo:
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
    migrate: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    plugin: str | None = None  # the name of the plugin without which it does nothing
    indexed: bool = False  # the world keeps a look-up of its values, so only `set` may write it
    relation: bool = False
    own_init: bool = False
    many: bool = False  # a relationship that is not exclusive; a row holds a tuple of values
    cascade: bool = False

    @property
    def acyclic(self) -> bool:
        return self.cascade and not self.many

    def target(self, value: Any) -> int:
        return operator.index(getattr(value, self.field_names[0]))

    def targets(self, packed: Any) -> tuple[int, ...]:
        if self.fields:
            return self.fields[0].format.unpack(packed[0])
        return tuple(map(self.target, packed if self.many else [packed]))

    def from_held(self, held: list[Any]) -> Any:
        return from_held(self.cls, held)

    def copied(self, value: Any) -> Any:
        return value if self.frozen else copy.copy(value)

    def check_writable(self) -> None:
        if self.indexed:
            raise TypeError(f"{self.name} cannot be changed in place: use world.set")


# Every registered class, and each generated form of it.
INFOS: dict[Any, ComponentInfo] = {}


def info_of(component: Any) -> ComponentInfo:
    """Return the record of a component class or value. Raises TypeError for anything else."""
    cls = component if isinstance(component, type) else type(component)
    info = INFOS.get(cls)
    if info is None:
        raise TypeError(f"{cls.__qualname__} is not a component: decorate it with @tecs.component")
    return info


def _defining_locals() -> dict[str, Any]:
    """Return the local names of the code that applies the decorator."""
    frame: Any = sys._getframe()
    while frame.f_globals is globals():
        frame = frame.f_back
    return dict(frame.f_locals)


def _annotations(cls: type) -> dict[str, Any]:
    """Return field annotations, bases first. One that cannot be resolved yet means an object."""
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
        own = vars(base).get("__field_types__") or inspect.get_annotations(base)
        for name, annotation in own.items():
            for _ in range(2):  # a quoted annotation is quoted again under postponed evaluation
                if isinstance(annotation, str):
                    try:  # source code, never file data
                        annotation = eval(annotation, scope, _defining_locals())
                    except (NameError, AttributeError, TypeError):
                        annotation = ClassVar if "ClassVar[" in annotation else object
            if annotation is dataclasses.KW_ONLY:
                continue
            if ClassVar not in (annotation, get_origin(annotation)):
                found[name] = annotation
    return found


def _default(cls: type, name: str) -> Any:
    value = getattr(cls, name, REQUIRED)
    if isinstance(value, property):  # a field of a numeric base
        value = getattr(cls, "__field_defaults__", {}).get(name, REQUIRED)
    if not isinstance(value, dataclasses.Field):
        return value
    if value.default_factory is not dataclasses.MISSING:
        return value.default_factory()
    return REQUIRED if value.default is dataclasses.MISSING else value.default


def _inherit_numeric_fields(cls: Any, annotations: dict[str, Any]) -> None:
    """Restate a numeric base's fields in an object component, where `dataclass` can see them."""
    inherited = getattr(cls, "__field_defaults__", {})
    if inherited:
        cls.__annotations__ = annotations
        cls.__reduce__ = object.__reduce__
    for name, default in inherited.items():
        if name not in vars(cls):
            setattr(cls, name, dataclasses.field() if default is REQUIRED else default)


def _register(cls: Any, scalar: bool, frozen: bool, eq: bool, **options: Any) -> None:
    annotations = _annotations(cls)
    names = tuple(annotations)
    cls.__field_types__ = annotations
    scalar = scalar or issubclass(cls, Scalar)
    numerics = {name: numeric_of(annotation) for name, annotation in annotations.items()}
    fields = tuple(Field(cls.__name__, n, numeric) for n, numeric in numerics.items() if numeric)
    if scalar and len(names) != 1:
        raise TypeError(f"{cls.__name__} is scalar, so it needs exactly one field")
    forms = None
    pack: Callable[[Any], Any]
    own_init = "__init__" in vars(cls) and "__dataclass_fields__" not in vars(cls)
    own_init |= any(INFOS[base].own_init for base in cls.__mro__[1:] if base in INFOS)
    if names and len(fields) == len(names) and not frozen and not own_init:
        storage = Storage.SCALAR if scalar else Storage.NUMERIC
        forms = NumericForms(cls, fields, [_default(cls, name) for name in names])
        pack = forms.pack
    else:
        storage = Storage.SCALAR if scalar else Storage.OBJECT if names or own_init else Storage.TAG
        fields = ()
        if "__dataclass_fields__" not in vars(cls):
            _inherit_numeric_fields(cls, annotations)
            by_value = eq and bool(names or not own_init)
            dataclasses.dataclass(cls, frozen=frozen, eq=by_value, init=not own_init)
        pack = (lambda value: getattr(value, names[0])) if scalar else (lambda value: value)
    info = ComponentInfo(
        cls,
        storage=storage,
        field_names=names,
        fields=fields,
        frozen=frozen,
        own_init=own_init,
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
    migrate: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
    on_insert: Callable[[Any], Any] | None = None,
    plugin: str | None = None,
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
    migrate: Callable[[dict[str, Any]], dict[str, Any]] | None = None,
    on_insert: Callable[[Any], Any] | None = None,
    plugin: str | None = None,
) -> Any:
    """Declare a component. Its annotated fields decide how it is stored.

    All numeric: one array a field. Any other field, or an `__init__` of its own: the Python
    object itself. No field: a tag.

    `name` identifies it in snapshots. `requires` lists component types, or values to share, that
    arrive with it. With `scalar`, `get` returns the one field's bare value. A `frozen` component
    is an immutable object that entities share, and `eq=False` compares it by identity. Snapshots
    leave a `transient` one out, and store others through `serialize` and `deserialize` if given.
    `migrate` takes the saved fields by name, when they are not today's, and returns today's.

    `on_insert` takes an object component as `spawn` or `set` is given it, and returns the value to
    store. `plugin` names the plugin that acts on it: a world that lacks that one warns, once.
    """
    required = tuple(requires)

    def decorate(cls: type[C]) -> type[C]:
        if transient and serialize is not None:
            raise ValueError(f"{cls.__name__} is transient, so it cannot have a serialize codec")
        if (serialize is None) != (deserialize is None):
            raise ValueError(f"{cls.__name__} needs both serialize and deserialize, or neither")
        for other in required:
            if info_of(other).indexed:
                raise ValueError(f"{cls.__name__} cannot require {info_of(other).name}")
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
            migrate=migrate,
            plugin=plugin,
        )
        if on_insert is not None:
            if INFOS[cls].storage is not Storage.OBJECT:
                for form in [form for form, info in INFOS.items() if info.cls is cls]:
                    del INFOS[form]
                raise TypeError(f"on_insert needs an object component, and {cls.__name__} is none")
            INFOS[cls].pack = on_insert
        return cls

    return decorate if cls is None else decorate(cls)


@dataclass_transform(field_specifiers=(dataclasses.field,))
def relationship(
    *,
    exclusive: bool = False,
    cascade: bool = False,
    name: str | None = None,
    requires: Iterable[Any] = (),
    transient: bool = False,
) -> Callable[[type[C]], type[C]]:
    """Declare a component whose first field, an `int`, is another entity: its target.

    An entity has one value for each of any number of targets or, if `exclusive`, one in all.
    When a target despawns the edge goes or, with `cascade`, the entity does. A relationship that
    is both exclusive and cascading is a hierarchy, and refuses cycles.
    """

    def decorate(cls: type[C]) -> type[C]:
        types = list(_annotations(cls).values())
        if not types or types[0] is not int:
            raise TypeError(f"The first field of {cls.__name__} must be its target, an int")
        frozen = not exclusive or not all(map(numeric_of, types))
        component(name=name, requires=requires, transient=transient, frozen=frozen)(cls)
        info = INFOS[cls]
        info.relation = info.indexed = True
        info.many, info.cascade = not exclusive, cascade
        if info.many:
            info.pack = lambda value: (value,)
        return cls

    return decorate


def closure(
    given: Iterable[ComponentInfo], present: Iterable[ComponentInfo] = ()
) -> dict[ComponentInfo, Any]:
    """Return what `requires` adds to `given`: each component, with its type or shared value."""
    queue = list(given)
    have, seen = {*queue, *present}, set(queue)
    added: dict[ComponentInfo, Any] = {}
    for info in queue:
        for requirement in info.requires:
            other = info_of(requirement)
            if other not in have and (other not in added or isinstance(added[other], type)):
                added[other] = requirement
            if other not in seen:
                seen.add(other)
                queue.append(other)
    return added
