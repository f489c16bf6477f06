"""Closes the sides of near chunks that face the camera and have no near chunk beside them.

A near chunk has no face where its neighbor is solid, but the far cube there may be air. Once the
near chunks are a ball round the camera no such side faces it, so there are few, and not for long.
"""

import numpy as np
from numpy.typing import NDArray

from ..world import CHUNK, LIMIT, BrickWorld, as_keys
from . import _layout as at
from ._tiles import QuadStore
from ._traits import Traits

_NO_RUNS = np.empty((0, at.RUN_COLUMNS), np.int32)
_NORMALS = np.repeat(np.eye(3, dtype=np.int64), 2, axis=0) * np.tile((1, -1), 3)[:, None]


def _side_cells() -> NDArray[np.int64]:
    """Return the cells along each side of a chunk, as [side, v, u, axis]."""
    v, u = np.indices((CHUNK, CHUNK))
    sides = []
    for side in range(at.SIDES):
        w = np.full_like(u, 0 if side & 1 else CHUNK - 1)
        sides.append(np.stack([(w, v, u), (u, w, v), (u, v, w)][side >> 1], axis=-1))
    return np.array(sides, np.int64)


_CELLS = _side_cells()
_PLACES = (_CELLS << (at.X_BIT, at.Y_BIT, at.Z_BIT)).sum(axis=-1)
_Seam = tuple[int, int, int, int]


class Caps:
    def __init__(self, voxels: BrickWorld, store: QuadStore) -> None:
        self._voxels, self._store = voxels, store
        self._known: dict[_Seam, NDArray[np.uint32]] = {}  # those that are in the store
        self._address: int | None = None
        self._runs = _NO_RUNS.astype(np.int64)
        self._is_stale = False

    @property
    def any(self) -> bool:
        """Whether the last list had a side to cap."""
        return bool(self._known)

    def forget(self) -> None:
        self._is_stale = True

    def runs(
        self, seams: NDArray[np.int64], traits: Traits, origin: NDArray[np.float64]
    ) -> NDArray[np.int32]:
        """Return the runs that cap these sides. Each row of `seams` is a chunk's key and a side."""
        wanted: list[_Seam] = list(map(tuple, seams.tolist()))
        if self._is_stale or self._known.keys() != set(wanted):
            known = {} if self._is_stale else self._known
            missing = [seam for seam in wanted if seam not in known]
            known.update(zip(missing, self._quads(missing, traits), strict=True))
            self._known, self._is_stale = {seam: known[seam] for seam in wanted}, False
            self._replace()
        if not len(self._runs):
            return _NO_RUNS
        runs = self._runs.copy()
        runs[:, at.RUN_CORNER : at.RUN_CORNER + 3] -= origin.astype(np.int64)
        return runs.astype(np.int32)

    def _replace(self) -> None:
        if self._address is not None:
            self._store.remove(self._address)
        capped = {seam: quads for seam, quads in self._known.items() if len(quads)}
        self._address, self._runs = None, np.ones((len(capped), at.RUN_COLUMNS), np.int64)
        if capped:
            self._address = self._store.add(np.concatenate(list(capped.values())))
            counts = np.array(list(map(len, capped.values())))
            self._runs[:, at.RUN_FIRST] = self._address + counts.cumsum() - counts
            self._runs[:, at.RUN_COUNT] = counts
            self._runs[:, at.RUN_CORNER : at.RUN_CORNER + 3] = np.array(list(capped))[:, :3] * CHUNK

    def _quads(self, seams: list[_Seam], traits: Traits) -> list[NDArray[np.uint32]]:
        """Return for each side a quad for every row of equal cells whose faces are hidden."""
        if not seams:
            return []
        table = np.array(seams, np.int64)
        sides = table[:, 3]
        cells = table[:, None, None, :3] * CHUNK + _CELLS[sides]
        beyond = np.clip(cells + _NORMALS[sides, None, None], -LIMIT, LIMIT - 1)
        both = self._voxels.get_many(np.stack([cells, beyond]).reshape(-1, 3))
        own, other = both.reshape(2, -1, CHUNK, CHUNK)
        is_hidden = traits.hides[other] | self._are_unloaded(table[:, :3] + _NORMALS[sides])
        values = np.where(traits.hides[own] & is_hidden, own, 0).astype(np.int32)
        seam, v, u = np.nonzero((np.diff(values, prepend=0) != 0) & (values != 0))
        last = np.nonzero((np.diff(values, append=0) != 0) & (values != 0))[2]
        quads = np.empty((len(u), 2), np.uint32)
        quads[:, 0] = (
            _PLACES[sides[seam], v, u] | (last - u) << at.WIDTH_BIT | sides[seam] << at.FACE_BIT
        )
        quads[:, 1] = values[seam, v, u]
        return np.split(quads, np.searchsorted(seam, np.arange(1, len(seams))))

    def _are_unloaded(self, keys: NDArray[np.int64]) -> NDArray[np.bool_]:
        """A chunk stays drawn for a few frames after a neighbor, solid or not, has gone."""
        generated = self._voxels.generated
        gone = [generated is not None and key not in generated.loaded for key in as_keys(keys)]
        return np.array(gone)[:, None, None]
