"""The chips of a broken block."""

import dataclasses
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import World, world_of
from tecs.ecs import HasWorld
from tecs.gfx import Floats, ParticleEmitter, particles_of
from tecs.support import srgb_to_linear

from ..model import PLAIN, Role
from ..world import NO_ROLE, VALUES, BrickWorld
from ._block_chips import block_chips
from ._walls import plugin


def emit_chips(
    app: World | HasWorld, cell: ArrayLike, value: ArrayLike | None = None, **options: Any
) -> None:
    """Throw small cubes out of a cell, or each of (n, 3), that look like the voxel `value`.

    With no `value` it is read from the world, so call this before clearing the cell. `options` are
    fields of `ParticleEmitter`, such as `burst=8`. Air gives no chips, but a call that has to read
    its one cell and finds air raises ValueError.
    """
    cells = np.array(cell, ndmin=2)
    if cells.dtype.kind not in "iu" and cells.size:
        raise TypeError(f"emit_chips takes cells as whole numbers, not {cell!r:.60}")
    if cells.shape[1:] != (3,):
        raise ValueError(f"emit_chips takes a cell or (n, 3) of them, not shape {np.shape(cell)}")
    plugin(app)
    voxels = world_of(app).resources[BrickWorld]
    values = voxels.get_many(cells) if value is None else np.asarray(value)
    if values.dtype.kind not in "iu" and values.size:
        raise TypeError(f"emit_chips takes a voxel value, not {value!r:.60}")
    if values.shape not in ((), (len(cells),)):
        raise ValueError(f"emit_chips has {values.size} values for {len(cells)} cells")
    if values.size and not 0 <= int(values.min()) <= int(values.max()) < VALUES:
        raise ValueError(f"A voxel value is from 0 to {VALUES - 1}, not {value!r:.60}")
    if value is None and np.ndim(cell) == 1 and not values[0]:
        raise ValueError(f"The cell {cells[0].tolist()} is air: pass the value that it had")
    values, palette = np.broadcast_to(values, len(cells)), voxels.palette
    for each in np.unique(values[values > 0]).tolist():
        role = palette[each] if each <= len(palette) else NO_ROLE
        chips, middle = _chips_of(role)
        if options:
            chips = dataclasses.replace(chips, **options)
        particles_of(app).emit(chips, cells[values == each] + middle)


@lru_cache(maxsize=256)
def _chips_of(role: Role) -> tuple[ParticleEmitter, Floats]:
    """Return the emitter, and its place in the cell."""
    image = None if role.texture is None else role.texture.still().side
    lo: Floats = np.zeros(3)
    hi: Floats = np.ones(3)
    if role.block is not None:
        image, lo, hi = block_chips(role, image)
    material = role.material or PLAIN
    is_clear = material.opacity < 1
    emitter = ParticleEmitter(
        burst=24,
        life=(0.5, 1.1),
        box=tuple((0.75 * (hi - lo)).tolist()),
        spread=math.pi / 2,
        speed=(1.5, 4.5),
        gravity=(0, -20, 0),
        spin=(-8, 8),
        bounce=0.3,
        shape="cube",
        size=(0.09, 0.2),
        size_curve=(1, 1, 1, 0),
        color=(*srgb_to_linear(np.array(role.color)), material.opacity),
        brightness=(0.75, 1) if image is None else 1,
        blend="alpha" if is_clear else "opaque",
        lit=not material.unlit,
        emission=material.emission,
        texture=image,
        patch=0.25,
        pixelated=True,
    )
    return emitter, (lo + hi) / 2
