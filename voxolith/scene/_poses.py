"""Positions, rotations and scales in float64, which compose as the engine's hierarchy does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tecs import Transform3D
from tecs.support import quaternion

Numbers = tuple[float, ...]


def _numbers(values: ArrayLike) -> Numbers:
    return tuple(np.asarray(values, float).tolist())


def _reflected(rotation: ArrayLike, scale: Numbers) -> Numbers:
    """Return a rotation as it looks in the mirrors of a scale's negative axes."""
    x, y, z = np.sign(scale)
    return _numbers(np.multiply(rotation, (y * z, x * z, x * y, 1)))


class Pose(NamedTuple):
    position: Numbers = (0.0, 0.0, 0.0)
    rotation: Numbers = (0.0, 0.0, 0.0, 1.0)
    scale: Numbers = (1.0, 1.0, 1.0)

    @classmethod
    def of(cls, at: Transform3D) -> "Pose":
        return cls(_numbers(at.position), _numbers(at.rotation), _numbers(at.scale))

    def transform(self) -> Transform3D:
        return Transform3D(*self)

    def axes(self) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
        """Return the 3x3 matrix that scales and turns."""
        return np.multiply(quaternion.to_matrix(self.rotation), self.scale, dtype=np.float64)

    def moved(self, offset: ArrayLike) -> "Pose":
        return self._replace(position=_numbers(np.add(self.position, offset)))

    def then(self, child: "Pose") -> "Pose":
        """Return where a child is, given its pose within this one."""
        turn = quaternion.multiply(self.rotation, _reflected(child.rotation, self.scale))
        position = self.position + self.axes() @ child.position
        return Pose(*map(_numbers, (position, turn, np.multiply(self.scale, child.scale))))

    def relative(self, child: "Pose") -> "Pose":
        """Return the pose within this one that puts a child where it is."""
        back = np.multiply(self.rotation, (-1, -1, -1, 1))
        position = quaternion.to_matrix(back) @ np.subtract(child.position, self.position)
        turn = _reflected(quaternion.multiply(back, child.rotation), self.scale)
        scale = np.divide(child.scale, self.scale)
        return Pose(_numbers(position / self.scale), turn, _numbers(scale))

    def unscaled(self) -> "Pose":
        """Return it at a scale of 1, with its Y and Z pointing as they did."""
        if self.scale == (1, 1, 1):
            return self
        flips = (self.scale[1] < 0, self.scale[2] < 0)
        turn = quaternion.multiply(self.rotation, _HALF_TURNS[flips])
        return Pose(self.position, _numbers(turn))

    def is_near(self, other: "Pose") -> bool:
        """Return whether they differ by no more than a file's rounded angles could make them."""
        return bool(
            np.abs(np.subtract(self.position, other.position)).max() < 1e-3
            and np.abs(self.axes() - other.axes()).max() < 1e-5 * max(map(abs, self.scale))
        )

    def is_on_grid(self) -> bool:
        """Return whether it stands upright, and takes whole cells to whole cells."""
        axes = self.axes()
        whole = np.rint(axes)
        return bool(
            np.abs(axes - whole).max() < 1e-5
            and whole[1, 1] == 1
            and np.abs(whole).sum() == len(whole) == np.abs(whole).any(axis=0).sum()
            and np.abs(self.position - np.rint(self.position)).max() < 1e-3
        )


# By whether they reverse Y, and Z.
_HALF_TURNS = {
    (False, False): (0, 0, 0, 1),
    (False, True): (0, 1, 0, 0),
    (True, False): (0, 0, 1, 0),
    (True, True): (1, 0, 0, 0),
}
