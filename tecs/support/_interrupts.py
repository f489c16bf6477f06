"""Makes Ctrl-C wait until a change that must not stop half done is complete.

Python runs a signal's handler between any two lines. A marked function pays nothing to be safe
from that: the handler looks for it on the stack, and has Python say when it returns.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
Handler = Callable[[int, FrameType | None], Any]

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]
_PATIENCE = 1.0  # seconds, after which a second signal does not wait, since something is stuck

_marked: dict[int, object] = {}  # code objects by id, which is quicker than their hash
_owners: set[int] = set()


def uninterrupted(function: F) -> F:
    """Mark a plain function, not a generator, as one that a guarded signal waits for."""
    _marked[id(function.__code__)] = function.__code__
    return function


class _Held:
    """Signals that wait for a frame to return. It is the thread's profile function meanwhile."""

    def __init__(self, frame: FrameType) -> None:
        self.signals: dict[int, Handler] = {}
        self.since = monotonic()
        self._frame = frame
        self._profiler = sys.getprofile()

    def __call__(self, frame: FrameType, event: str, argument: object) -> None:
        if frame is self._frame and event == "return":
            self.deliver(frame)

    def deliver(self, frame: FrameType | None) -> None:
        sys.setprofile(self._profiler if callable(self._profiler) else None)
        for number, handler in self.signals.items():
            handler(number, frame)


class _Guard:
    """A signal handler that stands in front of another."""

    def __init__(self, handler: Handler) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        held = sys.getprofile()
        if isinstance(held, _Held):
            held.signals[number] = self.handler
            if monotonic() - held.since > _PATIENCE:
                held.deliver(frame)
        elif (outermost := _outermost_marked(frame)) is not None:
            held = _Held(outermost)
            held.signals[number] = self.handler
            sys.setprofile(held)
        else:
            self.handler(number, frame)


def _outermost_marked(frame: FrameType | None) -> FrameType | None:
    found = None
    while frame is not None:
        if frame.f_code in (_Held.deliver.__code__, _Held.__call__.__code__):
            break  # what the frames beyond it waited for has been delivered
        if id(frame.f_code) in _marked:
            found = frame
        frame = frame.f_back
    return found


def guard_interrupts(owner: object) -> None:
    """Guard the present handlers of the signals that end a program, until `release_interrupts`.

    Call it again to guard handlers that were set since. Only the main thread handles signals, so
    on another it does nothing.
    """
    if threading.current_thread() is not threading.main_thread():
        return
    _owners.add(id(owner))
    for number in _SIGNALS:
        handler = signal.getsignal(number)
        if callable(handler) and not isinstance(handler, _Guard):
            signal.signal(number, _Guard(handler))


def release_interrupts(owner: object) -> None:
    """Put the handlers back, once no other owner needs the guard."""
    _owners.discard(id(owner))
    if _owners or threading.current_thread() is not threading.main_thread():
        return
    for number in _SIGNALS:
        if isinstance(guard := signal.getsignal(number), _Guard):
            signal.signal(number, guard.handler)


@contextmanager
def interrupts_guarded() -> Iterator[None]:
    """For rare and long work, such as a save, which is worth a guard where no app has set one."""
    owner = object()
    try:
        guard_interrupts(owner)
        yield
    finally:
        release_interrupts(owner)
