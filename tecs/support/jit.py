"""One way to compile kernels.

Importing this module loads numba, which takes a good part of a second, so only modules of kernels
import it, and their users import those on first use. A kernel is cached on disk under a digest of
all that it inlines, so it may take helpers and constants from any module.
"""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from . import _background_compile
from ._engine import is_engine_module
from ._fingerprint import field_names, fingerprint

F = TypeVar("F", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate, but handing an array to a helper costs no atomic
# reference count.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
# Reordering and fused multiply-add only: infinities and NaN keep their meaning.
_FAST = {"contract", "reassoc", "nsz", "arcp"}

KERNELS: list[Any] = []  # of the modules that have been imported


class _Cache(caching.FunctionCache):
    """numba's disk cache, with the kernel's fingerprint in each key."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._compiled)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), self._fingerprint, field_names(signature))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # it is damaged, or names a tuple class that has since moved
            self.flush()
            return None


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    if compiled is not function:  # or else NUMBA_DISABLE_JIT is set
        with suppress(RuntimeError):  # it has no file, or no folder can be written
            vars(compiled)["_cache"] = _Cache(compiled)
        KERNELS.append(compiled)
    return compiled


def kernel(function: F) -> F:
    """Compile on first call, cache on disk and release the GIL.

    Indices are not checked, and it cannot allocate or return arrays: pass scratch space in. Each
    new mix of argument types is compiled anew, and a read-only array is a type of its own, so keep
    to the one that its folder's warm-up uses.
    """
    return cast(F, _cached(function))


def fast_kernel(function: F) -> F:
    """Like `kernel`, and floating-point sums may be reordered."""
    return cast(F, _cached(function, fastmath=_FAST))


def helper(function: F) -> F:
    """Compile a function that only kernels call. LLVM inlines it into them."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _FirstStart(event.Listener):
    """Explains and shortens the pause when a kernel of the engine's is not in the cache."""

    told = False
    paused_for: Any = None

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if not is_engine_module(dispatcher.py_func.__module__ or ""):
            return
        if not self.told:
            self.told = True
            print("Compiling kernels for this machine (first use only) ...", file=sys.stderr)
        _background_compile.begin()
        if gc.isenabled():  # numba makes so many objects that collecting takes 6% of its time
            self.paused_for = dispatcher
            gc.disable()

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _FirstStart())
