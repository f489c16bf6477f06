"""`Block`: a kind of cell, which is also the value of its default state."""

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model import State, StateValue
from ._names import unknown

VALUES = 65536


def as_values(values: ArrayLike) -> NDArray[Any]:
    """Return an array that can index a table of values. Raises unless all are values of cells."""
    array = np.asarray(values)
    if not array.size:
        return array.astype(np.uint16)
    if array.dtype.kind not in "iu":
        raise TypeError(f"The values of cells are integers, not {array.dtype}")
    if array.dtype != np.uint16 and not 0 <= array.min() <= array.max() < VALUES:
        raise ValueError(f"A value is from 0 to {VALUES - 1}, not {array.min()} to {array.max()}")
    return array


class Block(int):
    """A block, from `blocks.add`. As an integer it is the value of its default state.

    `block(**state)` is the value of another state, and `value in block` tests for any of them.
    """

    name: str
    values: tuple[int, ...]  # of all its states
    states: Mapping[str, tuple[StateValue, ...]]  # the choices for each key; the default is first
    data: Any  # the game's own
    components: Callable[[], Any] | None
    _state_of: dict[int, State]
    _value_of: dict[State, int]

    def __new__(cls, value: int, name: str, state_of: dict[int, State]) -> "Block":
        block = super().__new__(cls, value)
        block.name, block.data, block.components = name, None, None
        block._set_states(state_of)
        return block

    def _set_states(self, state_of: dict[int, State]) -> None:
        self._state_of = state_of
        self._value_of = {state: value for value, state in reversed(state_of.items())}
        self._value_of[state_of[self]] = int(self)
        self.values = tuple(state_of)
        choices = {key: {value: None} for key, value in state_of[self]}
        for state in state_of.values():
            for key, value in state:
                choices.setdefault(key, {})[value] = None
        self.states = MappingProxyType({key: tuple(found) for key, found in choices.items()})

    def __call__(self, **state: StateValue) -> int:
        """Return the value of a state. Keys that are left out have their defaults."""
        return self._changed(int(self), state)

    def _changed(self, value: int, changes: Mapping[str, StateValue]) -> int:
        for key, choice in changes.items():
            if key not in self.states:
                raise ValueError(unknown(f"Block {self.name!r} has no state", key, self.states))
            if isinstance(choice, np.ndarray):
                raise TypeError(f"{key} is one choice here; blocks.with_state takes an array")
            if choice not in self.states[key]:
                lead = f"Block {self.name!r} has no {key}"
                raise ValueError(unknown(lead, choice, self.states[key]))
        state = dict(self._state_of[value]) | dict(changes)
        try:
            return self._value_of[tuple(sorted(state.items()))]
        except KeyError:
            raise ValueError(f"Block {self.name!r} has no state {state}") from None

    def __contains__(self, value: object) -> bool:
        if isinstance(value, np.ndarray) and value.ndim:
            raise TypeError("`in` tests one value; block.mask(array) tests an array")
        return (value.item() if isinstance(value, np.ndarray) else value) in self._state_of

    def mask(self, array: ArrayLike) -> NDArray[np.bool_]:
        """Return where an array of values holds any state of this block."""
        table = np.zeros(VALUES, np.bool_)
        table[list(self.values)] = True
        return np.asarray(table[as_values(array)])

    def __repr__(self) -> str:
        return f"<Block {self.name!r}: {int(self)}>"

    def __str__(self) -> str:
        return repr(self)

    def __format__(self, spec: str) -> str:
        return format(int(self), spec) if spec else repr(self)

    def __copy__(self) -> "Block":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Block":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (int(self), self.name, self._state_of), {"data": self.data}


def nearest_state(state: State, choices: Mapping[str, Iterable[StateValue]]) -> State:
    """Keep the keys and values that are still among the choices, and take defaults for the rest."""
    given, found = dict(state), []
    for key in sorted(choices):
        known = list(choices[key])
        found.append((key, known[known.index(given[key]) if given.get(key) in known else 0]))
    return tuple(found)
