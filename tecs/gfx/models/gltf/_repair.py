"""Replaces NaN and infinity in vertex attributes, where that cannot change the model's shape.

Exporters divide by zero on faces with no area. What only shades a vertex is worked out from its
neighbors. What places it is not guessed: that is repaired only if the vertex is never drawn.
"""

import numpy as np

from ._accessors import Accessors, Array
from ._document import Document, Malformed
from ._surface import Streams

_CORNERS = {"triangles": 3, "lines": 2, "points": 1}


class Repairs:
    """Reads the attributes of one primitive. Accessors are shared, so a repair is a copy."""

    def __init__(
        self, document: Document, accessors: Accessors, count: int, mode: str, indices: Array
    ) -> None:
        self._document, self._accessors, self._count = document, accessors, count
        self._faces = indices.reshape(-1, _CORNERS[mode])

    def positions(self, index: int) -> Array:
        values, bad = self._read("POSITION", index, (3,))
        if bad is not None:
            self._refuse_if_drawn(index, bad)
            values[bad] = 0 if bad.all() else values[~bad][0]  # which leaves the bounds alone
        return values

    def offsets(self, key: str, index: int) -> Array:
        """Return what a morph target adds to an attribute."""
        values, bad = self._read(f"morphing of {key}", index, (3, 4))
        if bad is not None:
            if key == "POSITION":
                self._refuse_if_drawn(index, bad)
            values[bad] = 0
        return values[:, :3]

    def weights(self, key: str, index: int) -> Array:
        values, bad = self._read(key, index, (4,))
        if bad is not None:
            self._refuse_if_drawn(index, bad)
            values[bad] = 0
        return values

    def shading(
        self, key: str, index: int, widths: tuple[int, ...], streams: Streams
    ) -> Array | None:
        """Return normals, tangents, colors or UVs. None if they must all be worked out anew."""
        values, bad = self._read(key, index, widths)
        if bad is None:
            return values
        if key == "NORMAL":
            normals = self._face_normal_sums(streams["positions"])[bad]
            normals[~normals.any(axis=1)] = (0, 1, 0)
            values[bad] = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        elif key == "TANGENT":
            if bad[self._faces[self._face_normals(streams["positions"]).any(axis=1)]].any():
                return None
            values[bad] = (1, 0, 0, 1)
        else:
            self._fill_from_neighbors(values, 1.0 if key == "COLOR_0" else 0.0)
        return values

    def _read(self, key: str, index: int, widths: tuple[int, ...]) -> tuple[Array, Array | None]:
        """Return the values and, if any row is not finite, which rows those are."""
        values, is_finite = self._accessors.any_floats(index, widths, self._count)
        if is_finite:
            return values, None
        self._document.spend(8 * values.nbytes + 32 * self._faces.size)
        self._document.repaired[key] = None
        return values.copy(), np.asarray(~np.isfinite(values).all(axis=1))

    def _refuse_if_drawn(self, index: int, bad: Array) -> None:
        faces = self._faces
        if faces.shape[1] == 3:  # one that names a vertex twice has no area, wherever that lies
            faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        if len(drawn := faces[bad[faces]]):
            raise Malformed(
                f"accessor {index} holds NaN or infinity for vertex {drawn[0]}, which is drawn"
            )

    def _face_normals(self, positions: Array) -> Array:
        """Each is twice as long as its face is large."""
        if self._faces.shape[1] < 3:
            return np.zeros((len(self._faces), 3))
        a, b, c = positions[self._faces.T].astype(np.float64)
        return np.cross(b - a, c - a)

    def _face_normal_sums(self, positions: Array) -> Array:
        return np.column_stack([self._sums(axis) for axis in self._face_normals(positions).T])

    def _sums(self, by_face: Array) -> Array:
        """Add up, for each vertex, a number of each face that it is in."""
        by_corner = np.repeat(by_face, self._faces.shape[1])
        return np.bincount(self._faces.ravel(), by_corner, self._count)

    def _fill_from_neighbors(self, values: Array, otherwise: float) -> None:
        """The mean of a face's other corners keeps it on its own part of a texture atlas."""
        for column in values.T:
            good = np.isfinite(column)
            known = np.where(good, column, 0).astype(np.float64)
            totals = self._sums(known[self._faces].sum(axis=1))
            counts = self._sums(good[self._faces].sum(axis=1))
            column[~good] = np.where(counts > 0, totals / np.maximum(counts, 1), otherwise)[~good]
