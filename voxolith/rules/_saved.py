"""The rules' unfinished work, as a saved game holds it. A load may renumber its values."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tecs import register_codec

from ..components import CellValue
from ..world import VALUES, ChunkRecord
from ._layout import PREVIOUS, VALUE, Rows, as_rows

_BRICKS = 64


def _check(array: object, dtype: type, *shape: int) -> None:
    if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == shape):
        raise ValueError(f"The block rules' work is damaged: expected {np.dtype(dtype)} {shape}")


@dataclass(eq=False)
class SavedRows:
    cells: NDArray[np.int64]
    values: NDArray[CellValue]  # type: ignore[type-var]
    previous: NDArray[CellValue]  # type: ignore[type-var]

    def __post_init__(self) -> None:
        _check(self.cells, np.int64, len(self.cells), 3)
        _check(self.values, np.uint16, len(self.cells))
        _check(self.previous, np.uint16, len(self.cells))

    @classmethod
    def of(cls, rows: Rows) -> "SavedRows":
        values, previous = rows[:, VALUE].astype(np.uint16), rows[:, PREVIOUS].astype(np.uint16)
        return cls(rows[:, :3].copy(), values, previous)  # type: ignore[arg-type]

    def rows(self) -> Rows:
        return as_rows(self.cells, self.values, self.previous)


@dataclass(eq=False)
class SavedQueue:
    waiting: SavedRows
    parked: SavedRows


@dataclass(eq=False)
class SavedChunk:
    """A `ChunkRecord`: each brick's one value, which have several, and the cells of those."""

    uniform: NDArray[CellValue]  # type: ignore[type-var]
    mixed: NDArray[np.bool_]
    bricks: NDArray[CellValue]  # type: ignore[type-var]

    def __post_init__(self) -> None:
        _check(self.uniform, np.uint16, _BRICKS)
        _check(self.mixed, np.bool_, _BRICKS)
        _check(self.bricks, np.uint16, int(self.mixed.sum()), 512)

    @classmethod
    def of(cls, record: ChunkRecord) -> "SavedChunk":
        codes = np.frombuffer(record.data, "<u4", _BRICKS)
        mixed = codes >= VALUES
        bricks = np.frombuffer(record.data, "<u2", offset=codes.nbytes).reshape(-1, 512)
        uniform = np.where(mixed, 0, codes).astype(np.uint16)
        return cls(uniform, mixed, bricks.copy())  # type: ignore[arg-type]

    def record(self) -> ChunkRecord:
        codes = np.where(self.mixed, VALUES - 1 + np.cumsum(self.mixed), self.uniform)
        return ChunkRecord(codes.astype("<u4").tobytes() + self.bricks.astype("<u2").tobytes())


@dataclass(eq=False)
class SavedEdit:
    """A chunk whose changes no rule has heard of yet. It has `after` if it was then unloaded."""

    key: tuple[int, int, int]
    before: SavedChunk
    after: SavedChunk | None = None


@dataclass(eq=False)
class SavedFlow:
    liquid: CellValue
    due: float
    flowing: SavedQueue
    waiting: SavedRows


@dataclass(eq=False)
class SavedTimers:
    rows: SavedRows
    due: NDArray[np.float64]

    def __post_init__(self) -> None:
        _check(self.due, np.float64, len(self.rows.cells))


@dataclass(eq=False)
class SavedTicks:
    due: float
    draws: int
    rate: float


@dataclass(eq=False)
class SavedRules:
    """A resource, which is renewed before each save."""

    now: float = 0.0
    edits: list[SavedEdit] = field(default_factory=list)
    queues: dict[str, SavedQueue] = field(default_factory=dict)
    flows: list[SavedFlow] = field(default_factory=list)
    timers: SavedTimers | None = None
    ticks: dict[str, SavedTicks] = field(default_factory=dict)


for _part in (SavedRows, SavedQueue, SavedChunk, SavedEdit, SavedFlow, SavedTimers, SavedTicks):
    register_codec(_part, name=f"voxolith.rules.{_part.__name__}")
register_codec(SavedRules, name="voxolith.rules.SavedRules", resource=True)
