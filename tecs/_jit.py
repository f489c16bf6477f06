"""One way to compile kernels.

Importing this module loads numba, which takes a good part of a second, so only modules of kernels
import it, and their users import those on first use.

numba's disk cache notices a change only in the file that defines a kernel. Keep a kernel in one
file with the helpers that it calls.
"""

import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from . import _head_start

F = TypeVar("F", bound=Callable[..., Any])

# Without numba's runtime a kernel cannot allocate, but handing an array to a helper costs no atomic
# reference count.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
# Reordering and fused multiply-add only: infinities and NaN keep their meaning.
_FAST = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: F) -> F:
    """Compile on first call, cache on disk and release the GIL.

    Indices are not checked, and it cannot allocate or return arrays: pass scratch space in.
    """
    return cast(F, numba.njit(cache=True, **_OPTIONS)(function))


def fast_kernel(function: F) -> F:
    """Like `kernel`, and floating-point sums may be reordered."""
    return cast(F, numba.njit(cache=True, fastmath=_FAST, **_OPTIONS)(function))


def helper(function: F) -> F:
    """Compile a function that only kernels call. LLVM inlines it into them."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _FirstStart(event.Listener):
    """Explains and shortens the pause when a kernel of ours is not in the cache."""

    told = False
    paused_for: Any = None

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if not (dispatcher.py_func.__module__ or "").startswith(("tecs.", "voxolith.")):
            return
        if not self.told:
            self.told = True
            print("Compiling kernels for this machine (first use only) ...", file=sys.stderr)
            _head_start.begin()
        if gc.isenabled():  # numba makes so many objects that collecting takes 6% of its time
            self.paused_for = dispatcher
            gc.disable()

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _FirstStart())
