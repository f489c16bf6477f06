"""Builds the frames of an animated file as flipbooks, each frame exactly as a still import is."""

from collections.abc import Iterable, Mapping
from itertools import islice
from operator import index
from typing import NamedTuple

from ...model import Cell, EntityModel, Flipbook, Point, Role, SparseVoxels, Voxels, unchecked_model
from .._files import Unreadable
from ._document import Document
from ._flatten import flatten
from ._graph import Instance, visible_instances
from ._limits import MAX_FRAMES, MAX_MODEL_BYTES, MAX_VISITS, MAX_VOXELS

DEFAULT_CLIP = "frames"


class _Built(NamedTuple):
    """A flattened frame. `corner` is measured from the pivot of its first instance."""

    corner: Cell
    size: Cell
    voxels: Voxels | SparseVoxels
    roles: tuple[Role, ...]


def checked_clips(clips: Mapping[str, Iterable[int]]) -> dict[str, list[int]]:
    if not isinstance(clips, Mapping):
        raise TypeError(f"clips maps each name to its frame numbers, not {clips!r:.60}")
    found = {name: [*map(index, islice(frames, MAX_FRAMES + 1))] for name, frames in clips.items()}
    if not found or not all(frames and min(frames) >= 0 for frames in found.values()):
        raise ValueError(f"Each clip needs frames, which count from 0, not {clips!r:.80}")
    if sum(map(len, found.values())) > MAX_FRAMES:
        raise ValueError(f"The clips may have {MAX_FRAMES} frames in all")
    return found


def read_flipbooks(
    document: Document, clips: dict[str, list[int]] | None, fps: float, origin: Point, prefix: str
) -> list[Flipbook]:
    """Every frame has its anchor at `origin` in the scene. With no `clips`, one plays the file."""
    if clips is None:
        if len(played := document.played_frames()) > MAX_FRAMES:
            raise Unreadable(f"it plays {len(played)} frames, over the limit of {MAX_FRAMES}")
        clips = {DEFAULT_CLIP: list(played)}
    frames = _Frames(document, origin, prefix)
    return [Flipbook(name, map(frames.at, numbers), fps) for name, numbers in clips.items()]


class _Frames:
    """Equal frames share a model, and those that differ only in their place share its voxels."""

    def __init__(self, document: Document, origin: Point, prefix: str) -> None:
        self._document, self._origin, self._prefix = document, origin, prefix
        self._built: dict[tuple[Instance, ...], _Built] = {}
        self._models: dict[tuple[Cell, tuple[Instance, ...]], EntityModel] = {}
        self._visits = self._voxels = self._bytes = 0

    def at(self, frame: int) -> EntityModel:
        instances = visible_instances(self._document, frame, self._count_visits)
        x, y, z = place = instances[0].shift if instances else (0, 0, 0)
        layout = tuple(
            Instance(model, rotation, (a - x, b - y, c - z))
            for model, rotation, (a, b, c), _, _ in instances
        )
        if (place, layout) not in self._models:
            corner, size, voxels, roles = self._built.get(layout) or self._build(layout)
            ax, ay, az = (o - p - c for o, p, c in zip(self._origin, place, corner, strict=True))
            self._models[place, layout] = unchecked_model(size, voxels, (ax, ay, az), roles)
        return self._models[place, layout]

    def _count_visits(self, count: int) -> None:
        self._visits += count
        if self._visits > 4 * MAX_VISITS:
            raise Unreadable(f"its frames are over the limit of {4 * MAX_VISITS} nodes in all")

    def _build(self, layout: tuple[Instance, ...]) -> _Built:
        self._voxels += sum(len(self._document.models[instance.model][1]) for instance in layout)
        if self._voxels > MAX_VOXELS:
            raise Unreadable(f"its frames are over the limit of {MAX_VOXELS} voxels in all")
        room = MAX_MODEL_BYTES - self._bytes
        built = self._built[layout] = _Built(
            *flatten(self._document, list(layout), self._prefix, room)
        )
        voxels = built.voxels
        self._bytes += voxels.bricks.size if isinstance(voxels, SparseVoxels) else voxels.size
        return built
