"""What a tool needs to change a scene while it is shown. Games use `load_scene`."""

from typing import Any

from ..aliases import old_name
from ..formats import write_atomic
from ._assets import play_everywhere
from ._checks import hex_color
from ._components import (
    component_names,
    component_type,
    components_on,
    fields_of,
    starting_fields,
)
from ._entry import Entry
from ._file import SceneFile
from ._layers import Edits
from ._library import signature
from ._live_scene import LiveScene as LiveScene
from ._opening import open_files
from ._showcase_files import open_showcase

__all__ = [
    "Edits",
    "Entry",
    "SceneFile",
    "Stage",  # noqa: F822 (an old name)
    "component_names",
    "component_type",
    "components_on",
    "fields_of",
    "hex_color",
    "open_files",
    "open_showcase",
    "play_everywhere",
    "signature",
    "starting_fields",
    "write_atomic",
]


def __getattr__(name: str) -> Any:
    return old_name(__name__, name)
