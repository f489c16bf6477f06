"""A scene's hand edits on disk, and how they stay from the same save as its TOML.

The file is a world file whose cells are the ground's edits. The stamps' edits, and the components
of block entities, are a JSON document in its snapshot part. A file without that document is from
version 1, or is any other world: its cells lie on top of the stamps.

A save writes the edits under a pending name, then replaces the TOML, which holds their checksum,
and then moves them into place. Whenever it stops, one of the two names has what the TOML asks for.
"""

import base64
import hashlib
import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tecs import AssetError

from ..formats import move_over
from ..formats.world_file import WorldFile, encode_role, load_all, save_all
from ..model import Role, as_cell, as_orientation
from ..world import BrickWorld, ChunkKey, ChunkRecord, chunk_box, pack, unpack
from ._colors import Colors
from ._paints import NO_PATCH, Chunks, Paint, Paints, Patch, distinct
from ._schema import Values, component_tables

_MAGIC = b"voxolith scene edits\n"
PENDING = ".next.vxw"


class SavedEdits(NamedTuple):
    """What an edits file holds."""

    ground: Patch  # in the world's cells
    patches: Mapping[str, Patch]  # of stamps, by name
    blocks: list[Role]  # every state of each block that they use
    checksum: str | None  # None if the cells lie on top of the stamps


def pending_path(path: Path) -> Path:
    return Path(os.path.realpath(path)).with_suffix(PENDING)


def checksum_of(path: Path) -> str | None:
    """Return the checksum that a file holds, or None if it has none or cannot be read."""
    with suppress(AssetError, ValueError, LookupError, TypeError), WorldFile(path) as file:
        return str(_document(file.read_snapshot())["checksum"])
    return None


def read_edits(table: Values) -> SavedEdits:
    """Read the file that an [edits] table asks for. Raises AssetError."""
    path, wanted = table["source"], table.get("checksum")
    if wanted and (pending := pending_path(path)).is_file() and checksum_of(pending) == wanted:
        path = pending
    voxels, _, snapshot = load_all(path)
    chunks = {key: record for key in voxels.chunk_keys() if (record := voxels.export_chunk(key))}
    paints = [Paint(role) for role in voxels.palette]
    blocks = [role for role in voxels.palette if role.block is not None]
    try:
        if not (document := _document(snapshot)):
            return SavedEdits(_patch(chunks, paints), {}, blocks, None)
        for value, orientation, components in document["paints"]:
            role = voxels.palette[value]
            data = data_text(component_tables(components))
            paints[value - 1] = Paint(role, data, as_orientation(orientation))
        patches = {
            name: _patch(dict(map(_decoded, rows)), paints)
            for name, rows in document["stamps"].items()
        }
        return SavedEdits(_patch(chunks, paints), patches, blocks, str(document["checksum"]))
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        zlib.error,
    ) as error:
        raise AssetError(f"{path}: {error}") from None


def data_text(components: Mapping[str, Any]) -> str:
    """Return a block entity's components as a `Paint` holds them."""
    return json.dumps(components, sort_keys=True) if components else ""


def _document(snapshot: bytes | None) -> Any:
    return json.loads(snapshot[len(_MAGIC) :]) if snapshot and snapshot.startswith(_MAGIC) else {}


def _decoded(row: Any) -> tuple[ChunkKey, ChunkRecord]:
    key, record = as_cell(row[:3], "a chunk key"), unpack(base64.b64decode(row[3], validate=True))
    chunk_box(key)  # which refuses one beyond the world
    if record is None:
        raise ValueError("a stamp's edits have an empty chunk")
    return key, record


def _used(chunks: Chunks) -> list[int]:
    return sorted({mark for record in chunks.values() for mark in distinct(record.to_array())})


def _renumbered(chunks: Chunks, marks: Mapping[int, int]) -> dict[ChunkKey, ChunkRecord]:
    table = np.zeros(max(marks, default=0) + 1, np.uint16)
    table[list(marks)] = list(marks.values())
    return {key: chunks[key].renumbered(table) for key in sorted(chunks)}


def _patch(chunks: Chunks, listed: list[Paint]) -> Patch:
    """Return chunks of a file's values as a patch that has only the paints which it uses."""
    if max(used := _used(chunks), default=0) > len(listed):
        raise ValueError("some of its cells have no colour")
    paints = Paints()
    marks = {value: paints.mark_of(listed[value - 1]) for value in used}
    return Patch(_renumbered(chunks, marks), tuple(paints.listed))


class EditsWriter:
    """Gathers a scene's edits for one file. Equal edits give equal names and checksums."""

    def __init__(self, ground: Patch, colors: Colors) -> None:
        self._colors = colors
        self._encoded = cache(lambda role: json.dumps(encode_role(role), sort_keys=True))
        self._names: dict[Patch, str] = {}
        self._patches: dict[str, Patch] = {}
        self._ground_name, self._ground = self._canonical(ground)

    def __bool__(self) -> bool:
        return bool(self._ground.chunks or self._patches)

    def name(self, patch: Patch) -> str:
        """Add a stamp's edits, and return what the scene calls them."""
        if patch not in self._names:
            name, self._patches[name] = self._canonical(patch)
            self._names[patch] = name
        return self._names[patch]

    def _canonical(self, patch: Patch) -> tuple[str, Patch]:
        """Return a digest of a patch, and it with its paints in an order that has no history."""
        used = {mark: self._as_saved(patch.paints[mark - 1]) for mark in _used(patch.chunks)}
        paints = Paints()
        for paint in sorted(set(used.values()), key=self._identity):
            paints.mark_of(paint)
        chunks = _renumbered(patch.chunks, {mark: paints.mark_of(p) for mark, p in used.items()})
        digest = hashlib.blake2b(repr(list(map(self._identity, paints.listed))).encode())
        for key, record in chunks.items():
            digest.update(repr(key).encode() + record.data)
        return digest.hexdigest()[:12], Patch(chunks, tuple(paints.listed))

    def _as_saved(self, paint: Paint) -> Paint:
        if paint.role.block is None:
            return Paint(paint.role)
        return paint._replace(role=self._colors.role_of(self._colors.value_of(paint.role)))

    def _identity(self, paint: Paint) -> tuple[str, str, int]:
        block = paint.role.block
        role = self._encoded(paint.role) if block is None else repr((block.name, block.state))
        return role, paint.data, paint.orientation

    def _all_patches(self) -> list[Patch]:
        return [self._ground, *(self._patches[name] for name in sorted(self._patches))]

    def _states(self) -> list[Role]:
        return self._colors.states_of(p.role for patch in self._all_patches() for p in patch.paints)

    def checksum(self) -> str:
        parts = [self._ground_name, *sorted(self._patches), *map(self._encoded, self._states())]
        return hashlib.blake2b("\n".join(parts).encode(), digest_size=8).hexdigest()

    def write(self, path: Path) -> None:
        """Make a new file, which appears whole or not at all."""
        paints = Paints([*NO_PATCH.paints, *map(Paint, self._states())])
        ground, *patches = (
            _renumbered(patch.chunks, dict(enumerate(map(paints.mark_of, patch.paints), 1)))
            for patch in self._all_patches()
        )
        voxels = BrickWorld()
        for paint in paints.listed:
            voxels.palette.add_distinct(paint.role)
        for key, record in ground.items():
            voxels.import_chunk(key, record)
        document = {
            "checksum": self.checksum(),
            "paints": [
                [value, paint.orientation, json.loads(paint.data or "{}")]
                for value, paint in enumerate(paints.listed, 1)
                if paint.data or paint.orientation
            ],
            "stamps": {
                name: [[*key, base64.b64encode(pack(r)).decode()] for key, r in chunks.items()]
                for name, chunks in zip(sorted(self._patches), patches, strict=True)
            },
        }
        path.unlink(missing_ok=True)
        save_all(path, voxels, snapshot=_MAGIC + json.dumps(document).encode())


def commit_pending(pending: Path, scene: Path) -> bool:
    """Move pending edits into place if the scene asks for them, and else delete them.

    Returns whether they were moved.
    """
    checksum = checksum_of(pending)
    if checksum is None or not scene.is_file() or checksum.encode() not in scene.read_bytes():
        pending.unlink(missing_ok=True)
        return False
    path = pending.with_name(pending.name.removesuffix(PENDING) + ".vxw")
    Path(f"{path}-journal").unlink(missing_ok=True)  # SQLite would roll it into the new file
    move_over(pending, path)
    return True
