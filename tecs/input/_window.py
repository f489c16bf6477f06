"""What a user interface asks of the window. This one shows nothing; a back end has its own."""

from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from ..ecs import World
from ._controls import RAW

if TYPE_CHECKING:
    from ._clipboard import Clipboard


class QuadCanvas(Protocol):
    """Draws a user interface: the rows of `tecs.ui`'s painter, and its two atlases."""

    def set_quads(self, quads: NDArray[np.float32], size: tuple[int, int]) -> None: ...
    def set_atlas(self, name: str, pixels: NDArray[np.uint8]) -> None: ...


class Window:
    """A resource, from `window_of`."""

    def __init__(self, *, on_desktop: bool = False, zoom: float = 1.0) -> None:
        self.on_desktop = on_desktop
        self.zoom = zoom  # the desktop's scale for text and controls: 2 at 200%
        self.closed = False
        self._fullscreen = False

    @cached_property
    def clipboard(self) -> "Clipboard":
        """The desktop's, or else one that this app keeps to itself."""
        from ._clipboard import Clipboard

        return Clipboard(shared=self.on_desktop)

    @property
    def fullscreen(self) -> bool:
        return self._fullscreen

    def set_fullscreen(self, on: bool) -> None:
        self._fullscreen = on

    def key_label(self, control: str) -> str:
        """Return what the player's keyboard prints on a key that is named by its place."""
        return control.removeprefix(RAW)

    def open_canvas(self) -> QuadCanvas | None:
        return None


def window_of(world: World) -> Window:
    """Return the world's window, which shows nothing unless a back end has added its own."""
    return world.resources.get(Window) or world.resources.add(Window())
