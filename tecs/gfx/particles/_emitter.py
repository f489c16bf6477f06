"""`ParticleEmitter`, which says what particles are like, and how far each entity's has got."""

import hashlib
import math
import os
from dataclasses import KW_ONLY, fields
from functools import cached_property
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ...ecs import DVec3, Numeric, Transform3D, component
from ...support import read_image
from .. import _checks as check
from .._material import Image

PLUGIN = "tecs.gfx.particles.plugin"
MAX_KEYS = 16  # of a curve; a power of two
MAX_BURST = 10_000_000
_STEADY_RATE = 20.0
_LARGEST_TEXTURE = 4096

Span = float | tuple[float, float]
Color = str | tuple[float, ...]
Triple = tuple[float, float, float]

_DIGESTS: WeakKeyDictionary[Image, bytes] = WeakKeyDictionary()
_IMAGES: WeakValueDictionary[bytes, Image] = WeakValueDictionary()


@component
class EmitterProgress:
    """How far an entity's emitter has got. Only the engine writes it."""

    key: int = 0  # of the emitter that it counts for; any other starts afresh
    age: Annotated[float, Numeric(np.float64)] = 0.0
    owed: Annotated[float, Numeric(np.float64)] = 0.0  # the share of a particle that is due
    born: int = 0
    position: DVec3 = (math.nan, math.nan, math.nan)  # at the last step


@component(frozen=True, requires=[Transform3D, EmitterProgress], plugin=PLUGIN)
class ParticleEmitter:
    """Gives off particles at its entity: a `burst` at once, and `rate` a second from then on.

    It is immutable, and entities may share one. Setting a different one starts it afresh. A pair
    is a range from which each particle draws. A curve is up to 16 keys, spread evenly over a
    particle's life. Raises ValueError or TypeError for a bad field, and AssetError for a texture
    that cannot be read.
    """

    _: KW_ONLY
    rate: float | None = None  # particles a second: 20, or 0 with a burst
    burst: int = 0
    duration: float | None = None  # seconds until the stream ends
    seed: int | None = None  # without one, each entity's particles differ
    life: Span = 1.0  # seconds
    box: Triple = (0, 0, 0)  # they start anywhere in a box of this size,
    radius: float = 0.0  # and this far from there at most
    direction: Triple = (0, 1, 0)  # in the entity's space
    spread: float = 0.4  # radians from `direction`; pi is all round
    speed: Span = 2.0
    gravity: Triple = (0, 0, 0)  # in the world's space, so it also serves as wind
    drag: float = 0.0  # the speed falls by a factor of e in 1 / drag seconds
    spin: Span = 0.0  # radians a second
    bounce: float | None = None  # the share of speed that a wall gives back; None passes through
    friction: float = 0.3  # the share of speed along a wall that a bounce takes
    dies_on_hit: bool = False
    shape: Literal["billboard", "cube"] = "billboard"
    size: Span = 0.2
    size_curve: tuple[float, ...] = (1.0,)  # multiplies the size
    color: Color = (1, 1, 1, 1)
    color_curve: tuple[Color, ...] = ((1, 1, 1, 1),)  # multiplies the color
    brightness: Span = 1.0  # so does this
    blend: Literal["opaque", "alpha", "additive"] | None = None  # opaque cubes, alpha billboards
    lit: bool = True  # additive ones never are
    emission: float = 0.0  # emitted light, as a multiple of the color
    casts_shadow: bool = False  # for opaque cubes
    texture: str | os.PathLike[str] | NDArray[np.integer[Any]] | Image | None = None
    patch: float = 1.0  # the share of the texture's width that each shows, from anywhere in it
    pixelated: bool = False

    def __post_init__(self) -> None:
        values = vars(self)
        for name, checked in _CHECKS.items():
            if values[name] is not None or name not in _OPTIONAL:
                values[name] = checked(f"ParticleEmitter.{name}", values[name])
        if self.rate is None:
            values["rate"] = 0.0 if self.burst else _STEADY_RATE
        if self.blend is None:
            values["blend"] = "opaque" if self.shape == "cube" else "alpha"
        if not any(self.direction):
            raise ValueError("ParticleEmitter.direction cannot be zero: set speed=0 instead")
        if self.casts_shadow and (self.shape, self.blend) != ("cube", "opaque"):
            raise ValueError("Only particles that are opaque cubes can cast a shadow")

    @cached_property
    def _key(self) -> int:
        """A number above zero that equal emitters share, in every process."""
        values = [getattr(self, field.name) for field in fields(self) if field.name != "texture"]
        image = b"" if self.texture is None else _DIGESTS[_image("texture", self.texture)]
        digest = hashlib.blake2b(repr(values).encode() + image, digest_size=8).digest()
        return int.from_bytes(digest, "little") >> 1 | 1


def _image(what: str, source: Any) -> Image:
    """Equal pixels give one object, so that emitters compare by content and upload it once."""
    if isinstance(source, Image):
        if source in _DIGESTS:
            return source
        source = source.pixels
    if isinstance(source, str | os.PathLike):
        source = read_image(source, _LARGEST_TEXTURE)
    given = np.asarray(source)
    if given.dtype.kind not in "iu":
        raise TypeError(f"{what} is a path, or integers from 0 to 255, not {source!r:.60}")
    if given.ndim != 3 or given.shape[2] not in (3, 4):
        raise ValueError(f"{what} has shape (h, w, 3) or (h, w, 4), not {given.shape}")
    if not given.size or max(given.shape) > _LARGEST_TEXTURE:
        raise ValueError(f"{what} is 1 to {_LARGEST_TEXTURE} pixels a side, not {given.shape[:2]}")
    if given.min() < 0 or given.max() > 255:
        raise ValueError(f"{what} holds 0 to 255, not {given.min()} to {given.max()}")
    pixels = np.full((*given.shape[:2], 4), 255, np.uint8)
    pixels[..., : given.shape[2]] = given
    pixels.flags.writeable = False
    digest = hashlib.sha256(b"%d %d " % pixels.shape[:2] + pixels.tobytes()).digest()
    image = _IMAGES.setdefault(digest, Image(pixels))
    _DIGESTS[image] = digest
    return image


def _curve(key: Any, kind: str) -> Any:
    def checked(what: str, value: Any) -> tuple[Any, ...]:
        keys = check.several(what, value, range(1, MAX_KEYS + 1), f"1 to {MAX_KEYS} {kind}")
        return tuple(key(f"A key of {what}", each) for each in keys)

    return checked


def _within(least: float, most: float) -> Any:
    return lambda what, value: check.number(what, value, least, most)


def _spread(what: str, value: Any) -> float:
    if check.number(what, value) > math.pi + 1e-3:  # which lets 3.142 through
        raise ValueError(f"{what} is in radians, from 0 to math.pi, not {value}")
    return float(value)


_OPTIONAL = {"rate", "duration", "seed", "bounce", "blend", "texture"}
_CHECKS: dict[str, Any] = {
    "rate": check.number,
    "burst": lambda what, value: check.whole(what, value, MAX_BURST),
    "duration": _within(0, math.inf),
    "seed": lambda what, value: check.whole(what, value, 2**63 - 1),
    "life": lambda what, value: check.span(what, value, 1e-6),
    "box": lambda what, value: check.vector(what, value, 0),
    "radius": check.number,
    "direction": check.vector,
    "spread": _spread,
    "speed": lambda what, value: check.span(what, value, -check.LARGEST),
    "gravity": check.vector,
    "drag": check.number,
    "spin": lambda what, value: check.span(what, value, -check.LARGEST),
    "bounce": _within(0, 1),
    "friction": _within(0, 1),
    "dies_on_hit": check.flag,
    "shape": lambda what, value: check.choice(what, value, ("billboard", "cube")),
    "size": check.span,
    "size_curve": _curve(check.number, "numbers"),
    "color": check.color,
    "color_curve": _curve(check.color, "colors"),
    "brightness": check.span,
    "blend": lambda what, value: check.choice(what, value, ("opaque", "alpha", "additive")),
    "lit": check.flag,
    "emission": _within(0, 1e6),
    "casts_shadow": check.flag,
    "texture": _image,
    "patch": _within(1e-3, 1),
    "pixelated": check.flag,
}
