"""Checks the arguments of `blocks.add`, and makes a role for each state."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from tecs.support import AssetError

from ..model import (
    AXES,
    FACINGS,
    PLAIN,
    BlockShape,
    BlockState,
    Liquid,
    Role,
    RoleMaterial,
    RoleTexture,
    StateValue,
)
from ._built_in import JOINING, STATES
from ._names import unknown
from ._own_shapes import as_shape

Choices = dict[str, tuple[StateValue, ...]]
Locate = Callable[[str | os.PathLike[str]], Path]

_MATERIAL = tuple(field.name for field in fields(RoleMaterial))
_ELSEWHERE = {
    "material": "give its fields one by one, such as opacity=0.5",
    **{
        key: f"give it to the texture, a vx.RoleTexture(image, {key}=...)"
        for key in ("frames", "fps", "top", "bottom")
    },
    **{
        key: f"give it to the liquid, a vx.Liquid({key}=...)"
        for key in ("reach", "period", "renews")
    },
}


@dataclass
class Definition:
    """What `blocks.add` was given."""

    name: str
    color: Any
    texture: Any
    shape: Any
    solid: Any
    cutout: bool | None
    states: Mapping[str, Iterable[StateValue]] | None
    light: Any
    light_filter: Any
    liquid: Liquid | None
    floods: str | None
    falls: bool
    climbable: bool | None
    material: dict[str, Any]


def roles_of(it: Definition, room: int, locate: Locate) -> tuple[Choices, list[Role]]:
    """Return the choices for each key, and a role for each state with the default first."""
    choices = _choices(it, room)
    if (count := math.prod(map(len, choices.values()))) > room:
        raise ValueError(f"It has {count:,} states, and the palette has room for {room:,}")
    material = _material(it)
    shape_of = _once(as_shape)
    texture_of = _once(lambda given: _as_texture(given, locate))
    roles: list[Role] = []
    for picked in product(*choices.values()):
        state = dict(zip(choices, picked, strict=True))
        shape = shape_of(_for_state(it.shape, state))
        _check_shape(it, shape, choices)
        texture = texture_of(_for_state(it.texture, state))
        if shape == "door" and texture is not None:
            texture = _door_half(texture, state.get("half") == "top")
        solid = _for_state(it.solid, state)
        if solid is None:
            solid = not material.liquid and shape != "cross"
        elif solid and material.liquid:
            raise ValueError("A liquid is not solid")
        block = BlockState(
            it.name,
            tuple(state.items()),
            shape,
            solid=solid,
            cutout=_cutout(it, shape, texture, material),
            climbable=shape == "ladder" if it.climbable is None else it.climbable,
            falls=it.falls,
            light=_for_state(it.light, state),
            light_filter=0 if it.light_filter is None else it.light_filter,  # type: ignore[arg-type]
            liquid=it.liquid,
            floods=it.floods,
            default=not roles,
        )
        color = _for_state(it.color, state)
        color = (1.0, 1.0, 1.0) if color is None else color
        own = None if material == PLAIN else material
        roles.append(Role(role_id(block), color, it.name, own, texture=texture, block=block))
    if any(block.light_filter) and material.opacity >= 1 and all(map(_is_whole_cube, roles)):
        raise ValueError(
            "light_filter does nothing, as no light enters an opaque cube: give an opacity under 1"
        )
    return choices, roles


def _is_whole_cube(role: Role) -> bool:
    block = role.block
    return block is not None and block.shape == "cube" and not (block.cutout or block.liquid)


def role_id(block: BlockState) -> str:
    return f"{block.name}[{','.join(f'{key}={value}' for key, value in block.state)}]"


def _for_state(given: Any, state: dict[str, StateValue]) -> Any:
    if not callable(given):
        return given
    try:
        return given(dict(state))
    except KeyError as error:
        if not error.args or not isinstance(error.args[0], str) or error.args[0] in state.values():
            raise
        raise ValueError(unknown("A function asks for the state", error.args[0], state)) from error


def _once(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Convert a path or a model once, however many states have it."""
    known: dict[object, tuple[Any, Any]] = {}

    def converted(given: Any) -> Any:
        if isinstance(given, list | np.ndarray):  # a function may change it between calls
            return convert(given)
        key = given if isinstance(given, str | os.PathLike) else id(given)
        if key not in known:
            known[key] = given, convert(given)
        return known[key][1]

    return converted


def _choices(it: Definition, room: int) -> Choices:
    if it.states is not None and not isinstance(it.states, Mapping):
        raise TypeError(f'states is a dictionary such as {{"age": range(8)}}, not {it.states!r}')
    given = {key: _as_choices(key, values, room) for key, values in (it.states or {}).items()}
    implied: Choices = {}
    if it.liquid is not None:
        if not isinstance(it.liquid, Liquid):
            raise TypeError(f"liquid is a vx.Liquid() or None, not {it.liquid!r}")
        implied = {"level": tuple(range(it.liquid.reach + 1)), "falling": (False, True)}
        if it.floods is not None or it.falls:
            raise ValueError("A liquid neither floods nor falls: it flows")
    if it.floods is not None:
        implied["flooded"] = (False, True)
    if taken := sorted(given.keys() & implied.keys()):
        raise ValueError(f"The state {taken[0]!r} comes with liquid or floods; leave it out")
    own = STATES.get(it.shape, {}) if isinstance(it.shape, str) else {}
    choices = own | given | implied
    for key, known in (own | {"facing": FACINGS, "axis": AXES}).items():
        for value in choices.get(key, ()):
            if value not in known:
                raise ValueError(unknown(f"There is no {key}", value, known))
    if "facing" in choices and "axis" in choices:
        raise ValueError("Both facing and axis would turn it; give it one of them")
    return choices


def _as_choices(key: str, values: Iterable[StateValue], room: int) -> tuple[StateValue, ...]:
    if not isinstance(key, str) or not key.isidentifier():
        raise ValueError(f"A state's key is a name that can be a keyword argument, not {key!r}")
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise TypeError(f"The state {key} takes a list or a range of values, not {values!r}")
    found: list[StateValue] = []
    for given in values:
        value = given.item() if isinstance(given, np.generic) else given
        if not isinstance(value, str | int):
            raise TypeError(f"The state {key} takes strings, integers or bools, not {value!r}")
        # The plain value, which a file gives back, of what may be an enum or a block.
        plain = str.__str__(value) if isinstance(value, str) else int(value)
        found.append(value if isinstance(value, bool) else plain)
        if len(found) > room:
            raise ValueError(f"It has more states than the palette has room for, which is {room:,}")
    if not found or len(set(found)) < len(found):
        raise ValueError(f"The state {key} takes one or more different values, not {found}")
    return tuple(found)


def _check_shape(it: Definition, shape: str | BlockShape, choices: Choices) -> None:
    if it.liquid is not None and shape != "cube":
        raise ValueError("A liquid has no shape; give the shaped block floods= instead")
    if it.floods is not None and shape == "cube" and not callable(it.shape):
        raise ValueError("floods needs a shape, since a cube leaves no room for a liquid")
    if shape in JOINING and not callable(it.shape) and {"facing", "axis"} & choices.keys():
        raise ValueError(f"A {shape} follows its neighbors, and has no facing or axis")


def _material(it: Definition) -> RoleMaterial:
    for key in it.material:
        if key in _ELSEWHERE:
            raise TypeError(f"There is no option {key!r}: {_ELSEWHERE[key]}")
        if key not in _MATERIAL:
            known = [*_MATERIAL, *(field.name for field in fields(it)), "components", "data"]
            raise TypeError(unknown("There is no option", key, set(known) - {"material"}))
    return replace(RoleMaterial(**it.material), liquid=it.liquid is not None)


def _cutout(
    it: Definition, shape: str | BlockShape, texture: RoleTexture | None, material: RoleMaterial
) -> bool:
    """Shapes that are drawn as pictures are cut out wherever their picture has holes."""
    if it.cutout is not None:
        return it.cutout
    if texture is None or material.opacity < 1 or shape not in ("cross", "ladder", "door", "pane"):
        return False
    return bool(texture.side[..., 3].min() < 128)


def _door_half(texture: RoleTexture, top: bool) -> RoleTexture:
    """An image twice as high as it is wide shows the whole door."""
    height, width = texture.side.shape[:2]
    if height != 2 * width * texture.frames:
        return texture
    half = texture.side.reshape(texture.frames, 2, width, width, 4)[:, 0 if top else 1]
    return replace(texture, side=half.reshape(-1, width, 4))


def _as_texture(given: Any, locate: Locate) -> RoleTexture | None:
    if given is None or isinstance(given, RoleTexture):
        return given
    if not isinstance(given, str | os.PathLike):
        return RoleTexture(given)
    path = locate(given)
    if not path.exists():
        near = sorted(os.listdir(path.parent)) if path.parent.is_dir() else []
        images = [name for name in near if name.lower().endswith((".png", ".jpg", ".jpeg"))]
        raise AssetError(unknown(f"{path}: there is no texture", path.name, images))
    return RoleTexture(path)
