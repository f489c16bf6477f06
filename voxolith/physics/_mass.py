"""How a collider's matter is spread: its mass, centre of mass and principal axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import quaternion

from ..model import PLAIN, EntityModel, Role
from ._block_boxes import Matter, matter_of
from ._collider import Collider
from ._components import Floats, Ints, Point

_LIGHTEST = 1e-3  # a voxel of density 0 still needs a mass to fall
LEAST_SCALE = 1e-3
_SAMPLES = 4096
_SCALES_KEPT = 64


@dataclass(frozen=True, eq=False)
class Solid:
    """A collider at one scale, in the entity's axes and from its origin."""

    mass: float
    volume: float
    centre: Floats
    axes: Floats  # the principal axes, as columns
    turn: Floats  # the same as a quaternion
    inertia: Floats  # about those axes, for a mass of one
    lo: Floats
    hi: Floats
    samples: NDArray[np.float32]  # points from the centre of mass, on which a blast pushes
    weights: NDArray[np.float32]  # their shares of the mass

    def spin(self, rotation: ArrayLike, moment: ArrayLike) -> Floats:
        """Return the angular velocity that an angular impulse gives to a mass of one."""
        axes = quaternion.to_matrix(rotation) @ self.axes
        return axes @ (np.asarray(moment) @ axes / self.inertia)


_KNOWN: WeakKeyDictionary[Collider, dict[Point, Solid]] = WeakKeyDictionary()


def solid_of(collider: Collider, scale: Floats) -> Solid:
    known, key = _KNOWN.setdefault(collider, {}), tuple(scale.tolist())
    if key not in known:
        if len(known) >= _SCALES_KEPT:
            known.clear()
        known[key] = _measure(collider, usable_scale(scale))
    return known[key]


def usable_scale(scale: ArrayLike) -> Floats:
    """Keep a scale away from zero, where a shape has no inside."""
    return np.copysign(np.maximum(np.abs(np.asarray(scale, float)), LEAST_SCALE), scale)


def scaled_size(collider: Collider, scale: Floats) -> Floats:
    """Return the sides of a box, sphere or capsule, keeping the round ones round."""
    size = np.abs(scale) * collider.size
    if collider.kind == "sphere":
        size[:] = size.max()
    elif collider.kind == "capsule":
        size[::2] = size[::2].max()
        size[1] = size.max()
    return size


def filled_cells(model: EntityModel) -> tuple[Ints, NDArray[np.uint8]]:
    """Return the (n, 3) cells of a model that are not air, and their values."""
    if model.sparse is None:
        at = np.flatnonzero(model.data)
        return np.column_stack(np.unravel_index(at, model.size, order="F")), model.data[at]
    brick, z, y, x = at4 = np.nonzero(model.sparse.bricks)
    cells = model.sparse.coords[brick].astype(np.int64) * 8 + np.column_stack([x, y, z])
    return cells, model.sparse.bricks[at4]


def densities(roles: Sequence[Role]) -> Floats:
    """Return the mass of a voxel, by value."""
    return np.maximum([0, *((role.material or PLAIN).density for role in roles)], _LIGHTEST)


def weigh(
    matter: Matter, cells: Ints, values: NDArray[Any], roles: Sequence[Role]
) -> tuple[Floats, Floats, Floats]:
    """Return the middle, sides and mass of each box of a model with blocks."""
    boxes, owners = matter.all_boxes(cells)
    sides = boxes[:, 3:] - boxes[:, :3]
    return boxes[:, :3] + sides / 2, sides, densities(roles)[values[owners]] * sides.prod(axis=1)


def _measure(collider: Collider, scale: Floats) -> Solid:
    if collider.entity is not None:
        model = collider.entity.model
        cells, values = filled_cells(model)
        if (matter := matter_of(cells, values, model.roles)) is not None:
            middles, sides, masses = weigh(matter, cells, values, model.roles)
            middles, masses = (middles - model.anchor) * scale, masses * abs(scale.prod())
            return _from_cells(middles, masses, sides * np.abs(scale))
        masses = densities(model.roles)[values] * abs(scale.prod())
        return _from_cells((cells + 0.5 - model.anchor) * scale, masses, np.abs(scale))
    if collider.points is not None:
        return _from_hull(collider.points * scale)
    size = scaled_size(collider, scale)
    if collider.kind == "box":
        mass, inertia = size.prod(), (size @ size - size * size) / 12
    else:
        r, length = size[0] / 2, size[1] - size[0]
        tube, caps = np.pi * r * r * length, 4 / 3 * np.pi * r**3
        across = tube * (length**2 / 12 + r * r / 4)
        across += caps * (0.4 * r * r + length**2 / 4 + 3 * length * r / 8)
        mass = tube + caps
        inertia = np.array([across, (tube / 2 + 0.4 * caps) * r * r, across]) / mass
    samples = ((np.indices((3, 3, 3)).reshape(3, -1).T - 1) * size / 3).astype(np.float32)
    upright = np.eye(3), np.array([0, 0, 0, 1.0])
    shares = np.full(27, 1 / 27, np.float32)
    lo, hi, mass = -size / 2, size / 2, float(mass)
    return Solid(mass, mass, np.zeros(3), *upright, inertia, lo, hi, samples, shares)


def _from_hull(points: Floats, steps: int = 16) -> Solid:
    """Estimate from the points of a grid that lie inside the hull in each of many directions."""
    lo, hi = points.min(axis=0), points.max(axis=0)
    size = np.maximum(hi - lo, 0.02)
    ways = np.indices((7, 7, 7)).reshape(3, -1) - 3.0
    unit = (points - (lo + hi) / 2) / size
    furthest = np.array([(unit @ way).max() for way in ways.T])
    grid = (np.indices((steps,) * 3).reshape(3, -1).T + 0.5) / steps - 0.5
    inside = grid[(grid @ ways <= furthest + 1e-9).all(axis=1)]
    if not len(inside):  # flat
        inside = unit
    cell = size / steps
    solid = _from_cells(inside * size + (lo + hi) / 2, np.full(len(inside), cell.prod()), cell)
    solid.lo[:], solid.hi[:] = lo, hi
    return solid


def _from_cells(middles: Floats, masses: Floats, cell: Floats) -> Solid:
    """`cell` is the sides of all the boxes around `middles`, or of each."""
    mass = float(masses.sum())
    shares = masses / mass
    centre = shares @ middles
    offsets = middles - centre
    if cell.ndim == 1:
        columns = np.ascontiguousarray(middles.T)
        lo, hi = columns.min(axis=1) - cell / 2, columns.max(axis=1) + cell / 2
        squares, volume = cell * cell, float(cell.prod() * len(middles))
    else:
        lo, hi = (middles - cell / 2).min(axis=0), (middles + cell / 2).max(axis=0)
        squares, volume = shares @ (cell * cell), float(cell.prod(axis=1).sum())
    spread = (offsets.T * shares) @ offsets + np.diag(squares / 12)
    tensor = np.trace(spread) * np.eye(3) - spread
    inertia, axes, turn = tensor.diagonal().copy(), np.eye(3), np.array([0, 0, 0, 1.0])
    if np.abs(tensor - np.diag(inertia)).max() > 1e-3 * inertia.min():
        inertia, axes = np.linalg.eigh(tensor)
        axes[:, 0] *= np.sign(np.linalg.det(axes))
        turn = quaternion.from_matrix(axes)
    if len(offsets) > _SAMPLES:
        chosen = np.random.default_rng(0).integers(len(offsets), size=_SAMPLES)
        offsets, shares = offsets[chosen], shares[chosen] / shares[chosen].sum()
    samples, weights = offsets.astype(np.float32), shares.astype(np.float32)
    return Solid(mass, volume, centre, axes, turn, inertia, lo, hi, samples, weights)
