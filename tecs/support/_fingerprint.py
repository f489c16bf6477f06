"""A digest of everything that is compiled into a kernel.

numba's cache watches only the file that defines a kernel. Yet helpers, intrinsics, constants and
the fields of named tuples are all built in, wherever they come from. This follows each of them.
"""

import hashlib
import inspect
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their releases are covered by numba's own stamp, or by none: they do not change under a kernel.
_LIBRARIES = {"numba", "llvmlite", "numpy", "math", "operator", "builtins", "typing", "functools"}


def fingerprint(function: FunctionType) -> str:
    """Return a digest that changes with anything that `function` can reach by name."""
    digest = hashlib.sha256()
    for part in _parts(function, set()):
        digest.update(b"%d:%s" % (len(part), part))
    return digest.hexdigest()


def field_names(numba_types: Iterable[Any]) -> tuple[Any, ...]:
    """Return the fields of the named tuples among some argument types, which numba leaves out."""
    found = []
    for kind in numba_types:
        members = getattr(kind, "types", ())
        found.append((tuple(getattr(kind, "fields", ())), field_names(members)))
    return tuple(found)


def _parts(value: Any, seen: set[int]) -> Iterator[bytes]:
    if hasattr(value, "py_func"):  # a compiled function
        yield repr(sorted((k, _steady(v)) for k, v in value.targetoptions.items())).encode()
        value = value.py_func
    elif callable(value):
        value = inspect.unwrap(value)  # an intrinsic wraps the function that types it
    if isinstance(value, FunctionType):
        if not _is_library(value.__module__) and id(value) not in seen:
            seen.add(id(value))
            yield from _function_parts(value, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype.str, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple | list):
        yield repr((len(value), getattr(value, "_fields", ()))).encode()
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, type):
        members = getattr(value, "__members__", {})  # of an enum
        yield repr((value.__name__, getattr(value, "_fields", ()), list(members.items()))).encode()
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
        yield repr(value).encode()
    elif type(value).__module__.startswith(("llvmlite.ir", "numba.core.typ")):
        yield str(value).encode()


def _function_parts(function: FunctionType, seen: set[int]) -> Iterator[bytes]:
    yield function.__qualname__.encode()
    yield _source_digest(function.__code__)
    yield from _parts(function.__defaults__ or (), seen)
    for cell in function.__closure__ or ():
        yield from _parts(cell.cell_contents, seen)
    names = sorted(_names(function.__code__))
    scopes = [function.__globals__]
    for scope in scopes:
        for name in (name for name in names if name in scope):
            value = scope[name]
            if not isinstance(value, ModuleType):
                yield name.encode()
                yield from _parts(value, seen)
            elif not _is_library(value.__name__) and all(vars(value) is not s for s in scopes):
                scopes.append(vars(value))


def _names(code: CodeType) -> set[str]:
    """Return the globals and attributes that some code names, its inner functions included."""
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _source_digest(code: CodeType) -> bytes:
    """Go by the whole file, so that what it registers with numba at import counts too."""
    return _file_digest(code.co_filename) or _code_bytes(code)


@cache
def _file_digest(path: str) -> bytes | None:
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except OSError:
        return None


def _code_bytes(code: CodeType) -> bytes:
    constants = (
        _code_bytes(c) if isinstance(c, CodeType) else repr(_steady(c)).encode()
        for c in code.co_consts
    )
    return code.co_code + b",".join(constants)


def _steady(value: Any) -> Any:
    """Put a set in an order that is the same in every process."""
    return sorted(map(repr, value)) if isinstance(value, set | frozenset) else value


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
