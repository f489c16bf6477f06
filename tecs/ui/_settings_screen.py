"""The widgets of the settings screen."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..gfx import QUALITIES
from ._controls import Button, Choice, Slider, Toggle
from ._displays import Label
from ._key_bindings import KeyBindings, title_of
from ._rows import Column, Grid, Panel, Row, Spacer
from ._scroll import Scroll
from ._widget import Widget

if TYPE_CHECKING:
    from ._settings import Settings

_DISTANCE_STEP = 16
_CONTROL_WIDTH = 306  # that of the two buttons of a binding
_WIDTH = 540


class SettingsScreen:
    def __init__(self, settings: "Settings", extra: Mapping[str, Widget], *, pause: bool) -> None:
        self._settings = settings
        ui, titles = settings._ui, settings._titles()
        self._bindings = KeyBindings(ui, titles, settings._bind)
        self._controls = self._make_controls()
        general = Grid(columns=2, gap=6)
        for name, control in self._controls.items():
            control.name, control.width = name, _CONTROL_WIDTH
            control.on_change = self._setter(name)
            title = "Full screen" if name == "fullscreen" else title_of(name)
            general.add(Label(title, grow=1), control)
        for title, widget in extra.items():
            general.add(Label(title), widget)
        self._bindings.grid.visible = bool(titles)
        self.update()
        panel = Panel(
            Label("Settings", size=24, bold=True),
            Scroll(Column(general, self._bindings.grid, gap=18)),
            self._bindings.note,
            Row(
                Button("Reset", settings.reset),
                Spacer(),
                Button("Done", lambda: self.screen.close(), primary=True, width=120),
            ),
            gap=14,
            width=_WIDTH,
        )
        framed = Column(panel, padding=12)
        self.screen = ui.show(framed, modal=True, pause=pause, on_close=settings._closed)

    def _make_controls(self) -> dict[str, Choice | Slider | Toggle]:
        settings = self._settings
        controls: dict[str, Choice | Slider | Toggle] = {}
        controls["quality"] = Choice(QUALITIES, format=title_of)
        if settings._distance is not None and settings._distances is not None:
            near, far = settings._distances
            step = _DISTANCE_STEP if far - near >= 4 * _DISTANCE_STEP else None
            readout = "{:.0f}".format
            controls["view_distance"] = Slider(minimum=near, maximum=far, step=step, format=readout)
        controls["volume"] = Slider(step=0.05, format="{:.0%}".format)
        controls["fullscreen"] = Toggle()
        return controls

    def _setter(self, name: str) -> Callable[[Any], None]:
        return lambda value: setattr(self._settings, name, value)

    def update(self) -> None:
        settings = self._settings
        for name, control in self._controls.items():
            value = getattr(settings, name)
            control.value = settings._within_distances(value) if name == "view_distance" else value
        self._bindings.update()
