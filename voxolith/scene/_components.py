"""Components as data: found by their registered names, and built only from checked values."""

import enum
import types
import typing
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from tecs import World, component_fields, component_types
from tecs.ecs import ComponentInfo, Field, Storage, info_of, numeric_of
from tecs.gfx import Camera3D, ParticleEmitter

from . import _checks
from ._color_names import typed_color
from ._problems import Mistake, raise_any, suggestion

# An item's own keys set these, or they mean nothing on an item.
_RESERVED = {
    *("Transform3D", "RelativeTransform3D", "Name", "Disabled", "EntityKey"),
    *("PointLight3D", "SpotLight3D", "VoxelInstance", "VoxelWorld", "MainCamera"),
    *("Mesh", "MeshMaterial", "Bounds3D", "Renderable3D", "Camera3D", "LevelsOfDetail"),
    *("JointAttachment", "SkinBinding", "Debris", "Crumb", "EmitterProgress"),
}
_MOVERS = {"Character", "Player", "NavAgent", "RigidBody"}
_COLOR_FIELDS = ("color", "outline", "background", "color_curve")  # of the engine's components
_EMPTY = {kind: kind for kind in (str, int, float, bool, list, dict)} | dict.fromkeys(
    (tuple, set, frozenset), list
)
_PLAIN = {str: _checks.text, bool: _checks.flag, int: _checks.whole(-(2**63), 2**63 - 1)}


def _registered() -> dict[str, ComponentInfo]:
    return {name: info_of(cls) for name, cls in component_types().items()}


def _is_engines(info: ComponentInfo) -> bool:
    return bool(info.cls.__module__.startswith(("tecs.", "voxolith.")))


def _find(name: str) -> ComponentInfo | None:
    """Look a component up as it was registered. The engine's also go by their class names."""
    known = component_types()
    kind = known.get(name) or known.get(f"voxolith.{name}") or known.get(f"tecs.{name}")
    return None if kind is None else info_of(kind)


def registered_name(name: str) -> str:
    """Return the one name for all spellings of a component. An unknown name stays as it is."""
    info = _find(name)
    return name if info is None else info.name


def _is_data(info: ComponentInfo) -> bool:
    reserved = (info.name in _RESERVED and _is_engines(info)) or Camera3D in info.requires
    return not (reserved or info.own_init or info.relation or info.transient)


def _is_or_requires(kind: object, names: Container[str]) -> bool:
    info = info_of(kind)
    if _is_engines(info) and info.cls.__name__ in names:
        return True
    return any(_is_or_requires(required, names) for required in info.requires)


def waits_for_play(component: object) -> bool:
    """Return whether a component would move or remove an item while it is being edited."""
    return _is_or_requires(component, {*_MOVERS, "TTL"})


def moves_itself(component: object) -> bool:
    """Return whether the engine writes the `Transform3D` of an entity with this component."""
    return _is_or_requires(component, _MOVERS)


def unmet_requirement(component: object, given: Container[type]) -> str | None:
    """Return a component that this one needs, and that cannot come by itself: it lacks defaults."""
    for required in info_of(component).requires:
        kind = info_of(required).cls
        if kind in given:
            continue
        if kind is required and not all(field.has_default for field in component_fields(kind)):
            return info_of(kind).name
        if found := unmet_requirement(kind, given):
            return found
    return None


def component_names() -> list[str]:
    """Return the components that a scene file can put on an item."""
    return sorted(name for name, info in _registered().items() if _is_data(info))


def component_type(name: str) -> type | None:
    info = _find(name)
    return None if info is None else info.cls


def components_on(world: World, entity: int) -> list[str]:
    """Return the names of an entity's components, without the engine's working state."""
    found = _registered().items()
    return [name for name, info in found if not info.transient and world.has(entity, info.cls)]


def _plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, np.ndarray) and value.dtype == np.float32:
        return value.astype(str).astype(float).tolist()  # 0.1, not 0.10000000149
    return _checks.data(value)


def fields_of(world: World, entity: int, name: str, value: Any) -> list[tuple[str, Any, bool]]:
    """Return each field's name, its value as plain data or else its repr, and which it is.

    A `value` that is not None is read in place of the entity's.
    """
    info = _find(name)
    if info is None or (value is None and not world.has(entity, info.cls)):
        raise ValueError(f"The item has no component {name!r}")
    if value is None and not info.many:
        value = world.get(entity, info.cls)
    kinds, found = {field.name: field.dtype for field in info.fields}, []
    for field in info.field_names:
        part = value if info.storage is Storage.SCALAR else getattr(value, field, None)
        try:
            plain = _plain(np.asarray(part, kinds[field]) if field in kinds else part)
            found.append((field, plain, not (info.own_init or info.relation)))
        except ValueError:
            found.append((field, f"{part!r:.80}", False))
    return found


def _converted(annotation: Any, value: Any) -> Any:
    """Return plain data as the type that a field declares."""
    origin, parts = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if annotation is float:
        return _checks.number(-np.inf, np.inf)(value)
    if isinstance(annotation, type) and annotation in _PLAIN:
        return _PLAIN[annotation](value)
    if numeric := numeric_of(annotation):
        if np.dtype(numeric.dtype).kind in "iu":
            value = np.vectorize(_PLAIN[int], [object])(np.array(value, object)).tolist()
        array = Field("the", "field", numeric).checked(value)
        if array.shape != numeric.shape:
            raise ValueError(f"expected shape {numeric.shape}, not {array.shape}")
        return array if array.shape else array.item()
    if origin in (typing.Union, types.UnionType):
        for part in parts:
            try:
                return _converted(part, value)
            except (ValueError, TypeError):
                continue
    elif origin is typing.Literal:
        if value in parts:
            return value
        raise ValueError(f"{value!r} is unknown; {suggestion(str(value), map(str, parts))}")
    elif isinstance(annotation, enum.EnumType):
        members: Mapping[str, Any] = annotation.__members__
        if _checks.text(value) in members:
            return members[value]
        raise ValueError(f"{value!r} is unknown; {suggestion(value, members)}")
    elif origin in (list, tuple, set, frozenset) and isinstance(value, list):
        fixed = origin is tuple and parts and parts[-1] is not ...
        kinds = parts if fixed else (parts[0] if parts else Any,) * len(value)
        if len(kinds) == len(value):
            return origin(map(_converted, kinds, value))
    elif origin is dict and isinstance(value, dict):
        return {key: _converted(parts[1] if parts else Any, part) for key, part in value.items()}
    elif annotation in (Any, object):
        return _checks.data(value)
    raise ValueError(f"expected {getattr(annotation, '__name__', annotation)}, not {value!r:.60}")


class UnknownComponent(Mistake):
    """A name that no imported module has registered."""


def _typed_colors(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_typed_colors, value))
    return typed_color(value) if isinstance(value, str) else value


def build(name: str, fields: Mapping[str, Any]) -> Any:
    """Return a component value. Raises ValueError, naming the component and each bad field."""
    info = _find(name)
    if info is None:
        fix = suggestion(name, (known.removeprefix("voxolith.") for known in component_names()))
        if not fix.endswith("?"):
            fix = "import the module that defines it first, or name the game with --game"
        raise UnknownComponent("components", f"none is called {name!r}; {fix}", name)
    if not _is_data(info):
        raise Mistake("components", f"{name} cannot be set from a scene file", name)
    declared = {field.name: field.annotation for field in component_fields(info.cls)}
    values, mistakes = {}, []
    for field, value in fields.items():
        try:
            if field not in info.field_names:
                raise ValueError(f"there is no such field; {suggestion(field, info.field_names)}")
            if (info.cls, field) == (ParticleEmitter, "texture"):
                raise ValueError("a scene file cannot name it: set it from code")
            if field in _COLOR_FIELDS and _is_engines(info):
                value = _typed_colors(value)
            values[field] = _converted(declared[field], value)
        except (ValueError, TypeError, OverflowError) as error:
            mistakes.append(Mistake("components", f"{name}.{field}: {error}", name))
    raise_any(mistakes)
    try:
        return info.cls(**values)
    except Exception as error:  # a game's own checks may raise anything
        raise Mistake("components", f"{name}: {error}", name) from None


def _choices_of(annotation: Any) -> tuple[Any, ...]:
    parts = typing.get_args(annotation)
    if isinstance(annotation, enum.EnumType):
        return tuple(annotation.__members__)
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        each = [_choices_of(part) for part in parts if part is not type(None)]
        return tuple(choice for some in each for choice in some) if all(each) else ()
    return parts if typing.get_origin(annotation) is typing.Literal else ()


def field_choices(name: str, field: str) -> tuple[Any, ...]:
    """Return the names of an enum's members, or a literal's values. Other fields have none."""
    kind = component_type(name)
    fields = component_fields(kind) if kind else ()
    return next((_choices_of(known.annotation) for known in fields if known.name == field), ())


def starting_fields(name: str) -> dict[str, Any]:
    """Return a zero, empty or first value for each field of a component that has no default."""
    kind = component_type(name)
    found = {}
    for field in component_fields(kind) if kind else ():
        if field.has_default:
            continue
        if field.dtype is not None:
            found[field.name] = np.zeros(field.shape, field.dtype).tolist()
        elif choices := _choices_of(field.annotation):
            found[field.name] = choices[0]
        elif (plain := typing.get_origin(field.annotation) or field.annotation) in _EMPTY:
            found[field.name] = _EMPTY[plain]()
    return found
