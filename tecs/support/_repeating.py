"""Calls kernels that get the same arrays in every frame, without numba's look at their types.

numba works out the type of every array in every tuple for each call. With dozens of them, and cold
caches, that takes six times as long as handing them over.
"""

from collections.abc import Callable
from itertools import compress
from operator import is_
from typing import Any, TypeVar, cast

M = TypeVar("M")

_NUMBERS = (bool, int, float)


class _RepeatedCall:
    __slots__ = ("_compiled", "_held", "_is_held", "_kernel", "_types")

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel = self._compiled = kernel
        self._types: list[type] = []  # of the last arguments
        self._is_held: list[bool] = []  # which of them were no plain numbers,
        self._held: list[object] = []  # and those

    def __call__(self, *arguments: object) -> Any:
        types = [*map(type, arguments)]
        if types == self._types and all(map(is_, compress(arguments, self._is_held), self._held)):
            return self._compiled(*arguments)
        self._types = []  # until the rest agrees with it
        result = self._kernel(*arguments)
        self._compiled = _only_overload(self._kernel)
        self._is_held = [kind not in _NUMBERS for kind in types]
        self._held, self._types = list(compress(arguments, self._is_held)), types
        return result


def _only_overload(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """What has been compiled just once is what numba chose. Otherwise it must go on choosing."""
    overloads = getattr(kernel, "overloads", {})
    if len(overloads) != 1:
        return kernel
    (compiled,) = dict.values(overloads)  # an ordered dict's own would hash the signature
    return cast(Callable[..., Any], compiled.entry_point)


class _Repeating:
    def __init__(self, module: object) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> _RepeatedCall:
        if name.startswith("_"):
            raise AttributeError(name)
        call = _RepeatedCall(getattr(self.__module, name))
        setattr(self, name, call)
        return call


def repeating(module: M) -> M:
    """Return a stand-in for a module of kernels, for one object to keep and use on one thread.

    A call is quick if each argument is a plain number or the very object that it was the last time.
    It keeps those alive, and they must not be given another dtype or shape in place.
    """
    return cast(M, _Repeating(module))
