"""The states of many cells at once, for rules that work on arrays."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._block import Block, as_values


def state_arrays(
    blocks: Iterable[Block], block_of: Callable[[int], Block | None], values: NDArray[np.integer]
) -> dict[str, NDArray[Any]]:
    """Return an array like `values` for each key that they all have."""
    if not values.size:  # any key may be asked for
        choices = {key: known for block in blocks for key, known in block.states.items()}
        return {key: np.full(values.shape, known[0]) for key, known in choices.items()}
    kinds, which = np.unique(as_values(values).ravel(), return_inverse=True)
    states = []
    for value in kinds.tolist():
        if (block := block_of(value)) is None:
            raise ValueError(f"Value {value} is {'no block' if value else 'air'}, and has no state")
        states.append(dict(block._state_of[value]))
    arrays = {}
    for key in states[0]:
        if all(key in state for state in states):
            found = [state[key] for state in states]
            is_mixed = len(set(map(type, found))) > 1
            arrays[key] = np.array(found, object if is_mixed else None)[which].reshape(values.shape)
    return arrays
