"""`Label3D` and `HealthBar`. With one offset, the label stands on the bar."""

import math
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from ...ecs import Transform3D, Vec2, Vec3, Vec4, component
from .. import _checks as check


@component(
    frozen=True,
    requires=[Transform3D],
    serialize=lambda label: dict(vars(label)),
    deserialize=lambda saved: Label3D(**saved),
)
class Label3D:
    """Text that stands on its entity's position plus `offset`, faces the camera and is not lit.

    It is immutable: set another to change it. The text has no markup, so any string is safe to
    show. Colors are sRGB "#rrggbb" or "#rrggbbaa", or linear numbers.
    """

    text: str = ""
    _: KW_ONLY
    size: float = 0.3  # of the font, in units
    pixels: float | None = None  # a size on the screen instead, whatever the distance
    offset: tuple[float, float, float] = (0, 0, 0)  # along the world's axes
    color: str | tuple[float, ...] = (1, 1, 1, 1)
    outline: str | tuple[float, ...] = (0, 0, 0, 1)  # an alpha of 0 leaves it out
    background: str | tuple[float, ...] = (0, 0, 0, 0)
    max_distance: float | None = None  # it fades over the last tenth of this
    through_walls: bool = False

    def __post_init__(self) -> None:
        values = vars(self)
        if not isinstance(values["text"], str):
            raise TypeError(f"A Label3D takes a string, not {self.text!r:.60}")
        values["text"] = "".join(self.text)  # a plain str, whatever its class was
        values["size"] = check.number("Label3D.size", self.size)
        values["offset"] = check.vector("Label3D.offset", self.offset)
        values["through_walls"] = check.flag("Label3D.through_walls", self.through_walls)
        for name in ("color", "outline", "background"):
            values[name] = check.color(f"Label3D.{name}", values[name])
        for name, most in (("pixels", 4096), ("max_distance", math.inf)):
            if values[name] is not None:
                values[name] = check.number(f"Label3D.{name}", values[name], 0, most)


@component(requires=[Transform3D])
class HealthBar:
    """A bar that hangs from its entity's position plus `offset`, filled to `value / maximum`.

    Its fields are columns, so one system can write the values of all. Colors are linear RGBA.
    """

    value: float = 1.0
    maximum: float = 1.0
    size: Vec2 = (1, 0.12)  # in units
    offset: Vec3 = (0, 0, 0)  # along the world's axes
    color: Vec4 = (0.1, 0.65, 0.08, 1)
    background: Vec4 = (0.01, 0.01, 0.01, 0.8)
    max_distance: float = math.inf  # it fades over the last tenth of this
    hides_when_full: bool = False
    through_walls: bool = False

    def __post_init__(self) -> None:
        for name in ("maximum", "size", "color", "background", "max_distance"):
            value: Any = getattr(self, name)
            if not np.all(value >= 0):
                raise ValueError(f"HealthBar.{name} must be zero or more, not {value}")
        if np.isnan(self.value).any() or not np.isfinite(self.offset).all():
            raise ValueError(f"A HealthBar needs a value and a finite offset, unlike {self}")
