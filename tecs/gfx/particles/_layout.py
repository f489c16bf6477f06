"""How particles and their styles lie in memory, for the kernels and the Python that calls them."""

from typing import Any, NamedTuple

import numpy as np

from ._emitter import MAX_KEYS

# A style is what the kernels need of one distinct emitter. A pair is (least, most).
STYLE = np.dtype(
    [
        ("key", np.int64),
        ("seed", np.int64),  # -1 for none
        ("burst", np.int64),
        ("rate", np.float64),
        ("duration", np.float64),
        ("life", np.float64, 2),
        ("box", np.float64, 3),
        ("radius", np.float64),
        ("axes", np.float64, (3, 3)),  # the direction, then two axes across it
        ("cone", np.float64),  # 1 - cos(spread)
        ("speed", np.float64, 2),
        ("gravity", np.float64, 3),
        ("drag", np.float64),
        ("spin", np.float64, 2),
        ("bounce", np.float64),
        ("slide", np.float64),  # 1 - friction
        ("size", np.float64, 2),
        ("size_lines", np.float32, (MAX_KEYS, 2)),  # the curve from each key on: intercept, slope
        ("size_spans", np.float32),  # its keys, less one
        ("size_peak", np.float32),  # its highest key
        ("collides", np.bool_),
        ("dies_on_hit", np.bool_),
        ("traits", np.uint8),
    ],
    align=True,
)
# What steers one row of a `Flight`.
RULE = np.dtype(
    [
        ("row", np.int64),
        ("seconds", np.float64),
        ("gravity", np.float64, 3),
        ("width", np.float64),
        ("bounce", np.float64),
        ("slide", np.float64),
        ("moved", np.float32, 3),  # written
        ("hit", np.bool_),  # written
    ],
    align=True,
)
BLENDED, SORTED, CUBE, CASTS, GLOWS = 1, 2, 4, 8, 16  # a style's traits
DEPTH_BUCKETS = 1 << 16
SAME_TIME = 1e-9  # seconds; sums of steps are not exact


class Rows(NamedTuple):
    """Particles, a row each."""

    position: Any
    velocity: Any
    moved: Any  # in the last step
    spin: Any
    angle: Any
    age: Any
    life: Any
    size: Any
    random: Any  # from 0 to 1, for what only the picture needs
    style: Any


ROW_TYPES = Rows(
    position=(np.float64, (3,)),
    velocity=(np.float32, (3,)),
    moved=(np.float32, (3,)),
    spin=(np.float32, (1,)),
    angle=(np.float32, ()),
    age=(np.float64, ()),
    life=(np.float64, ()),
    size=(np.float32, ()),
    random=(np.float32, ()),
    style=(np.int32, ()),
)


class Derived(NamedTuple):
    """What follows for each row from its style. It is never saved.

    A step moves a row by `velocity * glided + gravity * fallen`, and leaves it with
    `velocity * kept + gravity * glided`.
    """

    gravity: Any
    kept: Any
    glided: Any
    fallen: Any
    largest: Any  # size, over its whole life
    traits: Any


DERIVED_TYPES = Derived(
    gravity=(np.float32, (3,)),
    kept=(np.float32, ()),
    glided=(np.float32, ()),
    fallen=(np.float32, ()),
    largest=(np.float32, ()),
    traits=(np.int32, ()),
)


class Sources(NamedTuple):
    """Emitters, a row each. `identity` stands in for a seed. The last five are their progress."""

    style: Any
    identity: Any
    position: Any
    rotation: Any
    key: Any
    age: Any
    owed: Any
    born: Any
    last_position: Any


class Flight(NamedTuple):
    """Things that bounce: float64 positions, float32 velocities, and float32 rows of spin."""

    position: Any
    velocity: Any
    spin: Any


class Camera(NamedTuple):
    """Each axis is (x, y, z, offset) about the render origin, which is `origin` in the world.

    A point is in view if it is no further along `right` and `up`, either way, than along `forward`.
    """

    origin: tuple[float, ...]
    right: tuple[float, ...]
    up: tuple[float, ...]
    forward: tuple[float, ...]
    margin: float  # to add to its depth for each unit of a particle's size
    lag: float  # seconds by which the picture is behind the last step
    step: float
