"""Makes one model's worth of voxels and roles from placed instances."""

import numpy as np

from ...model import Cell, Role, RoleMaterial, SparseVoxels, Voxels, unchecked_role
from ._assemble import as_stored, assemble
from ._document import Document
from ._graph import Instance
from ._limits import MAX_MODEL_BYTES
from ._pieces import Piece, place, values_in, voxels_in

Look = tuple[bytes, RoleMaterial | None]


def flatten(
    document: Document, instances: list[Instance], role_prefix: str, room: int = MAX_MODEL_BYTES
) -> tuple[Cell, Cell, Voxels | SparseVoxels, tuple[Role, ...]]:
    """Return the tight box's corner and size, its voxels within `room` bytes, and its roles."""
    pieces = [piece for _, piece in place(document, instances)]
    table, looks = looks_of(document, pieces)
    corner, size, data, coords = assemble(pieces, table, room)
    # A colour may have been wholly covered by others.
    if np.count_nonzero(data) < voxels_in(pieces) and len(left := values_in(data)) < len(looks):
        renumbering = bytes.maketrans(bytes(left), bytes(range(1, len(left) + 1)))
        data = np.frombuffer(data.tobytes().translate(renumbering), np.uint8)
        looks = [looks[value - 1] for value in left]
    return corner, size, as_stored(data, coords), roles_of(looks, role_prefix)


def looks_of(document: Document, pieces: list[Piece]) -> tuple[bytes, list[Look]]:
    """Return a table from colour index to voxel value, and what each value looks like."""
    table = bytearray(256)
    values: dict[Look, int] = {}
    shapes = {piece.shape for piece in pieces}
    for used in sorted({used for shape in shapes for used in shape.indices}):
        look = (document.color(used), document.material(used))
        table[used] = values.setdefault(look, len(values) + 1)
    return bytes(table), list(values)


def roles_of(looks: list[Look], prefix: str) -> tuple[Role, ...]:
    return tuple(
        unchecked_role(f"{prefix}.{number}", (r / 255, g / 255, b / 255), material)
        for number, ((r, g, b), material) in enumerate(looks)
    )
