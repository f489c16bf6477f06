"""One ImGui context: its input, from a window or from a test, and its frames."""

import contextlib
import string
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from direct.showbase.DirectObject import DirectObject
from imgui_bundle import imgui
from panda3d import core as p3d

from tecs import App
from tecs.input import WheelFilter, window_of

from . import _theme
from ._painter import Painter

_K = imgui.Key
_SAME = "tab space enter escape backspace delete insert home end page_up page_down"
_MODIFIERS = {
    "control": _K.mod_ctrl,
    "shift": _K.mod_shift,
    "alt": _K.mod_alt,
    "meta": _K.mod_super,
}
# By Panda3D's names, which are also those of `app.input`.
KEYS = {
    **{name: imgui.Key[name] for name in (*string.ascii_lowercase, *_SAME.split())},
    **{digit: imgui.Key[f"_{digit}"] for digit in string.digits},
    **{f"f{number}": imgui.Key[f"f{number}"] for number in range(1, 13)},
    **{f"arrow_{way}": imgui.Key[f"{way}_arrow"] for way in ("left", "right", "up", "down")},
    "[": _K.left_bracket,
    "]": _K.right_bracket,
    "-": _K.minus,
    "=": _K.equal,
    **_MODIFIERS,
}
_BUTTONS = {"mouse1": 0, "mouse3": 1, "mouse2": 2}
_WHEEL = {"wheel_up": (0, 1), "wheel_down": (0, -1), "wheel_left": (1, 0), "wheel_right": (-1, 0)}
_PASTING = {"v": {"control", "meta"}, "insert": {"shift"}}
_LEAST_ROOM = (960, 540)  # units that the desktop's zoom leaves, if the window has as many pixels
_ZOOMS = (0.5, 4.0)
_NOWHERE = (-imgui.FLT_MAX, -imgui.FLT_MAX)


class Gui:
    """Widgets made inside `with gui.frame(dt):` are drawn over the app's picture, and captured.

    They are laid out in units of `zoom` pixels.

    A window feeds it by itself. `move`, `press`, `release` and `type` do the same offscreen.
    """

    def __init__(self, app: App) -> None:
        self._app, self._context = app, imgui.create_context()
        imgui.set_current_context(self._context)
        self.io = io = imgui.get_io()
        io.set_ini_filename(None)
        flags = imgui.BackendFlags_
        io.backend_flags |= flags.renderer_has_textures | flags.renderer_has_vtx_offset
        io.config_error_recovery_enable_assert = io.config_error_recovery_enable_tooltip = False
        io.config_error_recovery_enable_debug_log = True  # ImGui insists on one of the three
        self._context.debug_log_flags &= ~imgui.internal.DebugLogFlags_.output_to_tty
        io.config_mac_osx_behaviors = sys.platform == "darwin"
        io.config_drag_click_to_input_text = True
        self._window = window_of(app.world)
        self.clipboard = clipboard = self._window.clipboard
        self._chosen_zoom: float | None = None
        self._wheels = WheelFilter(), WheelFilter()
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: clipboard.text
        platform.platform_set_clipboard_text_fn = lambda _, text: clipboard.copy(text)
        _theme.apply()
        self._painter = Painter(app.base.win)
        self._listener = DirectObject()
        self._thrower: Any = None
        self._held: set[str] = set()  # modifiers
        self._waiting: deque[Callable[[], None]] = deque()  # a paste, and the input after it
        self._just_pressed = False  # a key, since the modifiers last changed
        if not app.offscreen:
            self._listen(app.base)

    @property
    def zoom(self) -> float:
        """Pixels to the unit. Until it is set, the desktop's, as far as the window has room."""
        if self._chosen_zoom is not None:
            return self._chosen_zoom
        (width, height), (across, down) = self._app.size, _LEAST_ROOM
        room = int(min(width / across, height / down) * 4) / 4
        return min(self._window.zoom, max(room, 1.0))

    @zoom.setter
    def zoom(self, zoom: float) -> None:
        self._chosen_zoom = min(max(zoom, _ZOOMS[0]), _ZOOMS[1])

    @property
    def size(self) -> tuple[float, float]:
        """The picture's width and height in units."""
        (width, height), zoom = self._app.size, self.zoom
        return width / zoom, height / zoom

    def make_room(self) -> None:
        """Enlarge a window that is too small for the desktop's zoom, as far as the screen lets."""
        window, (width, height) = self._app.base.win, self._app.size
        if self._app.offscreen or self.zoom == self._window.zoom:
            return
        screen = window.pipe.get_display_width(), window.pipe.get_display_height()
        factor = min(self._window.zoom, 0.9 * screen[0] / width, 0.9 * screen[1] / height)
        if factor > 1:
            size = round(width * factor), round(height * factor)
            window.request_properties(p3d.WindowProperties(size=size))

    def _listen(self, base: Any) -> None:
        thrower = p3d.ButtonThrower("gui")
        thrower.specific_flag = False
        thrower.button_down_event, thrower.button_up_event = "gui-down", "gui-up"
        thrower.keystroke_event = "gui-text"
        self._thrower = base.mouseWatcher.get_parent().attach_new_node(thrower)
        self._listener.accept("gui-down", self._from_window, [True])
        self._listener.accept("gui-up", self._from_window, [False])
        self._listener.accept("gui-text", self.type)

    def _from_window(self, down: bool, name: str) -> None:
        if name in _WHEEL and not (down and self._is_notch(name)):
            return
        self._follow_pointer()  # first, so that a click lands where the pointer now is
        self._send(name, down)

    def _is_notch(self, name: str) -> bool:
        """A swipe's sideways drift must not use up the notches of its main direction."""
        is_sideways = bool(_WHEEL[name][0])
        return self._wheels[is_sideways].is_notch(time.monotonic())

    def _follow_pointer(self) -> None:
        pointer = self._app.base.win.get_pointer(0)
        if pointer.in_window:
            self.move(pointer.x, pointer.y)
        elif not any(self.io.mouse_down):
            self._in_turn(lambda: self.io.add_mouse_pos_event(*_NOWHERE))

    def move(self, x: float, y: float) -> None:
        """Put the pointer on a pixel."""
        self._in_turn(lambda: self.io.add_mouse_pos_event(x / self.zoom, y / self.zoom))

    def press(self, name: str) -> None:
        """Push a key or button, or turn the wheel: "a", "control", "mouse1", "wheel_up"."""
        self._send(name, True)

    def release(self, name: str) -> None:
        self._send(name, False)

    def type(self, text: str) -> None:
        printable = "".join(filter(str.isprintable, text))
        self._in_turn(lambda: self.io.add_input_characters_utf8(printable))

    def _in_turn(self, feed: Callable[[], None]) -> None:
        self._waiting.append(feed)
        self._feed_waiting()

    def _feed_waiting(self) -> None:
        while self._waiting and not self.clipboard.busy:
            self._waiting.popleft()()

    def _send(self, name: str, down: bool) -> None:
        if down and name in _PASTING:
            self._in_turn(lambda: self._fetch_if_pasting(name))
        self._in_turn(lambda: self._feed(name, down))

    def _fetch_if_pasting(self, name: str) -> None:
        """ImGui wants the text at once, so it is given the key only when the text has come."""
        if self._held & _PASTING[name]:
            self.clipboard.fetch()

    def _feed(self, name: str, down: bool) -> None:
        if name in _BUTTONS:
            self.io.add_mouse_button_event(_BUTTONS[name], down)
        elif name in KEYS:
            if name in _MODIFIERS:
                (self._held.add if down else self._held.discard)(name)
            typing = self.io.want_text_input and self._held <= {"shift"}
            if down and typing and (len(name) == 1 or name == "space"):
                return  # it comes as text too, and ImGui would spend a frame on each press
            if name in _MODIFIERS and self._just_pressed:
                # ImGui reads modifiers once a frame, so in a slow one a quick Ctrl+Z would be
                # just Z. A key that changes twice makes it keep what follows for the next frame.
                self.io.add_key_event(_K.f24, True)
                self.io.add_key_event(_K.f24, False)
            self._just_pressed = name not in _MODIFIERS and (down or self._just_pressed)
            self.io.add_key_event(KEYS[name], down)
        elif name in _WHEEL and down:
            self.io.add_mouse_wheel_event(*_WHEEL[name])

    @contextlib.contextmanager
    def frame(self, dt: float) -> Iterator[None]:
        """Take in the input of the last `dt` seconds, and paint what the block makes."""
        imgui.set_current_context(self._context)
        self._feed_waiting()
        if self._thrower is not None:
            self._follow_pointer()
        self.io.display_size = imgui.ImVec2(*self.size)
        self.io.display_framebuffer_scale = imgui.ImVec2(self.zoom, self.zoom)
        self.io.delta_time = max(dt, 1e-4)
        imgui.new_frame()
        try:
            yield
        finally:
            imgui.render()
            self._painter.paint(imgui.get_draw_data())

    def image(self, pixels: Any) -> imgui.ImTextureRef:
        """Return what `imgui.image` takes, for (height, width, 4) sRGB bytes, the top row first."""
        return imgui.ImTextureRef(self._painter.add_image(pixels))

    def forget_image(self, image: imgui.ImTextureRef) -> None:
        """Free an image that this frame has not used."""
        self._painter.remove_image(image.get_tex_id())

    @contextlib.contextmanager
    def recovering(self) -> Iterator[None]:
        """If the block raises, close the windows and stacks that it left open."""
        state = imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(state)
        try:
            yield
        except Exception:
            imgui.internal.error_recovery_try_to_recover_state(state)
            raise

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Leave the widgets out of the frames that the block draws."""
        self._painter.root.hide()
        try:
            yield
        finally:
            self._painter.root.show()

    def close(self) -> None:
        self._listener.ignore_all()
        if self._thrower is not None:
            self._thrower.remove_node()
        self._painter.close()
        imgui.set_current_context(self._context)
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = platform.platform_set_clipboard_text_fn = None
        imgui.destroy_context(self._context)
