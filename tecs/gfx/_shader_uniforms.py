"""The uniforms of a game's own GLSL: found in its declarations, and checked as they are set."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._glsl import Glsl, code_of, line_at

SAMPLER = "sampler2D"
# Each GLSL type that a value can have: its NumPy type and shape.
_TYPES: dict[str, tuple[type, tuple[int, ...]]] = {
    "float": (np.float32, ()),
    "int": (np.int32, ()),
    "bool": (np.bool_, ()),
    **{f"vec{n}": (np.float32, (n,)) for n in (2, 3, 4)},
    **{f"ivec{n}": (np.int32, (n,)) for n in (2, 3, 4)},
    **{f"mat{n}": (np.float32, (n, n)) for n in (3, 4)},
}
_ACCEPTED_KINDS = {"f": "iuf", "i": "iu", "b": "b"}
_DECLARATION = re.compile(r"\buniform\s+(?:(?:low|medium|high)p\s+)?(\w+)([^;]*)")
_DECLARATOR = re.compile(r"\s*([A-Za-z_]\w*)\s*(?:\[\s*([1-9]\d*)\s*\])?\s*")
# Panda3D fills these itself.
_RESERVED = re.compile(r"p3d_|osg_")


class Declared(NamedTuple):
    """One uniform as the GLSL has it. `length` is None unless it is an array."""

    type: str
    length: int | None
    place: str

    @property
    def spelling(self) -> str:
        return self.type if self.length is None else f"{self.type}[{self.length}]"


def declared_uniforms(*stages: Glsl) -> dict[str, Declared]:
    """Raises `ValueError`, with the line, for a declaration that cannot be given a value."""
    found: dict[str, Declared] = {}
    for lines in stages:
        code = code_of(lines)
        for declaration in _DECLARATION.finditer(code):
            place = line_at(lines, code, declaration.start()).place
            for name, uniform in _declarators(declaration[1], declaration[2], place):
                first = found.setdefault(name, uniform)
                if first.spelling != uniform.spelling:
                    raise ValueError(
                        f"{place}: {name} is a {uniform.spelling} here, "
                        f"and a {first.spelling} at {first.place}"
                    )
    return found


def _declarators(kind: str, names: str, place: str) -> Iterator[tuple[str, Declared]]:
    if kind != SAMPLER and kind not in _TYPES:
        raise ValueError(f"{place}: a uniform is one of {', '.join(_TYPES)}, {SAMPLER}; not {kind}")
    for declarator in names.split(","):
        match = _DECLARATOR.fullmatch(declarator)
        if match is None or (kind == SAMPLER and match[2]):
            raise ValueError(
                f"{place}: write `uniform {kind} name;`"
                + ("" if kind == SAMPLER else f" or `uniform {kind} name[4];`")
                + ", and give its value in Python"
            )
        if _RESERVED.match(match[1]):
            raise ValueError(f"{place}: the name {match[1]} is Panda3D's")
        yield match[1], Declared(kind, int(match[2]) if match[2] else None, place)


class ShaderUniforms(Mapping[str, Any]):
    """A shader material's uniforms by name. Assign to one, and the next frame shows it.

    A scalar is read as a Python number, and the rest as read-only arrays. Assigning raises
    `KeyError` for an unknown name, and `TypeError` or `ValueError` for a value that does not fit.
    """

    def __init__(self, declared: Mapping[str, Declared], values: Mapping[str, ArrayLike]) -> None:
        self._declared = dict(declared)
        self.arrays = {name: self.checked(name, values[name]) for name in declared}
        self.revision = 0

    def __getitem__(self, name: str) -> Any:
        array = self.arrays[name]
        return array if array.ndim else array.item()

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        self.arrays[name] = self.checked(name, value)
        self.revision += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def __repr__(self) -> str:
        return f"ShaderUniforms({dict(self)})"

    def type_of(self, name: str) -> str:
        """Return a uniform's GLSL type, such as "vec3" or "float[4]"."""
        return self._declared[name].spelling

    def checked(self, name: str, value: ArrayLike) -> NDArray[Any]:
        """Return a read-only copy of `value` in the uniform's type."""
        if name not in self._declared:
            raise KeyError(f"{name!r} is none of the uniforms {list(self._declared)}")
        uniform = self._declared[name]
        dtype, shape = _TYPES[uniform.type]
        if uniform.length is not None:
            shape = (uniform.length, *shape)

        def misfit() -> str:
            return f"the uniform {name} is a {uniform.spelling}, which cannot hold {value!r:.80}"

        try:
            given = np.asarray(value)
        except ValueError:
            raise ValueError(misfit()) from None
        if given.dtype.kind not in _ACCEPTED_KINDS[np.dtype(dtype).kind]:
            raise TypeError(misfit())
        with np.errstate(over="ignore"):
            array: NDArray[Any] = given.astype(dtype)
        fits = np.isfinite(array) if dtype is np.float32 else array == given
        if given.shape != shape or not fits.all():
            raise ValueError(misfit())
        array.flags.writeable = False
        return array
