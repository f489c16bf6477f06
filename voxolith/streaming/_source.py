"""Makes chunks, from a game's generator or from packed edits. Any thread may ask."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import compress, repeat
from operator import is_not
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..world import (
    CHUNK,
    LIMIT,
    MIXED,
    VALUES,
    Box,
    ChunkKey,
    ChunkRecord,
    Turns,
    as_array,
    as_values,
    chunk_box,
    record_data,
    unpack,
)

Generator = Callable[[Box], ArrayLike]

_SHAPE = (CHUNK,) * 3
_COLUMN = np.indices((CHUNK, CHUNK), np.int64)


class Made(NamedTuple):
    """A chunk that is ready to be loaded."""

    data: bytes  # its record's, or none for air
    highest: int  # of its values
    packed: bytes | None  # the edits that it was made from


@lru_cache(64)
def _uniform(value: int) -> Made:
    return Made(*record_data(np.full(_SHAPE, max(value, 0), np.uint16)), None)


def _shortcut_of(generator: Generator) -> Any:
    """Return its `uniform_chunks`, unless that was written for a `__call__` that is overridden."""
    method = getattr(generator, "uniform_chunks", None)
    if not callable(method):
        return None
    if "uniform_chunks" in getattr(generator, "__dict__", ()):
        return method
    for kind in type(generator).__mro__:
        if "uniform_chunks" in vars(kind):
            return method
        if "__call__" in vars(kind):
            break
    return None


def _checked(result: ArrayLike, shape: tuple[int, ...], who: str) -> NDArray[np.uint16]:
    if np.shape(result) != shape:
        found = f"shape {np.shape(result)}" if np.ndim(result) else repr(result)
        raise ValueError(f"{who} must return an array of shape {shape}, not {found:.80}")
    return as_values(result)


class Source:
    """The generator is never called twice at once, so it may keep state without locks."""

    def __init__(self, generator: Generator, turns: Turns) -> None:
        self.calls = 0  # chunks that were generated or unpacked, and not known to be uniform
        self._generator, self._lock, self._turns = generator, threading.Lock(), turns
        self._height: Any = getattr(generator, "height", None)
        self._sample: Any = getattr(generator, "sample", None)
        self._uniform_chunks = _shortcut_of(generator)
        self.has_height, self.has_sample = callable(self._height), callable(self._sample)
        self._takes_arrays = True  # until it fails to
        self._abandoning = False

    def make(self, key: ChunkKey, packed: bytes | None) -> ChunkRecord | None:
        """Return one chunk."""
        if packed is not None:
            return unpack(packed)
        data = self._make(key, None).data
        return ChunkRecord(data) if data else None

    def make_all(
        self, keys: list[ChunkKey], packed: list[bytes | None], *, in_background: bool = False
    ) -> dict[ChunkKey, Made]:
        """Return chunks in their order, given each one's packed edits."""
        values = self._uniform_values(keys)
        values[np.fromiter(map(is_not, packed, repeat(None)), np.bool_, len(keys))] = MIXED
        made = dict(zip(keys, map(_uniform, values.tolist()), strict=True))
        for key, edits in compress(zip(keys, packed, strict=True), (values == MIXED).tolist()):
            if in_background:
                self._turns.frame.give_way()
                if self._abandoning:
                    return {}
            made[key] = self._make(key, edits)
        return made

    def abandon_batches(self) -> None:
        """Have `make_all` stop between two chunks, where it runs in the background."""
        self._abandoning = True

    def _make(self, key: ChunkKey, packed: bytes | None) -> Made:
        self.calls += 1
        if packed is not None:
            record = unpack(packed)
            return (
                Made(record.data, record.highest_value(), packed)
                if record
                else Made(b"", 0, packed)
            )
        box = chunk_box(key)
        try:
            with self._lock:  # until the array is copied, as the generator may use it again
                with self._turns.generator_running():
                    result = self._generator(box)
                return Made(*record_data(_checked(result, _SHAPE, "a generator")), None)
        except Exception as error:
            error.add_note(f"While generating {box}")
            raise

    def _uniform_values(self, keys: list[ChunkKey]) -> NDArray[np.int64]:
        if self._uniform_chunks is None or not keys:
            return np.full(len(keys), MIXED)
        try:
            with self._lock, self._turns.generator_running():
                values = np.array(self._uniform_chunks(as_array(keys)))
            if values.dtype.kind not in "iu":
                raise TypeError(f"uniform_chunks must return integers, not {values.dtype}")
            if values.shape != (len(keys),):
                raise ValueError(
                    f"uniform_chunks must return shape {(len(keys),)}, not {values.shape}"
                )
            if len(bad := values[(values < MIXED) | (values >= VALUES)]):
                raise ValueError(
                    f"uniform_chunks must return -1 or values up to {VALUES - 1:,}, not {bad[0]}"
                )
        except Exception as error:
            error.add_note(f"While asking the generator's uniform_chunks near {chunk_box(keys[0])}")
            raise
        return values.astype(np.int64)

    def sample(self, box: Box, stride: int) -> NDArray[np.uint16]:
        """Return a copy, x fastest, of the generator's `sample`, on any thread."""
        shape = tuple(side // stride for side in box.size)
        self._turns.frame.give_way()
        try:
            with self._lock:
                with self._turns.generator_running():
                    result = self._sample(box, stride)
                return np.array(_checked(result, shape, "a generator's sample"), order="F")
        except Exception as error:
            error.add_note(f"While sampling {box} at stride {stride}")
            raise

    def heights(self, x: int, z: int) -> NDArray[np.int64]:
        """Return the generator's `height` over a column of chunks, as [z, x], on any thread."""
        cells = _COLUMN + CHUNK * np.array([z, x])[:, None, None]
        zs, xs = np.clip(cells, -LIMIT, LIMIT - 1)
        try:
            with self._lock, self._turns.generator_running():
                heights = self._call_height(xs, zs)
            if np.isnan(heights).any():
                raise ValueError("a generator's height(x, z) must return a number, not NaN or None")
        except Exception as error:
            error.add_note(f"While asking the generator's height near x={xs[0, 0]}, z={zs[0, 0]}")
            raise
        return np.asarray(np.ceil(np.clip(heights, -LIMIT, LIMIT)), np.int64)

    def _call_height(self, xs: NDArray[np.int64], zs: NDArray[np.int64]) -> NDArray[np.float64]:
        if self._takes_arrays:
            with suppress(Exception):  # a real fault is raised again below
                heights = np.array(self._height(xs.copy(), zs.copy()), np.float64)
                if heights.shape == xs.shape:
                    return heights
        points = zip(xs.ravel().tolist(), zs.ravel().tolist(), strict=True)
        heights = np.array([self._height(x, z) for x, z in points], np.float64).reshape(xs.shape)
        self._takes_arrays = False
        return heights
