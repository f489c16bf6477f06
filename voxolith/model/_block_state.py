"""What makes a role one state of a block. It is plain data, so models and files carry it whole."""

import math
from dataclasses import dataclass
from numbers import Real
from operator import index
from typing import TypeAlias

import numpy as np

StateValue: TypeAlias = str | int | bool
State: TypeAlias = tuple[tuple[str, StateValue], ...]

BUILT_IN_SHAPES = ("cube", "slab", "stairs", "cross", "fence", "pane", "door", "ladder")
FACINGS = ("+x", "-x", "+y", "-y", "+z", "-z")  # the sides of a cell, in the order of quads
AXES = ("x", "y", "z")
MAX_REACH = 15
MAX_LIGHT = 15
MAX_SHAPE_SIDE = 64  # voxels
MAX_SHAPE_BOXES = 256
MAX_SHAPE_TRIANGLES = 4096
_MAX_PLANES = 128
_MAX_SURFACE = 65536
LOOK = 7  # floats: sRGB color, opacity, metallic, roughness, emission
VERTEX = 8  # floats: position, texture coordinates, sRGB color


@dataclass(frozen=True)
class Liquid:
    """How a block flows: a step every `period` seconds, and up to `reach` cells sideways.

    With `renews`, a cell between two sources becomes a source.
    """

    reach: int = 7
    period: float = 0.25
    renews: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.reach, int | np.integer):
            raise TypeError(f"A liquid's reach is an integer, not {self.reach!r}")
        if not 0 <= self.reach <= MAX_REACH:
            raise ValueError(f"A liquid's reach is from 0 to {MAX_REACH}, not {self.reach}")
        if not isinstance(self.period, (float, Real)):
            raise TypeError(f"A liquid's period is a number of seconds, not {self.period!r}")
        if not 0 < self.period < math.inf:
            raise ValueError(f"A liquid's period is finite and above 0, not {self.period}")
        renews = as_flag(self.renews, "A liquid's renews")
        vars(self).update(reach=index(self.reach), period=float(self.period), renews=renews)


@dataclass(frozen=True, repr=False)
class BlockShape:
    """A shape of one's own, facing +z within the unit cell. The bytes are little-endian."""

    boxes: bytes = b""  # float64 (n, 2, 3)
    size: tuple[int, ...] = (0, 0, 0)
    voxels: bytes = b""  # uint8 [x, y, z] of that size; value v has look v - 1
    looks: bytes = b""  # float32 (n, LOOK)
    triangles: bytes = b""  # float32 (n, 3, VERTEX)

    def __post_init__(self) -> None:
        if [bool(self.boxes), bool(self.voxels), bool(self.triangles)].count(True) != 1:
            raise ValueError("A shape has boxes, voxels or triangles, and is not empty")
        boxes = np.frombuffer(self.boxes, "<f8").reshape(-1, 2, 3)
        if len(boxes) > MAX_SHAPE_BOXES:
            raise ValueError(f"A shape has at most {MAX_SHAPE_BOXES} boxes, not {len(boxes)}")
        for lo, hi in boxes:
            if not ((lo >= 0) & (lo + 1e-9 < hi) & (hi <= 1)).all():
                raise ValueError(
                    "A shape's box is (lo, hi) in fractions of a cell, with 0 <= lo < hi <= 1, "
                    f"not {tuple(lo.tolist()), tuple(hi.tolist())}"
                )
        if any(len(np.unique(boxes[..., axis])) > _MAX_PLANES for axis in range(3)):
            raise ValueError(f"A shape's boxes have at most {_MAX_PLANES} coordinates on an axis")
        if len(self.size) != 3 or not all(0 <= index(n) <= MAX_SHAPE_SIDE for n in self.size):
            raise ValueError(f"A shape is at most {MAX_SHAPE_SIDE} voxels a side, not {self.size}")
        voxels = np.frombuffer(self.voxels, np.uint8).reshape(self.size)
        looks = np.frombuffer(self.looks, "<f4").reshape(-1, LOOK)
        if voxels.size and not (0 < voxels.max() <= len(looks) and np.isfinite(looks).all()):
            raise ValueError("A shape has at least one voxel, and a look for each")
        padded = np.pad(voxels != 0, 1)
        if (surface := sum(np.diff(padded, axis=axis).sum() for axis in range(3))) > _MAX_SURFACE:
            raise ValueError(
                f"A shape's voxels show at most {_MAX_SURFACE:,} faces, not {surface:,}"
            )
        triangles = np.frombuffer(self.triangles, "<f4").reshape(-1, 3, VERTEX)
        if len(triangles) > MAX_SHAPE_TRIANGLES:
            raise ValueError(
                f"A shape has at most {MAX_SHAPE_TRIANGLES:,} triangles, not {len(triangles):,}"
            )
        if not np.isfinite(triangles).all() or (abs(triangles[..., :3] - 0.5) > 0.5).any():
            raise ValueError("A shape's triangles lie within the cell, from 0 to 1 on each axis")
        a, b, c = np.moveaxis(triangles[..., :3].astype(float), 1, 0)
        if not np.linalg.norm(np.cross(b - a, c - a), axis=1).all():
            raise ValueError("Each of a shape's triangles has an area")

    def __repr__(self) -> str:
        kind = "boxes" if self.boxes else "voxels" if self.voxels else "triangles"
        return f"<BlockShape of {kind}>"


@dataclass(frozen=True)
class BlockState:
    """One state of a block: the `block` of its `Role`. `blocks.add` makes these.

    `state` is (key, value) pairs, sorted by key. `floods` names the liquid that the state
    `flooded` stands for, and `default` marks the state that the `Block` itself is.
    """

    name: str
    state: State = ()
    shape: str | BlockShape = "cube"
    solid: bool = True
    cutout: bool = False
    climbable: bool = False
    falls: bool = False
    light: tuple[int, ...] = (0, 0, 0)
    light_filter: tuple[int, ...] = (0, 0, 0)
    liquid: Liquid | None = None
    floods: str | None = None
    default: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.floods, str | None):
            raise TypeError(f"A block's name is a string, not {self.name!r}")
        state = dict(self.state)
        for key, value in state.items():
            if not isinstance(key, str) or not isinstance(value, str | int):
                raise TypeError(f"A state is a string, integer or bool, not {key}={value!r}")
        vars(self)["state"] = tuple(sorted(state.items()))
        if not isinstance(self.shape, BlockShape) and self.shape not in BUILT_IN_SHAPES:
            raise ValueError(f"There is no shape {self.shape!r}")
        for name in ("solid", "cutout", "climbable", "falls", "default"):
            vars(self)[name] = as_flag(getattr(self, name), name)
        for name in ("light", "light_filter"):
            vars(self)[name] = _as_levels(getattr(self, name), name)
        for key, known in (("facing", FACINGS), ("axis", AXES)):
            if state.get(key, known[0]) not in known:
                raise ValueError(f"The state {key} is one of {known}, not {state[key]!r}")
        if self.liquid is not None:
            if not isinstance(self.liquid, Liquid):
                raise TypeError(f"liquid is a Liquid or None, not {self.liquid!r}")
            if state.get("level") not in range(self.liquid.reach + 1):
                raise ValueError(f"A liquid's level is from 0 to its reach, not {state}")

    def get(self, key: str, default: StateValue | None = None) -> StateValue | None:
        """Return the value of one key of the state."""
        return next((value for name, value in self.state if name == key), default)


def as_flag(value: object, what: str) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (True, False):
        raise TypeError(f"{what} is True or False, not {value!r}")
    return bool(value)


def _as_levels(given: object, what: str) -> tuple[int, ...]:
    expected = f"{what} is one level or three, each an integer from 0 to {MAX_LIGHT}"
    levels = tuple(given) if isinstance(given, tuple | list | np.ndarray) else (given,) * 3
    # True would be a level of 1, which nobody can see.
    if not all(isinstance(level, int | np.integer) and level is not True for level in levels):
        raise TypeError(f"{expected}, not {given!r}")
    if len(levels) != 3 or not all(0 <= level <= MAX_LIGHT for level in levels):
        raise ValueError(f"{expected}, not {given!r}")
    return tuple(map(int, levels))
