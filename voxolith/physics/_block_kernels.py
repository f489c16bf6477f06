"""Gives Python the one rule by which fences and panes join their neighbors."""

from typing import Any

from tecs.support.jit import kernel

from ..blocks.kernels import joined_form


@kernel
def join_forms(shapes: Any, values: Any, around: Any, forms: Any) -> None:
    """Set the form of each value, given a row of its neighbors at +x, -x, +z and -z."""
    for i in range(len(values)):
        forms[i] = joined_form(
            shapes, values[i], around[i, 0], around[i, 1], around[i, 2], around[i, 3]
        )
