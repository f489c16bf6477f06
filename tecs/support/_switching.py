"""Keeps a thread that runs Python code from holding up the game's own."""

import sys
import threading

# How long a thread waits for the GIL before it asks for it. A frame calls dozens of kernels, and
# at Python's 5 ms each return could wait that long for a thread that is running Python code.
_SWITCH_SECONDS = 2**-12


class _QuickSwitching:
    """The interpreter has one such setting, which is put back when the last user is done."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before = 0.0

    def acquire(self) -> None:
        with self._lock:
            if not self._users:
                self._before = sys.getswitchinterval()
                sys.setswitchinterval(min(self._before, _SWITCH_SECONDS))
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setswitchinterval(self._before)


QUICK_SWITCHING = _QuickSwitching()
