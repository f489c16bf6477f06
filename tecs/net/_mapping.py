"""How numbers that stand for something, such as entity ids, differ between the two sides."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..ecs import ENTITY_REF, Refers

Convert = Callable[[NDArray[np.int64]], NDArray[np.int64]]


class Mapping(NamedTuple):
    """Converts the fields that are annotated with `mark`, as they arrive and as they leave.

    Both functions take and return arrays. `incoming` may raise ValueError for a bad number.
    """

    mark: Refers
    incoming: Convert
    outgoing: Convert


def checked_mappings(mappings: Iterable[Mapping]) -> list[Mapping]:
    given = list(mappings)
    for mapping in given:
        if not isinstance(mapping, Mapping) or mapping.mark == ENTITY_REF:
            raise TypeError(f"mappings holds a net.Mapping for each mark, not {mapping!r:.60}")
    return given
