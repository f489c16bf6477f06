"""The player's settings: applied to the app, and remembered between runs."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

from ..audio import Audio
from ..cameras import ViewDistance
from ..ecs import Phase, World
from ..gfx import checked_quality
from ..input import check_control
from ..support import log
from . import _checks as checks
from ._key_bindings import title_of
from ._screen import Screen
from ._settings_file import read_settings, write_settings
from ._settings_screen import SettingsScreen
from ._ui import ui_of
from ._widget import Widget, notify

_USUAL_DISTANCE = 128


class _App(Protocol):
    world: World

    @property
    def quality(self) -> str: ...
    @quality.setter
    def quality(self, quality: str) -> None: ...


def _checked_bindings(name: str, value: Any) -> dict[str, list[str]]:
    if not isinstance(value, dict) or not all(isinstance(v, list) for v in value.values()):
        raise TypeError(f"{name} gives each action a list of controls, not {value!r:.80}")
    for controls in value.values():
        for control in controls:
            check_control(control)
    return value


class Settings:
    """Quality, view distance, volume, full screen and key bindings, kept in the file at `path`.

    What the player chose in an earlier run is applied at once, and the rest stays as the game has
    it. `actions` are those that can be bound anew, or a dictionary of them with their titles; the
    default is all. `view_distances` are the slider's ends, or None for no slider. `on_change()` is
    called after each change. `data` is a dictionary for the game's own settings, saved as JSON.
    """

    def __init__(
        self,
        app: _App,
        path: str | os.PathLike[str],
        *,
        actions: Iterable[str] | Mapping[str, str] | None = None,
        view_distances: tuple[float, float] | None = (32, 512),
        on_change: Callable[[], object] | None = None,
    ) -> None:
        self._app = app
        self._path = Path(path).absolute()
        if self._path.is_dir():
            raise ValueError(f"{path} is a folder. Name a file in it, such as settings.json.")
        if isinstance(actions, str):
            raise TypeError(f"actions is a list of names, not {actions!r}")
        if view_distances is not None:
            near, far = (checks.positive("view_distances", end) for end in view_distances)
            if not near < far:
                raise ValueError(f"view_distances is (nearest, furthest), not {view_distances}")
        self._on_change = checks.callback()("on_change", on_change)
        if actions is not None and not isinstance(actions, Mapping):
            actions = {action: title_of(checks.text("An action", action)) for action in actions}
        self._actions = actions
        self._ui = ui_of(app.world)
        self._audio = app.world.resources[Audio]
        self._distance = app.world.resources.get(ViewDistance) if view_distances else None
        self._distances = view_distances
        self._screen: SettingsScreen | None = None
        self._defaults = {name: getattr(self, name) for name in ("quality", "volume", "fullscreen")}
        self._chosen = read_settings(self._path)
        self._load()
        data = self._chosen.pop("data", None)
        self.data: dict[str, Any] = data if isinstance(data, dict) else {}
        self._saved = copy.deepcopy(self._contents())
        app.world.add_system(lambda dt: self.save(), phase=Phase.SHUTDOWN, late=True)

    @property
    def quality(self) -> str:
        """That of the app. Setting this, or any of the others, counts as the player's choice."""
        return self._app.quality

    @quality.setter
    def quality(self, quality: str) -> None:
        self._choose("quality", quality)

    @property
    def view_distance(self) -> float:
        """The radius that is loaded around the camera, in place of the one that the game gives."""
        known = self._distance.value if self._distance else None
        return self._within_distances(_USUAL_DISTANCE) if known is None else known

    @view_distance.setter
    def view_distance(self, distance: float) -> None:
        if self._distance is None:
            raise ValueError("These settings have no view distance")
        if self._within_distances(checks.number("view_distance", distance)) != distance:
            raise ValueError(f"view_distance is within {self._distances}, not {distance}")
        self._choose("view_distance", distance)

    @property
    def volume(self) -> float:
        """That of all sounds, from 0 to 1."""
        return self._audio.volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._choose("volume", volume)

    @property
    def fullscreen(self) -> bool:
        """Whether the window fills the screen. An app with no window only remembers it."""
        return self._ui._window.fullscreen

    @fullscreen.setter
    def fullscreen(self, on: bool) -> None:
        self._choose("fullscreen", on)

    def show(self, extra: Mapping[str, Widget] | None = None, *, pause: bool = False) -> Screen:
        """Open the settings screen, which is modal. `extra` adds rows of a title and a widget."""
        if self._screen is None:
            self._screen = SettingsScreen(self, extra or {}, pause=pause)
        return self._screen.screen

    def reset(self) -> None:
        """Forget the player's choices, and go back to the game's own. `data` stays."""
        for name, value in self._defaults.items():
            self._apply(name, value)
        self._apply("bindings", {})
        if self._distance is not None:
            self._distance.choose(None)
        for name in (*self._defaults, "bindings", "view_distance"):
            self._chosen.pop(name, None)
        self._after_change()

    def save(self) -> None:
        """Write the file if anything has changed, as closing the screen or the app does."""
        if (contents := self._contents()) != self._saved:
            write_settings(self._path, contents)
            self._saved = copy.deepcopy(contents)

    def _contents(self) -> dict[str, Any]:
        return self._chosen | {"data": self.data} if self.data else self._chosen

    def _load(self) -> None:
        problems = []
        for name in (*self._defaults, "view_distance", "bindings"):
            try:
                if name in self._chosen:
                    self._apply(name, self._chosen[name])
            except (TypeError, ValueError, OverflowError) as error:
                problems.append(f"{name} ({error})")
                del self._chosen[name]
        if problems:
            log.warning("%s: these settings are left out: %s", self._path, "; ".join(problems))

    def _within_distances(self, distance: float) -> float:
        near, far = self._distances or (distance, distance)
        return min(max(distance, near), far)

    def _apply(self, name: str, value: Any) -> Any:
        """Return the value as it is stored."""
        if name == "quality":
            self._app.quality = checked_quality(value)
        elif name == "volume":
            self._audio.volume = value = checks.number(name, value)
        elif name == "fullscreen":
            self._ui._window.set_fullscreen(value := checks.flag(name, value))
        elif name == "bindings":
            chosen = _checked_bindings(name, value)
            self._ui._input.rebind({action: tuple(keys) for action, keys in chosen.items()})
        elif self._distance is not None:
            self._distance.choose(value := self._within_distances(checks.number(name, value)))
        return value

    def _choose(self, name: str, value: Any) -> None:
        self._chosen[name] = self._apply(name, value)
        self._after_change()

    def _bind(self, action: str, controls: tuple[str, ...]) -> None:
        self._choose("bindings", self._chosen.get("bindings", {}) | {action: list(controls)})

    def _titles(self) -> Mapping[str, str]:
        bound = self._ui._input.bindings
        if self._actions is None:
            return {action: title_of(action) for action in bound}
        if unknown := [action for action in self._actions if action not in bound]:
            raise ValueError(f"There is no action {unknown[0]!r}. It is made by Input.bind.")
        return self._actions

    def _after_change(self) -> None:
        if self._screen is None:
            self.save()
        else:  # which saves once, as it closes, and not at each pixel of a drag
            self._screen.update()
        notify(self._on_change)

    def _closed(self) -> None:
        self._screen = None
        self.save()
