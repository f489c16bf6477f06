"""`app.ui`: the screens that are shown, and one system that does nothing while they are still."""

import difflib
import math
from collections.abc import Callable, Iterable

from .. import cameras
from ..ecs import HasWorld, Phase, Time, World, world_of
from ..input import MOUSE, Input, window_of
from . import _checks as checks
from ._containers import Anchor
from ._drawing import Drawing
from ._focus import Focus, reveal_in_scrolls, seen_part
from ._keys import Keys
from ._overlays import paint_overlays
from ._painter import Atlases
from ._pointer import Pointer
from ._rect import Point, Size
from ._router import Router
from ._screen import Screen
from ._slots import Hand
from ._text_field import TextField
from ._theme import Style, Theme
from ._widget import Widget

_DESIGNED_FOR = (1920, 1080)  # in a larger window, everything grows with it
_SCALES = (0.25, 8)
_TOOLTIP_DELAY = 0.5  # seconds
_BLINK = 0.55
_BACK = ("escape", "pad_b")


class Ui:
    """`app.ui`. It shows screens of widgets over the scene and the HUD, later ones on top.

    Callbacks run at the start of a frame, before any system. What one raises comes out of that
    frame's `step`, and the UI goes on working.
    """

    __plugin__ = "tecs.ui.plugin"

    def __init__(self, world: World) -> None:
        self._world = world
        self._window = window_of(world)
        self._input = world.resources[Input]
        self._time = world.resources[Time]
        self._eye = world.resources[cameras.Eye]
        self._screens: list[Screen] = []
        self._theme = Theme()
        self._scale: float | None = None
        self._styles: dict[float, Style] = {}
        self._focus = Focus(self)
        self._pointer = Pointer(self)
        self._keys = Keys(self)
        self._hand = Hand()
        self._router = Router(self)
        self._drawing: Drawing | None = None
        self._stale = False
        self._size: Size = (1, 1)
        self._clock = 0.0  # real seconds
        self._attended_at = 0.0  # when the player last did something; tooltips and the caret wait
        self._due = math.inf  # when one of those next changes
        self._scale_before_pause: float | None = None
        self._started = False

    @property
    def theme(self) -> Theme:
        """The look of every screen. Assign another to change them all."""
        return self._theme

    @theme.setter
    def theme(self, theme: Theme) -> None:
        if not isinstance(theme, Theme):
            raise TypeError(f"theme takes a Theme, not {theme!r:.80}")
        self._theme, self._styles, self._stale = theme, {}, True

    @property
    def scale(self) -> float:
        """Pixels to the unit. It follows the desktop's zoom and a large window until it is set.

        Set it to None to follow them again. A screen that would not fit is drawn smaller.
        """
        return self._scale_for(self._measure())

    @scale.setter
    def scale(self, scale: float | None) -> None:
        if scale is not None and not _SCALES[0] <= checks.number("scale", scale) <= _SCALES[1]:
            raise ValueError(f"scale is from {_SCALES[0]} to {_SCALES[1]}, or None, not {scale}")
        self._scale, self._stale = scale, True

    @property
    def screens(self) -> tuple[Screen, ...]:
        """Those that are open, the topmost last."""
        return tuple(self._screens)

    @property
    def modal(self) -> bool:
        """Whether a modal screen is open."""
        return self._top_modal() is not None

    @property
    def focused(self) -> Widget | None:
        """The widget that the keyboard and gamepad act on."""
        self._focus.check()
        return self._focus.widget

    @property
    def tooltip(self) -> str | None:
        """The text of the tooltip that is showing."""
        tipped = self._tipped()
        return None if tipped is None else tipped.tooltip

    def show(
        self,
        widget: Widget,
        *,
        anchor: str = "center",
        offset: tuple[float, float] | None = None,
        modal: bool = False,
        pause: bool = False,
        close_on: Iterable[str] = _BACK,
        let_through: Iterable[str] = (),
        on_close: Callable[[], object] | None = None,
    ) -> Screen:
        """Show a widget at an `anchor` of the window until its screen is closed.

        A `modal` screen dims what is under it, frees the pointer, and keeps all input from the game
        but the actions and controls in `let_through`. Those in `close_on` close it. With `pause`,
        `Time.scale` is 0 while it is open.
        """
        if not isinstance(widget, Widget):
            raise TypeError(f"show takes a widget, such as a Label or a Panel, not {widget!r:.80}")
        closers, passed = self._names("close_on", close_on), self._names("let_through", let_through)
        checks.callback()("on_close", on_close)
        modal, pause = checks.flag("modal", modal), checks.flag("pause", pause)
        if closers and close_on is not _BACK and not modal:
            raise ValueError("close_on needs modal=True: a plain screen stays until you close() it")
        screen = Screen(
            self,
            Anchor(widget, anchor, offset=offset),
            modal=modal,
            pause=pause,
            close_on=closers,
            let_through=passed,
            on_close=on_close,
        )
        self._screens.append(screen)
        self._start()
        self._screens_changed()
        return screen

    def find(self, text_or_name: str) -> Widget | None:
        """Return the widget of this `name`, or else a shown one with this text, or None.

        The topmost screen comes first, and on a screen a control comes before a label.
        """
        checks.text("text_or_name", text_or_name)
        for screen in reversed(self._screens):
            shown = list(screen._root._walk())
            named = [widget for widget in shown if widget.name == text_or_name]
            captioned = [widget for widget in shown if widget._caption() == text_or_name != ""]
            if found := named or sorted(captioned, key=lambda widget: not widget._interactive):
                return found[0]
        hidden = (w for screen in reversed(self._screens) for w in screen._root._walk(hidden=True))
        return next((widget for widget in hidden if widget.name == text_or_name), None)

    def click(self, target: str | Widget, button: str = "mouse1") -> None:
        """Scroll to a widget, put the pointer on it and tap a button, for the next step.

        It goes through the real input, so a widget that is disabled or covered does nothing.
        Raises ValueError if no such widget is shown.
        """
        checks.one_of(*sorted(MOUSE))("button", button)
        self._input.place_pointer(*self._aim_at(target))
        self._pointer.forget_clicks()
        self._input.tap(button)

    def drag(self, source: str | Widget, target: str | Widget, button: str = "mouse1") -> None:
        """Press on one widget and release on another, as `click` does. Both must be in view."""
        checks.one_of(*sorted(MOUSE))("button", button)
        end, start = self._aim_at(target), self._aim_at(source)
        if self._aim_at(target) != end or self._aim_at(source) != start:
            raise ValueError(f"{source!r} and {target!r} cannot be scrolled into view together")
        self._input.place_pointer(*start)
        self._input.press(button)
        self._input.place_pointer(*end)
        self._input.release(button)

    def _aim_at(self, target: str | Widget) -> Point:
        widget = target if isinstance(target, Widget) else self.find(target)
        if widget is None:
            shown = [each for screen in self._screens for each in screen._root._walk()]
            known = [text for each in shown for text in (each.name, each._caption()) if text]
            near = difflib.get_close_matches(str(target), known, 1)
            advice = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(f"No widget with the name or text {target!r} is shown.{advice}")
        if widget._screen() not in self._screens or not widget.rect.width * widget.rect.height:
            raise ValueError(f"{widget!r} is not shown")
        if self._input.pointer_captured:
            raise ValueError(
                f"The pointer is captured, so it cannot reach {widget!r}. "
                "Show the screen with modal=True, or set input.pointer_captured to False."
            )
        reveal_in_scrolls(widget)
        for screen in self._screens:
            screen._lay_out()
        return seen_part(widget).center

    def _names(self, what: str, names: Iterable[str]) -> tuple[str, ...]:
        given = (names,) if isinstance(names, str) else tuple(names)
        for name in given:
            self._input.controls_of(checks.text(what, name))
        return given

    # Screens

    def _start(self) -> None:
        if not self._started:
            self._started = True
            self._router.begin()
            self._pointer.point = self._input.pointer
            self._add_system()

    def _add_system(self) -> None:
        self._world.add_system(
            self._update, phase=Phase.RENDER, name="tecs.ui", derived=True, real_time=True
        )

    def _top_modal(self) -> Screen | None:
        for screen in reversed(self._screens):
            if screen._modal:
                return screen
        return None

    def _reachable(self) -> list[Screen]:
        """Return the screens that no modal one covers."""
        modal = self._top_modal()
        return self._screens[0 if modal is None else self._screens.index(modal) :]

    def _remove(self, screen: Screen) -> None:
        self._screens.remove(screen)
        self._screens_changed()

    def _screens_changed(self) -> None:
        self._stale = True
        self._input.set_modal(self.modal)
        self._input.wake()
        source = self._hand.source
        if source is not None and source._screen() not in self._reachable():
            self._hand.put_back()
        self._set_paused(any(screen._pause for screen in self._screens))

    def _set_paused(self, paused: bool) -> None:
        if paused and self._scale_before_pause is None:
            self._scale_before_pause, self._time.scale = self._time.scale, 0.0
        elif not paused and self._scale_before_pause is not None:
            if not self._time.scale:  # or else the game has set its own since
                self._time.scale = self._scale_before_pause
            self._scale_before_pause = None

    # Size

    def _measure(self) -> Size:
        return self._size if self._window.closed else self._eye.measure()

    def _scale_for(self, size: Size) -> float:
        if self._scale is not None:
            return self._scale
        quarters = int(4 * min(size[0] / _DESIGNED_FOR[0], size[1] / _DESIGNED_FOR[1]))
        return max(self._window.zoom, quarters / 4) if quarters > 4 else self._window.zoom

    def _style(self, scale: float) -> Style:
        if scale not in self._styles:
            self._styles[scale] = Style(self._theme, scale)
        return self._styles[scale]

    # What the player attends to

    def _attend(self) -> None:
        self._attended_at, self._stale = self._clock, True

    def _use_mouse(self) -> None:
        if self._focus.shown:
            self._focus.shown, self._stale = False, True

    def _use_keys(self) -> None:
        self._focus.shown = True
        self._attend()

    def _candidate_for_tooltip(self) -> Widget | None:
        if self._hand.source is not None or self._pointer.held is not None:
            return None
        focused = self._focus.widget
        widget = focused if self._focus.shown and focused else self._pointer.tipped
        return widget if widget is not None and widget.tooltip and widget._screen() else None

    def _tipped(self) -> Widget | None:
        rested = self._clock >= self._attended_at + _TOOLTIP_DELAY
        return self._candidate_for_tooltip() if rested else None

    # A frame

    def _update(self, dt: float) -> None:
        self._clock += dt
        if self._stale or self._clock >= self._due or self._measure() != self._size:
            self._refresh()

    def _refresh(self) -> None:
        try:
            if not self._window.closed:
                self._revalidate()
                self._draw()
        finally:
            self._stale = self._router.busy
            if self._router.busy:
                self._input.wake()
            self._router.raise_errors()

    def _revalidate(self) -> None:
        self._size, self._due = self._measure(), math.inf
        for screen in self._screens:
            screen._lay_out()
        self._hand.check()
        self._focus.check()
        self._pointer.check()
        if self._candidate_for_tooltip() and not self._tipped():
            self._due = self._attended_at + _TOOLTIP_DELAY
        if isinstance(field := self._focus.widget, TextField):
            blinks = int((self._clock - self._attended_at) / _BLINK)
            field._blink(blinks % 2 == 0)
            self._due = min(self._due, self._attended_at + (blinks + 1) * _BLINK)

    def _draw(self) -> None:
        if self._drawing is None:
            if (canvas := self._window.open_canvas()) is None:
                return
            self._drawing = Drawing(canvas)
        self._drawing.show(self._paint, self._size)

    def _paint(self, atlases: Atlases) -> bytes:
        screens = b"".join([screen._paint(atlases) for screen in self._screens])
        return screens + paint_overlays(self, atlases)


def plugin(app: World | HasWorld) -> None:
    """Give a world a `Ui` resource. An `App` does this when `app.ui` is first used."""
    ui_of(world_of(app))


def ui_of(world: World) -> Ui:
    if (ui := world.resources.get(Ui)) is None:
        cameras.plugin(world)
        ui = world.resources.add(Ui(world))
    return ui
