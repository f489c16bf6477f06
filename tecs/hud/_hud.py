"""Text, pictures and a crosshair over the scene, pixel for pixel, anchored to its edges."""

import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..ecs import HasWorld, Phase, World, world_of
from ..support import lazy_module

if TYPE_CHECKING:
    from . import _lettering
else:
    _lettering = lazy_module(f"{__package__}._lettering")


_ANCHORS = {
    "top_left": (0, 0),
    "top": (0.5, 0),
    "top_right": (1, 0),
    "left": (0, 0.5),
    "center": (0.5, 0.5),
    "centre": (0.5, 0.5),
    "right": (1, 0.5),
    "bottom_left": (0, 1),
    "bottom": (0.5, 1),
    "bottom_right": (1, 1),
}
_MARGIN = 12
_CROSSHAIR = "tecs.crosshair"


def _crosshair() -> NDArray[np.uint8]:
    pixels = np.zeros((20, 20, 4), np.uint8)
    pixels[8:12, :] = pixels[:, 8:12] = (0, 0, 0, 130)
    pixels[9:11, 1:19] = pixels[1:19, 9:11] = 255
    return pixels


class Canvas(Protocol):
    """Where a back end draws the items."""

    def show(self, name: str, pixels: NDArray[np.uint8], place: tuple[float, ...]) -> None: ...
    def remove(self, name: str) -> None: ...
    def sync(self, visible: bool) -> None: ...


class Hud:
    """`app.hud`. Each item has a name, and stays until it is set again or removed.

    An `anchor` is "top_left", "top", "top_right", "left", "center" and so on. `offset` is the
    pixels inwards from it, or right and down on a centred axis; the default is 12 from an edge.
    Setting an item to what it already shows costs a comparison. Later items cover earlier ones.
    """

    __plugin__ = "tecs.hud.plugin"

    def __init__(self, world: World) -> None:
        self.open_canvas: Callable[[], Canvas] | None = None  # set by a back end that draws
        self._world = world
        self._started = False
        self._canvas: Canvas | None = None
        self._shown: dict[str, object] = {}
        self._left: dict[str, float] = {}  # seconds, of the items that go by themselves
        self.visible = True

    def text(
        self,
        name: str,
        text: str,
        *,
        anchor: str = "top_left",
        offset: tuple[int, int] | None = None,
        size: int = 18,
        color: str = "#ffffff",
        font: str | os.PathLike[str] | None = None,
        seconds: float = math.inf,
    ) -> None:
        """Show lines of text, `size` pixels to the em, with a dark outline, for `seconds`.

        `color` is sRGB, with or without alpha. `font` is "Inter", the typeface of `tecs.ui`, or a
        TrueType or OpenType file. Raises AssetError if that cannot be read.
        """
        if not isinstance(text, str):
            raise TypeError(f"text takes a string, not {text!r}")
        if not 1 <= size <= 1024:
            raise ValueError(f"size is from 1 to 1024 pixels, not {size}")
        if not seconds > 0:
            raise ValueError(f"seconds must be positive, not {seconds}")
        place = _place(anchor, offset)
        look = (text, size, color, None if font is None else os.fspath(font), place[0])
        self._show(name, look, place, lambda: _lettering.draw(*look))
        if seconds < math.inf:
            self._left[name] = seconds

    def image(
        self,
        name: str,
        pixels: ArrayLike,
        *,
        anchor: str = "top_left",
        offset: tuple[int, int] | None = None,
    ) -> None:
        """Show (height, width, 3 or 4) uint8 sRGB pixels, top row first."""
        given = np.asarray(pixels)
        if given.dtype != np.uint8 or given.ndim != 3 or given.shape[2] not in (3, 4):
            raise ValueError(f"image takes (h, w, 3 or 4) uint8, not {given.shape} {given.dtype}")
        self._show(name, (given.shape, given.tobytes()), _place(anchor, offset), lambda: given)

    def remove(self, name: str) -> None:
        """Take an item away, if it is there."""
        self._left.pop(name, None)
        if self._shown.pop(name, None) is not None and self._canvas:
            self._canvas.remove(name)

    def __contains__(self, name: str) -> bool:
        return name in self._shown

    @property
    def names(self) -> tuple[str, ...]:
        """The items that are there, oldest first."""
        return tuple(self._shown)

    @property
    def crosshair(self) -> bool:
        """Whether a cross marks the middle of the picture."""
        return _CROSSHAIR in self

    @crosshair.setter
    def crosshair(self, on: bool) -> None:
        if on:
            self.image(_CROSSHAIR, _crosshair(), anchor="center")
        else:
            self.remove(_CROSSHAIR)

    def _show(
        self,
        name: str,
        look: object,
        place: tuple[float, ...],
        draw: Callable[[], NDArray[np.uint8]],
    ) -> None:
        if self._shown.get(name) != (look, place):
            self._start()
            pixels = draw()  # even with no canvas, so that a bad font or colour raises there too
            if self._canvas is not None:
                self._canvas.show(name, pixels, place)
            self._shown[name] = look, place
        self._left.pop(name, None)

    def _sync(self, dt: float) -> None:
        for name in list(self._left):
            self._left[name] -= dt
            if self._left[name] < 0:
                self.remove(name)
        if self._canvas is not None:
            self._canvas.sync(self.visible)

    def _start(self) -> None:
        self._canvas = self.open_canvas() if self.open_canvas else None
        if not self._started:
            self._started = True
            self._world.add_system(
                self._sync, phase=Phase.RENDER, name="tecs.hud", derived=True, real_time=True
            )
            self._sync(0.0)


def plugin(app: World | HasWorld) -> None:
    """Give a world a `Hud` resource. An `App` does this."""
    world = world_of(app)
    if Hud not in world.resources:
        world.resources.add(Hud(world))


def _place(anchor: str, offset: tuple[int, int] | None) -> tuple[float, float, float, float]:
    """Return the anchor as shares of the width and height, then the pixels right and down."""
    if anchor not in _ANCHORS:
        raise ValueError(f"anchor is one of {', '.join(_ANCHORS)}, not {anchor!r}")
    x, y = _ANCHORS[anchor]
    if offset is None:
        offset = 0 if x == 0.5 else _MARGIN, 0 if y == 0.5 else _MARGIN
    if len(offset) != 2 or not all(map(math.isfinite, offset)):
        raise ValueError(f"offset is two numbers of pixels, not {offset!r}")
    dx, dy = offset
    return x, y, -dx if x == 1 else dx, -dy if y == 1 else dy
