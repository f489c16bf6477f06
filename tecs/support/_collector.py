"""Keeps Python's cycle collector from walking the whole heap when that would stall a game."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects that all live on."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def old_objects_spared() -> Iterator[None]:
    """For a game's loop. A walk over all that numba and the imports have made takes many frames.

    Cycles among the objects that exist already are not collected until it ends.
    """
    is_ours = not gc.get_freeze_count()  # or else the game has its own plan
    if is_ours:
        gc.freeze()
    try:
        yield
    finally:
        if is_ours:
            gc.unfreeze()
