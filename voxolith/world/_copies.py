"""Copies of a world, with the edits that a streamed one has put away."""

import copy
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from tecs.support import uninterrupted

from ._box import ChunkKey
from ._chunks import ChunkCalls
from ._generated import Generated, GeneratorInfo
from ._palette import Palette
from ._record import ChunkRecord

W = TypeVar("W", bound=ChunkCalls)
Chunks = list[tuple[ChunkKey, ChunkRecord | None]]


class History(NamedTuple):
    """A `Generated` as plain data."""

    generator: GeneratorInfo
    loaded: set[ChunkKey]
    packed: dict[ChunkKey, bytes]
    edited: set[ChunkKey]
    from_file: bool
    held_values: int


class _OnDemand:
    """The pager of a copy. It has no streamer, so it loads what is asked for and keeps it."""

    def __init__(self, voxels: ChunkCalls, generated: Generated) -> None:
        self.loaded, self.revision = generated.loaded, 0
        self._voxels, self._generated = weakref.proxy(voxels), generated

    @uninterrupted
    def load(self, keys: Iterable[ChunkKey]) -> None:
        make, packed = self._generated.make, self._generated.packed
        assert make is not None
        for key in keys:
            if key not in self.loaded:
                self._voxels.import_chunk(key, make(key, packed.get(key)))
                self.loaded.add(key)
                self.revision += 1
                self._voxels.note_loading(key)


def parts_of(voxels: ChunkCalls) -> tuple[Palette, Chunks, History | None]:
    with voxels.turns.take():
        chunks = [(key, voxels.export_chunk(key)) for key in voxels.chunk_keys()]
        if (it := voxels.generated) is None:
            return voxels.palette, chunks, None
        loaded, packed, edited = set(it.loaded), dict(it.packed), set(it.edited)
        history = History(it.generator, loaded, packed, edited, it.from_file, it.held_values)
        return voxels.palette, chunks, history


def rebuild(
    kind: Callable[[], W],
    palette: Palette,
    chunks: Chunks,
    history: History | None,
    lit: bool = False,
) -> W:
    voxels = kind()
    voxels._palette = palette
    for key, record in chunks:
        voxels.import_chunk(key, record)
    if history is not None:
        generated = voxels.generated = Generated(history.generator, voxels.watch(edits_only=True))
        generated.loaded = history.loaded
        generated.restore(history.packed)
        generated.from_file, generated.held_values = history.from_file, history.held_values
        generated.edited.update(history.edited)
    if lit:
        voxels.enable_light()
    return voxels


def deep_copy(kind: Callable[[], W], voxels: ChunkCalls, memo: dict[int, Any]) -> W:
    """The copy of a world that is being streamed shares its generator."""
    palette, chunks, history = parts_of(voxels)
    twin = rebuild(kind, copy.deepcopy(palette, memo), chunks, history)
    if voxels.generated is not None and twin.generated is not None:
        twin.generated.heights = voxels.generated.heights
        if voxels.pager is not None:
            twin.generated.make = voxels.generated.make
            twin.pager = _OnDemand(twin, twin.generated)
    if voxels.light is not None:
        twin.enable_light()
    return twin
