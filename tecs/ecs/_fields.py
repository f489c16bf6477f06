"""Numeric field types: what an annotation means for storage, and how values are checked."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, get_args, get_origin

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(frozen=True)
class Numeric:
    """Marks a field as stored in one array: `Annotated[Any, Numeric(np.int16, (2, 2))]`.

    With `parse`, it also takes strings: `parse(the field's name, text)` returns one's numbers.
    """

    dtype: DTypeLike
    shape: tuple[int, ...] = ()
    parse: Callable[[str, str], Any] | None = None


@dataclass(frozen=True)
class Refers:
    """Marks an integer as the number of something. `name` is that of the annotation's alias."""

    name: str


# `| Any` lets a tuple be given, while reading still completes as an array.
Vec2: TypeAlias = Annotated[NDArray[np.float32] | Any, Numeric(np.float32, (2,))]
Vec3: TypeAlias = Annotated[NDArray[np.float32] | Any, Numeric(np.float32, (3,))]
Vec4: TypeAlias = Annotated[NDArray[np.float32] | Any, Numeric(np.float32, (4,))]
Quat: TypeAlias = Annotated[NDArray[np.float32] | Any, Numeric(np.float32, (4,))]
DVec3: TypeAlias = Annotated[NDArray[np.float64] | Any, Numeric(np.float64, (3,))]

ENTITY_REF = Refers("EntityRef")

EntityRef: TypeAlias = Annotated[int, ENTITY_REF]
"""An entity's id, or 0 for none. Over a network it arrives as the id that the entity has there."""

_PLAIN = {float: np.float32, int: np.int64, bool: np.bool_}


def numeric_of(annotation: Any) -> Numeric | None:
    """Return how a field with this annotation is stored, or None for a Python object."""
    if get_origin(annotation) is Annotated:
        inner, *notes = get_args(annotation)
        return next((n for n in notes if isinstance(n, Numeric)), None) or numeric_of(inner)
    if not isinstance(annotation, type):
        return None
    if issubclass(annotation, np.integer | np.floating | np.bool_):
        return Numeric(annotation)
    return Numeric(_PLAIN[annotation]) if annotation in _PLAIN else None


class Field:
    """One numeric field. A single value is held as its row's bytes, a batch as an array."""

    def __init__(self, owner: str, name: str, numeric: Numeric) -> None:
        self.name = name
        self.label = f"{owner}.{name}"
        self.dtype = np.dtype(numeric.dtype)
        self.shape = numeric.shape
        self.parse = numeric.parse
        self.format = struct.Struct(f"{int(np.prod(self.shape))}{self.dtype.char}")
        self.stride = self.format.size

    def checked(self, value: Any) -> NDArray[Any]:
        """Return `value` as an array of this field's type: one row, or a row for each entity."""
        try:
            given = np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{self.label} takes shape {self.shape}, not ragged rows") from error
        if given.dtype.kind == "U" and self.parse is not None:
            rows = [self.parse(self.label, text) for text in given.ravel().tolist()]
            given = np.array(rows, self.dtype).reshape(*given.shape, *self.shape)
        if given.dtype.kind not in ("biuf" if self.dtype.kind == "f" else "biu"):
            raise TypeError(f"{self.label} takes {self.dtype} numbers, not {value!r:.60}")
        if self.shape not in (given.shape, given.shape[1:]):
            raise ValueError(f"{self.label} takes shape {self.shape}, not {given.shape}")
        array = given.astype(self.dtype, copy=False)
        if self.dtype.kind in "iu" and array is not given and (array != given).any():
            raise ValueError(f"{self.label} is {self.dtype}, which cannot hold {value!r:.60}")
        return array

    def held(self, value: Any) -> bytes | NDArray[Any]:
        array = self.checked(value)
        return array.tobytes() if array.shape == self.shape else array

    def row_bytes(self, held: bytes | NDArray[Any]) -> bytes:
        if isinstance(held, bytes):
            return held
        if held.shape != self.shape:
            raise ValueError(f"{self.label} takes shape {self.shape}, not {held.shape}")
        return held.tobytes()

    def rows(self, held: bytes | NDArray[Any], count: int) -> NDArray[Any]:
        """Return what `count` rows are filled from."""
        if isinstance(held, bytes):
            return np.ndarray(self.shape, self.dtype, held)
        if held.shape != self.shape and len(held) != count:
            raise ValueError(f"{self.label} has {len(held)} rows for {count} entities")
        return held
