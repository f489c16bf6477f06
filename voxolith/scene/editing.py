"""What a tool needs to change a scene while it is shown. Provisional; games use `load_scene`."""

from ..formats._files import write_atomic
from ._assets import play_everywhere
from ._components import (
    component_names,
    component_type,
    components_on,
    fields_of,
    starting_fields,
)
from ._file import Entry, SceneFile
from ._layers import Edits
from ._library import signature
from ._opening import open_files
from ._schema import hex_color
from ._showcase_files import open_showcase
from ._stage import Stage

__all__ = [
    "Edits",
    "Entry",
    "SceneFile",
    "Stage",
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
