"""The window as a user interface sees it: its zoom, full screen, the keys' labels and a canvas."""

from typing import Any

from panda3d import core as p3d

from ..input import RAW, Window
from ._buffers import Uploads
from ._display import Display, size_of
from ._ui_canvas import UiCanvas


class PandaWindow(Window):
    def __init__(self, display: Display, uploads: Uploads, offscreen: bool) -> None:
        # A picture must not depend on the desktop that it happens to be made on.
        configured = p3d.ConfigVariableDouble("display-zoom").value
        zoom = configured if offscreen else display.pipe.get_display_zoom()
        super().__init__(on_desktop=not offscreen, zoom=zoom if zoom > 0 else 1.0)
        self.canvas: UiCanvas | None = None
        self._window: Any = display.win
        self._uploads = uploads
        self._windowed_size = size_of(display.win)

    @property
    def fullscreen(self) -> bool:
        if self.closed or not self.on_desktop:
            return super().fullscreen
        asked = self._window.get_requested_properties()
        return (asked if asked.has_fullscreen() else self._window.get_properties()).fullscreen

    def set_fullscreen(self, on: bool) -> None:
        if self.on_desktop and not self.closed and on != self.fullscreen:
            size = self._windowed_size
            if on:
                pipe = self._window.pipe
                self._windowed_size = size_of(self._window)
                size = pipe.get_display_width(), pipe.get_display_height()
            self._window.request_properties(p3d.WindowProperties(fullscreen=on, size=size))
        super().set_fullscreen(on)

    def key_label(self, control: str) -> str:
        key = control.removeprefix(RAW)
        if self.closed or not self.on_desktop or key == control or len(key) > 1:
            return key
        layout = self._window.get_keyboard_map()
        label = layout.get_mapped_button_label(key)
        button = layout.get_mapped_button(key)
        return label or (button.name if button else key)

    def open_canvas(self) -> UiCanvas:
        if self.canvas is None:
            self.canvas = UiCanvas(self._window, self._uploads)
        return self.canvas

    def close(self) -> None:
        if self.canvas is not None:
            self.canvas.close()
        self.closed, self.canvas, self._window = True, None, None
