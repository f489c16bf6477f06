"""The calls that drive animation. An instance, a rig and a crowd all get them from here."""

import functools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Real
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._material import MeshMaterial
from . import _events, _looks, _players, _turns
from . import _layout as at
from ._mixer import Looks, Mask
from ._players import Blend
from ._rig import Array
from ._selection import Commit, Selection

P = ParamSpec("P")
C = TypeVar("C", bound="Controls")

CONTROLS: set[str] = set()  # the names of the calls that change something
_FAR = 1e30  # no number beyond this is taken, so that the kernel's products stay finite
_PAST_A_TURN = 6.3  # a greater angle was meant in degrees


def _control(method: Callable[Concatenate[C, P], None]) -> Callable[Concatenate[C, P], None]:
    """Mark a call as one that `PendingControls` may have to make again later."""
    CONTROLS.add(method.__name__)

    @functools.wraps(method)
    def call(self: C, /, *args: P.args, **kwargs: P.kwargs) -> None:
        method(self, *args, **kwargs)
        self._called(method.__name__, args, kwargs)

    return call


def checked_seconds(value: float, what: str) -> float:
    if isinstance(value, str | None):
        raise TypeError(f"{what} must be a number, not {value!r:.60}")
    if not 0 <= value < math.inf:
        raise ValueError(f"{what} must be a finite number, zero or more, not {value}")
    return float(value)


def check_blend(clip: object) -> None:
    """Check all that can be known of a blend without its model. Anything else passes."""
    if isinstance(clip, Mapping):
        values = list(clip.values())
        if not all(isinstance(value, Real) for value in values):
            raise TypeError(f"A blend maps each clip to a number, not {clip!r:.80}")
        if not 0 < len(set(values)) == len(values) or not all(abs(v) <= _FAR for v in values):
            raise ValueError(f"A blend needs clips with distinct, finite values, not {clip!r:.80}")


def _checked_name(name: object, what: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"{what} is given by its name, not as {name!r:.60}")
    if not name:
        raise ValueError(f"{what} needs a name that is not empty")
    return str(name)


def _checked_layer(layer: str | None) -> str | None:
    return None if layer is None else _checked_name(layer, "A layer")


def _checked_mask(joints: str | Collection[str] | Mapping[str, float] | None) -> Mask:
    if joints is None:
        return None
    if not isinstance(joints, Collection):
        raise TypeError(f"joints is a name, a list of names or a dictionary, not {joints!r:.60}")
    if not isinstance(joints, Mapping):
        joints = dict.fromkeys([joints] if isinstance(joints, str) else joints, 1.0)
    if not all(0 <= weight <= 1 for weight in joints.values()) or not any(joints.values()):
        raise ValueError(f"A mask needs weights from 0 to 1, and one above 0, not {joints!r:.80}")
    return tuple(sorted((_checked_name(j, "A joint"), float(w)) for j, w in joints.items()))


class Controls:
    """Plays clips, blends and layers, marks times and turns joints.

    A clip is a name or an index. A blend is a dictionary from clips to values of a parameter, and
    goes wherever a clip does. `layer=None` is the base, which moves the whole body. On a `Crowd`,
    a speed, time, value, weight, rotation, target or limit may be an array with a row for each
    entity. An unknown name or a bad number raises ValueError, and changes nothing.
    """

    _slowest = 0.0  # the least speed that `play` takes for the base

    def _selections(self) -> tuple[Sequence[Selection], int | None]:
        """Return the instances by model, and how many entities a crowd has."""
        raise NotImplementedError

    def _called(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Runs after each call that succeeded."""

    def _apply(self, control: Callable[..., Commit], *args: Any) -> None:
        selections, count = self._selections()
        values = [arg.spread(count) if isinstance(arg, _Each) else arg for arg in args]
        each = [isinstance(arg, _Each) for arg in args]
        commits = [
            control(
                chosen, *(v[chosen.places] if e else v for v, e in zip(values, each, strict=True))
            )
            for chosen in selections
        ]
        for commit in commits:
            commit()
        if control is not _players.set_column or args[-1] is not None:  # not a rate of the base
            for chosen in selections:
                chosen.batch.revisions[chosen.slots] += 1

    def _are_playing(self, clip: str | int | Blend | None, layer: str | None) -> Array:
        check_blend(clip)
        selections, count = self._selections()
        playing = np.zeros(1 if count is None else count, bool)
        for chosen in selections:
            playing[chosen.places] = _players.are_playing(chosen, clip, _checked_layer(layer))
        return playing

    @_control
    def play(
        self,
        clip: str | int | Blend,
        *,
        speed: ArrayLike = 1,
        loop: bool = True,
        playing: bool = True,
        fade: float = 0,
        layer: str | None = None,
    ) -> None:
        """Start a clip from its beginning, blending in from the present pose over `fade` seconds.

        The old clip goes on playing while it fades. `speed` does not affect the fade. On a layer, a
        clip that does not loop fades out again after its end, unless the layer holds.
        """
        check_blend(clip)
        speeds = _Each(speed, "speed", self._slowest if layer is None else 0)
        options = bool(loop), bool(playing), checked_seconds(fade, "fade"), _checked_layer(layer)
        self._apply(_players.play, clip, speeds, *options)

    @_control
    def add_layer(
        self,
        name: str,
        joints: str | Collection[str] | Mapping[str, float] | None = None,
        *,
        weight: ArrayLike = 1,
        hold: bool = False,
    ) -> None:
        """Add a layer on top of the others, or redefine the one that has this name.

        Its clips move `joints` and all beneath them, or with None the whole body. A dictionary
        gives each a weight from 0 to 1, which holds down to the next joint that it names. With
        `hold`, a clip's last pose stays until `stop`.
        """
        name, mask = _checked_name(name, "A layer"), _checked_mask(joints)
        self._apply(_players.add_layer, name, mask, _Each(weight, "weight", 0, 1), bool(hold))

    @_control
    def stop(self, layer: str, *, fade: float = 0) -> None:
        """Give a layer's joints back to what is beneath it. Its clip has no more events."""
        self._apply(_players.stop, _checked_name(layer, "A layer"), checked_seconds(fade, "fade"))

    @_control
    def set_weight(self, weight: ArrayLike, *, layer: str) -> None:
        """Set how much of a layer shows, from 0 to 1."""
        weights, layer = _Each(weight, "weight", 0, 1), _checked_name(layer, "A layer")
        self._apply(_players.set_column, at.WEIGHT, weights, layer)

    @_control
    def set_blend(self, value: ArrayLike, *, layer: str | None = None) -> None:
        """Set the parameter that mixes a blend. It starts at 0, and lasts through other clips."""
        self._apply(_players.set_column, at.VALUE, _Each(value, "value"), _checked_layer(layer))

    @_control
    def set_speed(self, speed: ArrayLike, *, layer: str | None = None) -> None:
        """Set the factor on elapsed time, until the next `play`. At 0 the clip stands still."""
        self._apply(_players.set_column, at.SPEED, _Each(speed, "speed", 0), _checked_layer(layer))

    @_control
    def set_time(self, time: ArrayLike, *, layer: str | None = None) -> None:
        """Jump to some seconds into the clip, or to a fraction of a blend's cycle.

        Time wraps if the clip loops. This ends any fade, and passes no marker.
        """
        self._apply(_players.set_time, _Each(time, "time", 0), _checked_layer(layer))

    @_control
    def mark(self, clip: str | int, time: float, name: str) -> None:
        """Have a `MarkerReached` emitted whenever a clip passes `time` seconds, on any layer."""
        time, name = checked_seconds(time, "A marker's time"), _checked_name(name, "A marker")
        self._apply(_events.mark, clip, time, name)

    @_control
    def unmark(self, name: str) -> None:
        """Remove the markers that have this name."""
        self._apply(_events.unmark, _checked_name(name, "A marker"))

    @_control
    def turn_joint(self, joint: str, rotation: ArrayLike) -> None:
        """Add a quaternion to a joint's animated pose, until `release_joint` or another turn.

        Its axes are the model's as the joint has them in the rest pose, and move with the joint.
        """
        rotations = _Each(rotation, "rotation", width=4)
        lengths = np.linalg.norm(rotations.values, axis=-1, keepdims=True)
        if not (lengths > 1e-9).all():
            raise ValueError("A rotation must be a quaternion whose length is not zero")
        rotations.values = rotations.values / lengths
        self._apply(_turns.turn_joint, _checked_name(joint, "A joint"), rotations)

    @_control
    def look_at(
        self,
        joint: str,
        target: ArrayLike,
        *,
        forward: ArrayLike = (0, 0, 1),
        limit: ArrayLike = math.pi,
        weight: ArrayLike = 1,
    ) -> None:
        """Keep a joint facing a point in the world, until `release_joint` or another turn.

        `forward` is the way that it faces in the rest pose, in the model's axes. It turns sideways
        and then up or down, each by at most `limit` radians, and goes `weight` of the way.
        """
        (ahead,) = _Each(forward, "forward", width=3).spread(None)
        if np.linalg.norm(ahead) < 1e-9:
            raise ValueError("forward must be a direction whose length is not zero")
        if isinstance(target, int | np.integer):
            raise TypeError(
                f"look_at takes a point, not {target}. For an entity, pass its position"
            )
        joint, targets = _checked_name(joint, "A joint"), _Each(target, "target", width=3)
        limits, weights = _Each(limit, "limit", 0), _Each(weight, "weight", 0, 1)
        if (limits.values > _PAST_A_TURN).any():
            raise ValueError(
                f"limit is in radians, and {limits.values.max():g} is over a full turn"
            )
        self._apply(_turns.look_at, joint, targets, tuple(ahead.tolist()), limits, weights)

    @_control
    def release_joint(self, joint: str) -> None:
        """Leave a joint to the clips again."""
        self._apply(_turns.release_joint, _checked_name(joint, "A joint"))


class MeshControls(Controls):
    """Also hides a glTF model's meshes, and swaps their materials."""

    def hide(self, *names: str) -> None:
        """Hide the meshes and lights that have these names, or lie beneath a node that has."""
        self._choose(names, Looks.HIDDEN)

    def show(self, *names: str) -> None:
        """Undo `hide`. This also shows what the file or a clip hides."""
        self._choose(names, Looks.SHOWN)

    def set_material(
        self, name: str, material: MeshMaterial | None, *, replacing: str | None = None
    ) -> None:
        """Draw a named mesh in another material, or with None in its own again.

        `replacing` picks one of the mesh's several materials, by its name in the file.
        """
        if not isinstance(material, MeshMaterial | None):
            raise TypeError(f"set_material takes a MeshMaterial or None, not {material!r:.60}")
        self._apply(_looks.set_material, _checked_name(name, "A mesh"), material, replacing)
        self._restyled()

    def reset_meshes(self) -> None:
        """Undo every `hide`, `show` and `set_material`."""
        self._apply(_looks.reset)
        self._restyled()

    def _choose(self, names: Sequence[str], choice: int) -> None:
        self._apply(_looks.choose, [_checked_name(name, "A mesh") for name in names], choice)
        self._restyled()

    def _restyled(self) -> None:
        """Runs after each change to the meshes."""


class _Each:
    """A checked argument: one value for all, or for a crowd one for each entity."""

    def __init__(
        self, value: ArrayLike, what: str, low: float = -_FAR, high: float = _FAR, *, width: int = 0
    ) -> None:
        given = np.asarray(value)
        if given.dtype.kind not in "biuf":
            raise TypeError(f"{what} takes numbers, not {value!r:.60}")
        self.values: Array = given.astype(np.float64)
        self._what, self._shape = what, (width,) if width else ()
        if width and given.shape[-1:] != self._shape:
            raise ValueError(f"{what} takes {width} numbers, not {value!r:.60}")
        if not ((self.values >= low) & (self.values <= high)).all():
            rule = "" if low < 0 else ", zero or more" if high > 1 else " from 0 to 1"
            raise ValueError(f"{what} must be a finite number{rule}, not {value!r:.60}")

    def spread(self, count: int | None) -> Array:
        """Return a row for each of a crowd's entities, or one row if `count` is None."""
        if self.values.shape == self._shape:
            return self.values[None].repeat(1 if count is None else count, axis=0)
        if self.values.shape != (count, *self._shape):
            each = "" if count is None else f", or one for each of {count} entities"
            raise ValueError(f"{self._what} takes one value{each}, not shape {self.values.shape}")
        return self.values
