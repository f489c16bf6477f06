"""Skeletons and their animations. Each voxel follows one bone rigidly."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import LARGEST, Point, as_point, frozen

MAX_BONES = 256  # a voxel's bone is one byte
_WIDTHS = {"rotation": 4, "translation": 3}


@dataclass(frozen=True)
class Bone:
    """A part that turns about `pivot`, a point in the model's box. `parent` is a bone's name."""

    name: str
    pivot: Point
    parent: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.parent, str | None):
            raise TypeError(
                f"A bone's name and parent are strings, not {self.name!r} and {self.parent!r}"
            )
        object.__setattr__(self, "pivot", as_point(self.pivot, "A pivot"))


@dataclass(frozen=True, init=False)
class Rig:
    """From 1 to 256 bones with distinct names, each after its parent. There may be many roots."""

    bones: tuple[Bone, ...]

    def __init__(self, bones: Iterable[Bone]) -> None:
        object.__setattr__(self, "bones", tuple(bones))
        if not 1 <= len(self.bones) <= MAX_BONES:
            raise ValueError(f"A rig has from 1 to {MAX_BONES} bones, not {len(self.bones)}")
        earlier: set[str] = set()
        for bone in self.bones:
            if not isinstance(bone, Bone):
                raise TypeError(f"A rig is made of Bone objects, not {bone!r}")
            if bone.name in earlier:
                raise ValueError(f"Two bones are called {bone.name!r}")
            if bone.parent is not None and bone.parent not in earlier:
                raise ValueError(f"The parent {bone.parent!r} of {bone.name!r} must come before it")
            earlier.add(bone.name)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {bone.name: number for number, bone in enumerate(self.bones)}

    def index(self, name: str) -> int:
        """Return a bone's number, as `EntityModel.bones` holds it. Raises ValueError."""
        if name not in self._indices:
            raise ValueError(f"The rig has no bone {name!r}; it has {', '.join(self._indices)}")
        return self._indices[name]

    @cached_property
    def parents(self) -> NDArray[np.int32]:
        """Each bone's parent's number, or -1 for a root. Read-only."""
        numbers = [-1 if b.parent is None else self._indices[b.parent] for b in self.bones]
        return frozen(np.array(numbers, np.int32))

    @cached_property
    def pivots(self) -> NDArray[np.float64]:
        """The pivots as a read-only (bones, 3) array."""
        return frozen(np.array([bone.pivot for bone in self.bones]))


@dataclass(frozen=True, eq=False, init=False)
class Track:
    """Keyframes for one bone: increasing `times` in seconds, and a row of `values` for each.

    A "rotation" is a quaternion (x, y, z, w) about the bone's pivot. A "translation" is an offset
    in cells from the rest position. Both are relative to the parent. Between keys, "linear" glides
    (rotations by the shorter arc) and "step" holds. Outside them, the nearest key holds.
    """

    bone: str
    path: Literal["rotation", "translation"]
    times: NDArray[np.float64]
    values: NDArray[np.float64]
    interpolation: Literal["linear", "step"]

    def __init__(
        self,
        bone: str,
        path: Literal["rotation", "translation"],
        times: ArrayLike,
        values: ArrayLike,
        *,
        interpolation: Literal["linear", "step"] = "linear",
    ) -> None:
        if not isinstance(bone, str):
            raise TypeError(f"A track names its bone with a string, not {bone!r}")
        if path not in _WIDTHS:
            raise ValueError(f'A track\'s path is "rotation" or "translation", not {path!r}')
        if interpolation not in ("linear", "step"):
            raise ValueError(f'Interpolation is "linear" or "step", not {interpolation!r}')
        when, keys = np.array(times, np.float64), np.array(values, np.float64, order="C")
        what = f"The {path} of {bone!r}"
        if when.ndim != 1 or not when.size or keys.shape != (when.size, _WIDTHS[path]):
            raise ValueError(
                f"{what} takes n times and (n, {_WIDTHS[path]}) values, with n at least 1, "
                f"not {when.shape} and {keys.shape}"
            )
        if not (np.isfinite(when).all() and np.isfinite(keys).all()):
            raise ValueError(f"{what} has a number that is not finite")
        if max(when.max(), 0 if path == "rotation" else np.abs(keys).max()) > LARGEST:
            raise ValueError(f"{what} has a number too large for float32, in which clips play")
        if when[0] < 0 or (np.diff(when) <= 0).any():
            raise ValueError(f"{what} needs times that increase, from 0 or later")
        if path == "rotation":
            lengths = np.linalg.norm(keys, axis=1, keepdims=True)
            if not (np.isfinite(lengths) & (lengths > 1e-9)).all():
                raise ValueError(f"{what} has a quaternion with no usable length")
            keys /= lengths
        vars(self).update(
            bone=bone,
            path=path,
            times=frozen(when),
            values=frozen(keys),
            interpolation=interpolation,
        )


@dataclass(frozen=True, eq=False, init=False)
class Clip:
    """A named animation of `duration` seconds. A bone with no track stays at rest on its parent.

    Outside 0 to `duration`, a clip repeats if `loop` is set, and otherwise holds its nearer end.
    """

    name: str
    duration: float
    tracks: tuple[Track, ...]
    loop: bool

    def __init__(
        self, name: str, duration: float, tracks: Iterable[Track] = (), *, loop: bool = True
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"A clip's name is a string, not {name!r}")
        if not math.isfinite(duration) or duration < 0:
            raise ValueError(f"The duration of {name!r} is 0 seconds or more, not {duration!r}")
        vars(self).update(
            name=name, duration=float(duration), tracks=tuple(tracks), loop=bool(loop)
        )
        seen = set()
        for track in self.tracks:
            if not isinstance(track, Track):
                raise TypeError(f"A clip is made of Track objects, not {track!r}")
            what = f"the {track.path} of {track.bone!r}"
            if (track.bone, track.path) in seen:
                raise ValueError(f"{name!r} has two tracks for {what}")
            if track.times[-1] > duration * (1 + 1e-6):
                raise ValueError(f"{name!r} ends at {duration:g} s, before the last key of {what}")
            seen.add((track.bone, track.path))
