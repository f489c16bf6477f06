"""How blocks look beyond their color, as one buffer that `block_looks.glsl` reads.

Texel 0 holds the number of values listed. Each value from 0 then has `LOOK_TEXELS`: its flags and
its sway; how a cube's faces are turned, and the speed of a liquid; the number of frames and their
rate; and for each of its three images, where it starts and the length of a frame. Pictures follow.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from panda3d import core as p3d

from tecs import Time
from tecs.panda.plugins import Stage

from .. import blocks
from ..model import PLAIN, Role, RoleTexture
from ._block_images import pictures
from ._textures import Words, has_look

LOOK_TEXELS = 6
IS_LISTED, HAS_HOLES, IS_PLANT, IS_UPPER_HALF = 1, 2, 4, 8
LOOK_FORMAT = {
    "LOOK_TEXELS": LOOK_TEXELS,
    "HAS_HOLES": HAS_HOLES,
    "IS_PLANT": IS_PLANT,
    "IS_UPPER_HALF": IS_UPPER_HALF,
}
_CLOCK_PERIOD = 3600.0  # seconds; float32 keeps a four-thousandth of one for that long
_SLIDE = 0.2  # cells that a liquid's picture moves in each of its periods

# For each face of a cube: its normal, and the ways in which its image runs rightwards and down.
_FACE_FRAMES = np.array([
    [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
    [(-1, 0, 0), (0, 0, 1), (0, -1, 0)],
    [(0, 1, 0), (1, 0, 0), (0, 0, 1)],
    [(0, -1, 0), (1, 0, 0), (0, 0, -1)],
    [(0, 0, 1), (1, 0, 0), (0, -1, 0)],
    [(0, 0, -1), (-1, 0, 0), (0, -1, 0)],
])  # fmt: skip
_FACE_IMAGES = (0, 0, 1, 2, 0, 0)


class Look(NamedTuple):
    flags: int
    sway: float
    turn: int  # a row of `blocks.TURNS`
    flow: float
    texture: RoleTexture | None


Looks = dict[int, Look]

_PACKED: WeakKeyDictionary[RoleTexture, dict[bool, list[Words | None]]] = WeakKeyDictionary()


class BlockClock:
    """The game's time, for every shader that draws blocks. Whoever shows a moving one ticks it."""

    def __init__(self, stage: Stage) -> None:
        self._world = stage.world
        self._seconds = p3d.PTA_float.empty_array(1)
        self._seconds[0] = 0.0
        stage.root.set_shader_input("u_block_time", self._seconds)

    def tick(self) -> None:
        self._seconds[0] = self._world.resources[Time].elapsed % _CLOCK_PERIOD


def looks_of(roles: Sequence[Role]) -> Looks:
    """Return the look of each value that has one."""
    return {
        value: _look_of(role)
        for value, role in enumerate(roles, 1)
        if (role.texture or role.block) and has_look(role)
    }


def any_moves(looks: Looks) -> bool:
    return any(
        look.sway or (look.texture and (look.flow or look.texture.frames > 1))
        for look in looks.values()
    )


def any_shadow_moves(looks: Looks) -> bool:
    """Return whether any look sways, or has holes in a picture that moves."""
    with_holes = {value: look for value, look in looks.items() if look.flags & HAS_HOLES}
    return any(look.sway for look in looks.values()) or any_moves(with_holes)


def _look_of(role: Role) -> Look:
    sway, block = (role.material or PLAIN).sway, role.block
    if block is None:
        return Look(IS_LISTED, sway, 0, 0.0, role.texture)
    flags, flow = IS_LISTED, 0.0
    if block.cutout:
        flags |= HAS_HOLES
    if block.shape == "cross":
        flags |= IS_PLANT
        if block.get("half") == "top":
            flags |= IS_UPPER_HALF
    if block.liquid is not None and (block.get("level") or block.get("falling")):
        flow = _SLIDE / block.liquid.period
    return Look(flags, sway, blocks.turn_of(block), flow, role.texture)


def look_words(looks: Looks) -> Words:
    table = np.zeros((max(looks, default=0) + 1, LOOK_TEXELS, 2), np.int32)
    floats = table.view(np.float32)
    table[:, 2, 0] = 1
    parts = [np.array([(len(table), 0)], np.int32), table.reshape(-1, 2)]
    end = 1 + len(parts[1])
    strips: dict[tuple[RoleTexture, bool], list[tuple[int, int]]] = {}
    for value, look in looks.items():
        table[value, :2, 0] = look.flags, _face_turns(look.turn)
        floats[value, :2, 1] = look.sway, look.flow
        if look.texture is None:
            continue
        key = look.texture, bool(look.flags & HAS_HOLES)
        if key not in strips:
            own = strips[key] = []
            for strip in _packed(*key):
                own.append(own[0] if strip is None else (end, strip.shape[1]))
                if strip is not None:
                    parts.append(strip.reshape(-1, 2))
                    end += len(parts[-1])
        table[value, 2, 0], floats[value, 2, 1] = look.texture.frames, look.texture.fps
        table[value, 3:] = strips[key]
    return np.concatenate(parts)


def _packed(texture: RoleTexture, cutout: bool) -> list[Words | None]:
    known = _PACKED.setdefault(texture, {})
    if cutout not in known:
        known[cutout] = [
            None if image is None else pictures(image, texture.frames, cutout=cutout)
            for image in (texture.side, texture.top, texture.bottom)
        ]
    return known[cutout]


@cache
def _face_turns(turn: int) -> int:
    """Return five bits for each face of a turned cube, as `turn_of` in the shader reads them."""
    turned = _FACE_FRAMES @ blocks.TURNS[turn].T
    word = 0
    for face, (normal, *axes) in enumerate(_FACE_FRAMES):
        source = int((turned[:, 0] @ normal).argmax())
        along = turned[source, 1:] @ np.transpose(axes)
        swapped, (flips_u, flips_v) = along[0, 0] == 0, along.sum(axis=1) < 0
        word |= int(_FACE_IMAGES[source] + 4 * swapped + 8 * flips_u + 16 * flips_v) << 5 * face
    return word
