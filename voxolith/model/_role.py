"""Roles: what a voxel value means."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from ._block_state import BlockState
from ._texture import ImageSource, RoleTexture

Color = tuple[float, float, float]

_HEX = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")


def parse_color(color: str | Iterable[float]) -> Color:
    """Return sRGB floats for "#rrggbb", "#rgb" or three numbers from 0 to 1.

    Raises ValueError or TypeError for anything else, such as numbers from 0 to 255.
    """
    expected = 'A colour is "#rrggbb" or three numbers from 0 to 1'
    if isinstance(color, str):
        if not _HEX.fullmatch(color):
            raise ValueError(f"{expected}, not {color!r}")
        digits = color[1:] if len(color) == 7 else "".join(c * 2 for c in color[1:])
        r, g, b = bytes.fromhex(digits)
        return (r / 255, g / 255, b / 255)
    try:
        parts = tuple(color)
    except TypeError:
        raise TypeError(f"{expected}, not {color!r}") from None
    if not all(isinstance(part, (float, Real)) for part in parts):
        raise TypeError(f"{expected}, not {color!r}")
    if len(parts) != 3 or not all(0 <= part <= 1 for part in parts):
        raise ValueError(f"{expected}, not {color!r}")
    return (float(parts[0]), float(parts[1]), float(parts[2]))


_LARGEST = {
    "metallic": 1.0,
    "roughness": 1.0,
    "emission": 1e6,
    "opacity": 1.0,
    "hardness": math.inf,
    "density": 1e6,
    "sway": 0.5,
}


@dataclass(frozen=True)
class RoleMaterial:
    """How a role looks beyond its colour, and how it behaves. The default is matt and solid.

    A number outside its range raises ValueError.
    """

    metallic: float = 0.0
    roughness: float = 1.0
    emission: float = 0.0  # emitted light, as a multiple of the colour
    opacity: float = 1.0  # below one it is blended, and what lies behind it stays visible
    unlit: bool = False  # shows the colour as it is, with no light, shadow or occlusion
    hardness: float = 1.0  # resistance to blasts; inf is indestructible
    density: float = 1.0  # mass of one voxel
    liquid: bool = False  # not solid to bodies, and characters swim in it
    sway: float = 0.0  # how far a block bends in the wind, in cells

    def __post_init__(self) -> None:
        for name, largest in _LARGEST.items():
            value = getattr(self, name)
            if not isinstance(value, (float, Real)):
                raise TypeError(f"A material's {name} is a number, not {value!r}")
            if not 0 <= float(value) <= largest:
                raise ValueError(f"A material's {name} is from 0 to {largest:g}, not {value!r}")
            object.__setattr__(self, name, float(value))
        for name in ("unlit", "liquid"):
            value = getattr(self, name)
            if value not in (True, False):
                raise TypeError(f"A material's {name} is True or False, not {value!r}")
            object.__setattr__(self, name, bool(value))


PLAIN = RoleMaterial()  # what a role with no material has


def medium_of(material: RoleMaterial) -> int:
    """Return 0 if it is opaque, 1 for a see-through solid and 2 for a see-through liquid."""
    return 0 if material.opacity >= 1 else 2 if material.liquid else 1


@dataclass(frozen=True, init=False)
class Role:
    """One kind of voxel. `color` is sRGB: three floats from 0 to 1, or "#rrggbb" when given.

    `texture` is a `RoleTexture`, or one image for all faces. The colour multiplies it. `block`
    is the name and state of the block that the role stands for, if it does.
    """

    id: str
    color: Color
    name: str = ""
    material: RoleMaterial | None = None
    texture: RoleTexture | None = None
    block: BlockState | None = None

    def __init__(
        self,
        id: str,
        color: str | Iterable[float],
        name: str = "",
        material: RoleMaterial | None = None,
        *,
        texture: RoleTexture | ImageSource | None = None,
        block: BlockState | None = None,
    ) -> None:
        if not isinstance(id, str) or not isinstance(name, str):
            raise TypeError(f"A role's id and name are strings, not {id!r} and {name!r}")
        if material is not None and not isinstance(material, RoleMaterial):
            raise TypeError(f"A role's material is a RoleMaterial or None, not {material!r}")
        if block is not None and not isinstance(block, BlockState):
            raise TypeError(f"A role's block is a BlockState or None, not {block!r}")
        if texture is not None and not isinstance(texture, RoleTexture):
            texture = RoleTexture(texture)
        vars(self).update(
            id=id,
            color=parse_color(color),
            name=name,
            material=material,
            texture=texture,
            block=block,
        )


def unchecked_role(id: str, color: Color, material: RoleMaterial | None) -> Role:
    """Make a role from values known to be good. Checking 255 of them would dominate a load."""
    role = object.__new__(Role)
    vars(role).update(id=id, color=color, name="", material=material, texture=None, block=None)
    return role
