"""What each palette value does to light: the sides it closes, what it absorbs and what it emits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tecs.support import linear_to_srgb, srgb_to_linear

from ..model import LOOK, PLAIN, BlockShape, Role, RoleTexture
from ..world import VALUES, Palette
from . import _layout as at

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Optics:
    """Arrays by value, which never change. The last row serves every higher value too.

    Channels are sky, red, green and blue. `closed` has a bit for each side that stops light:
    +x, -x, +y, -y, +z, -z.
    """

    revision: int  # grows when a value comes to treat light otherwise
    closed: Bytes
    filter: Bytes  # (values, 4)
    emission: Bytes  # (values, 4)
    rows: NDArray[np.uint32]  # the same, as kernels want it
    palette_revision: int
    block_revision: int

    def differences(self, other: "Optics") -> NDArray[np.bool_]:
        """Say which of all 65,536 values treat light otherwise there."""
        values = np.arange(max(len(self.rows), len(other.rows)))
        ours, theirs = (it.rows.take(values, axis=0, mode="clip") for it in (self, other))
        flags = np.zeros(VALUES, np.bool_)
        flags[: len(values)] = (ours != theirs).any(axis=1)
        return flags


def optics_of(palette: Palette, known: Optics | None = None) -> Optics:
    """Return a palette's optics. Given its earlier ones, it looks only at what has changed."""
    revision, block_revision = palette.revision, palette.block_revision
    if known is not None and known.palette_revision == revision:
        return known
    changed = None if known is None else palette.changed_since(known.palette_revision)
    roles = palette.roles
    size = min(len(roles) + 2, VALUES)
    if known is None or changed is None:
        closed = np.full(size, at.ALL_SIDES, np.uint8)
        absorbed, emission = np.zeros((2, size, 4), np.uint8)
        closed[0] = 0
    else:
        closed, absorbed, emission = (
            table.take(np.arange(size), axis=0, mode="clip")
            for table in (known.closed, known.filter, known.emission)
        )
    values: Iterable[int] = range(1, len(roles) + 1)
    if changed is None:
        values = [value for value in values if roles[value - 1].material is not None]
    else:
        values = [value for value in changed if value <= len(roles)]
    for value in values:
        role = roles[value - 1]
        closed[value] = at.ALL_SIDES if (role.material or PLAIN).opacity >= 1 else 0
        absorbed[value] = 0
        emission[value, 1:] = _glow(role)
    if known is None or changed is None or known.block_revision != block_revision:
        _describe_blocks(palette, closed, absorbed, emission)
    rows = _kernel_rows(closed, absorbed, emission)
    optics = Optics(0, closed, absorbed, emission, rows, revision, block_revision)
    if known is None:
        return optics
    differs = optics.differences(known).any()
    return replace(optics, revision=known.revision + 1 if differs else known.revision)


def _describe_blocks(palette: Palette, closed: Bytes, absorbed: Bytes, emission: Bytes) -> None:
    if (tables := palette.block_tables) is None:
        return
    roles = {value: role for value, role in palette.block_roles().items() if value < len(closed)}
    values = np.array(list(roles), np.int64)
    sides = tables.faces.full_sides[tables.shapes.form[values]]
    closed[values] = np.where(tables.opaque[values], sides, 0)
    absorbed[values, 1:] = tables.light_filter[values]
    emission[values, 1:] = tables.light[values]
    # A block that gives `light` in any state has said all there is to say.
    lamps = tables.block[values[tables.light[values].any(axis=1)]]
    for value in values[~np.isin(tables.block[values], lamps)].tolist():
        emission[value, 1:] = _glow(roles[value])
    flooded = values[tables.liquids.flooded[values]]
    liquids = tables.liquids.liquid[flooded]
    for table in (absorbed, emission):
        table[flooded] = np.maximum(table[flooded], table.take(liquids, axis=0, mode="clip"))
    absorbed[values, 0] = absorbed[values, 1:].min(axis=1)


def _glow(role: Role) -> tuple[int, ...]:
    """Return the levels that a role's `emission` gives, or that of the voxels of its shape."""
    strength = (role.material or PLAIN).emission
    shape = role.block.shape if role.block is not None else None
    if isinstance(shape, BlockShape) and shape.voxels:
        return _shape_glow(shape, role.color, strength)
    if not strength:
        return 0, 0, 0
    color = np.array(role.color)
    if role.texture is not None:
        color *= _mean_color(role.texture)
    return _levels(color, strength)


@lru_cache(256)
def _shape_glow(shape: BlockShape, tint: tuple[float, ...], strength: float) -> tuple[int, ...]:
    used = np.unique(np.frombuffer(shape.voxels, np.uint8))
    looks = np.frombuffer(shape.looks, "<f4").reshape(-1, LOOK)[used[used > 0] - 1]
    levels = [_levels(look[:3] * tint, look[-1] if look[-1] >= 0 else strength) for look in looks]
    return tuple(np.max(levels, axis=0).tolist())


@lru_cache(256)
def _mean_color(texture: RoleTexture) -> NDArray[np.float64]:
    pixels = texture.side.reshape(-1, 4)
    shown = pixels[pixels[:, 3] > 0, :3]
    return np.asarray(shown.mean(axis=0) / 255) if len(shown) else np.zeros(3)


def _levels(color: NDArray[np.float64], strength: float) -> tuple[int, ...]:
    """The brightest channel is as bright as the surface looks, and the others keep its hue."""
    peak = color.max()
    if peak <= 0 or strength <= 0:
        return 0, 0, 0
    brightness = linear_to_srgb(srgb_to_linear(peak) * strength)
    levels = np.floor(at.MAX_LEVEL * brightness * color / peak + 0.5 + 1e-6)
    return tuple(np.clip(levels, 0, at.MAX_LEVEL).astype(int).tolist())


def _kernel_rows(closed: Bytes, absorbed: Bytes, emission: Bytes) -> NDArray[np.uint32]:
    rows = np.empty((len(closed), at.OPTICS_BYTES // 4, 4), np.uint8)
    rows[:, : at.SOURCE] = absorbed[:, None] + 2
    rows[:, at.FROM_SKY, 0] = np.maximum(absorbed[:, 0], 1) + 1
    for column, direction in enumerate((*range(6), at.DOWN)):
        rows[closed >> (direction ^ 1) & 1 != 0, column] = at.STOPPED
    rows[:, at.SOURCE] = emission
    rows[:, at.SOURCE, 0] = closed
    return rows.view(np.uint32)[..., 0]
