"""What is drawn behind a widget, stretched to its size."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _checks as checks
from ._pictures import Source, picture


@dataclass(frozen=True)
class Flat:
    """A skin of one color, with rounded corners, a border and a soft shadow that far out."""

    color: str
    _: KW_ONLY
    radius: float = 0
    border: str | None = None
    border_width: float = 1
    shadow: float = 0

    def __post_init__(self) -> None:
        checks.color("color", self.color)
        checks.optional(checks.color)("border", self.border)
        for name in ("radius", "border_width", "shadow"):
            checks.length(name, getattr(self, name))


class NineSlice:
    """A skin from an image file or pixels, whose corners keep their shape as the rest stretches.

    `border` is the corners' size in texels: one number, (x, y), or (left, top, right, bottom).
    A texel is `scale` units wide, and stays sharp unless `smooth`.
    """

    def __init__(
        self,
        image: Source,
        border: int | tuple[int, ...],
        *,
        scale: float = 1,
        smooth: bool = False,
    ) -> None:
        self._picture = found = picture("image", image)
        self._border = left, top, right, bottom = checks.sides("border", border)
        self._scale = checks.positive("scale", scale)
        self._smooth = checks.flag("smooth", smooth)
        if left + right >= found.width or top + bottom >= found.height:
            raise ValueError(
                f"A border of {border} leaves no middle in {found.width} by {found.height} pixels"
            )


Skin = Flat | NineSlice


def skin(name: str, value: Any) -> Skin:
    if not isinstance(value, (Flat, NineSlice)):
        raise TypeError(f"{name} is a Flat or a NineSlice, not {value!r:.80}")
    return value
