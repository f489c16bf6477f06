"""What the editor's voxel tools need of a scene's layers. None of it is public."""

from ._checks import data as plain_data
from ._components import build as build_component
from ._edits_file import (
    PENDING,
    EditsWriter,
    checksum_of,
    commit_pending,
    data_text,
    pending_path,
    read_edits,
)
from ._layers import Layers
from ._orientations import MIRROR_X, MIRROR_Z, QUARTERS, carried, combined, turned
from ._paints import (
    Cells,
    Mask,
    Paint,
    Patch,
    box_around,
    cell_box,
    distinct,
    mapped,
    offset_in,
    within,
)
from ._routing import CellEdit, check_size, route
from ._schema import DEFAULTS
from ._stamps import Stamp

__all__ = [
    "DEFAULTS",
    "MIRROR_X",
    "MIRROR_Z",
    "PENDING",
    "QUARTERS",
    "CellEdit",
    "Cells",
    "EditsWriter",
    "Layers",
    "Mask",
    "Paint",
    "Patch",
    "Stamp",
    "box_around",
    "build_component",
    "carried",
    "cell_box",
    "check_size",
    "checksum_of",
    "combined",
    "commit_pending",
    "data_text",
    "distinct",
    "mapped",
    "offset_in",
    "pending_path",
    "plain_data",
    "read_edits",
    "route",
    "turned",
    "within",
]
