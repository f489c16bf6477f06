"""Commands on the scene's lighting and camera, and on the quality."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ._history import History

_COLORS = ("sun", "ambient", "ground", "sky", "horizon")
_SWITCHES = ("voxel_light", "stars", "moon", "clouds")
_FOLLOW_THE_HOUR = ("sun_direction", *(f"{name}_color" for name in _COLORS))


class Settings:
    def __init__(self, history: History) -> None:
        self._history = history

    @property
    def lighting(self) -> Mapping[str, Any]:
        """The fields of `app.lighting`, with `time_of_day`, `voxel_light` and `quality`."""
        lighting = self._history.app.lighting
        names = ("time_of_day", *(field.name for field in dataclasses.fields(lighting)))
        return {name: getattr(lighting, name) for name in names} | {
            "voxel_light": self._history.app.voxels.light is not None,
            "quality": self._history.app.quality,
        }

    def set_lighting(self, /, **values: Any) -> None:
        """Set keys of the [lighting] table; None resets one.

        `fog`, `stars`, `moon` and `clouds` may be given as their classes in `tecs.gfx`.
        """
        with self._history.step("Lighting"):
            quality, held = values.pop("quality", None), self._history.now(("table", "lighting"))
            if values.get("time_of_day") is not None:
                values = dict.fromkeys(_FOLLOW_THE_HOUR) | values
            values = {key: self._history.scene.plain_value(part) for key, part in values.items()}
            table = self._history.scene.checked("lighting", {**(held or {}), **values})
            if table != (held or {}):
                self._history.change("Lighting", {("table", "lighting"): table or None})
            if quality is not None:
                self.set_quality(quality)

    def switch_lighting(self, key: str, on: bool) -> None:
        """Turn `voxel_light`, `stars`, `moon` or `clouds` on or off.

        Off leaves no key in the file, unless the game beneath the scene has it on.
        """
        if key not in _SWITCHES:
            raise ValueError(f"{key!r} is no switch; expected one of: {', '.join(_SWITCHES)}")
        if bool(on) != bool(self.lighting[key]):
            off = False if self._history.scene.inherits(key) else None
            self.set_lighting(**{key: True if on else off})

    def set_quality(self, quality: str) -> None:
        """It suits the machine and not the scene, so it can be undone but is not saved."""
        self._history.change("Quality", {("quality", None): quality})

    @property
    def has_camera(self) -> bool:
        """Whether the scene decides its own first view. Otherwise all of it is framed."""
        return "camera" in self._history.scene.settings or bool(self._history.scene.layers.endless)

    @property
    def has_ground(self) -> bool:
        """Whether the scene has terrain or a world file."""
        return self._history.scene.has_ground

    def store_camera(self) -> None:
        """Make the present view the scene's."""
        self._history.change("Store camera", {("table", "camera"): self._history.scene.view()})

    def restore_camera(self) -> None:
        self._history.scene.aim()
