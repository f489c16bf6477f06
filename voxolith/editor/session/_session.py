"""`Session`: one scene being edited."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tecs.gfx import Fog

from ...app import App
from ._components import ComponentCommands
from ._files import FileCommands, state_folder
from ._voxels import VoxelCommands

_COLORS = ("sun", "ambient", "ground", "sky", "horizon")
_FOLLOW_THE_HOUR = ("sun_direction", *(f"{name}_color" for name in _COLORS))


class Session(FileCommands, ComponentCommands, VoxelCommands):
    """Edits a scene in an app. It starts empty, over the voxels and lighting that the app has.

    Each command is one undo step. One that raises changes nothing. Autosaves go under `state`,
    which by default is the user's folder for such files.
    """

    def __init__(self, app: App, *, state: str | os.PathLike[str] | None = None) -> None:
        super().__init__(app)
        self._state_folder = state_folder() if state is None else Path(state).absolute()
        self.new()

    @property
    def lighting(self) -> Mapping[str, Any]:
        """The fields of `app.lighting`, with `time_of_day` and `quality`."""
        lighting = self.app.lighting
        names = ("time_of_day", *(field.name for field in dataclasses.fields(lighting)))
        return {name: getattr(lighting, name) for name in names} | {"quality": self.app.quality}

    def set_lighting(self, **values: Any) -> None:
        """Set keys of the [lighting] table; None resets one. `fog` may be a `Fog`."""
        with self.step("Lighting"):
            quality, held = values.pop("quality", None), self._now(("table", "lighting"))
            if values.get("time_of_day") is not None:
                values = dict.fromkeys(_FOLLOW_THE_HOUR) | values
            if isinstance(values.get("fog"), Fog):
                values["fog"] = dataclasses.asdict(values["fog"])
            table = self._stage.checked("lighting", {**(held or {}), **values})
            if table != (held or {}):
                self._change("Lighting", {("table", "lighting"): table or None})
            if quality is not None:
                self.set_quality(quality)

    def set_quality(self, quality: str) -> None:
        """It suits the machine and not the scene, so it can be undone but is not saved."""
        self._change("Quality", {("quality", None): quality})

    @property
    def has_camera(self) -> bool:
        """Whether the scene decides its own first view. Otherwise all of it is framed."""
        return "camera" in self._stage.settings or bool(self._stage.layers.endless)

    @property
    def has_ground(self) -> bool:
        """Whether the scene has terrain or a world file."""
        return bool(self._stage.settings.keys() & {"terrain", "world"})

    def store_camera(self) -> None:
        """Make the present view the scene's."""
        self._change("Store camera", {("table", "camera"): self._stage.view()})

    def restore_camera(self) -> None:
        self._stage.aim()
