"""Reads a batch of chunks in one call, so that a worker gives up the GIL once and not per chunk.

Getting the GIL back can take longer than meshing a chunk, and up to 5 ms beside a busy thread.
"""

from pathlib import Path
from typing import Any

from tecs._jit import kernel
from voxolith.world import CHUNK, _read_kernels
from voxolith.world._read_kernels import read

from ._windows import digest


def _build(sources: bytes) -> Any:
    @kernel
    def gather(rows: Any, heads: Any, counters: Any, keys: Any, cubes: Any, mixed: Any) -> None:
        """Fill the first cubes with the chunks that may have faces, and flag those in `mixed`."""
        _ = sources
        filled = 0
        for i in range(len(keys)):
            x, y, z = keys[i, 0] * CHUNK - 1, keys[i, 1] * CHUNK - 1, keys[i, 2] * CHUNK - 1
            mixed[i] = not read(rows, heads, counters, x, y, z, cubes[filled])
            filled += mixed[i]

    return gather


gather = _build(digest(Path(_read_kernels.__file__)))
