"""Keeps the chatter of C libraries off the terminal."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """Xlib, sound drivers and decoders write their complaints straight to file descriptor 2."""
    try:
        kept = os.dup(2)
    except OSError:  # a windowed program may have none
        yield
        return
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
