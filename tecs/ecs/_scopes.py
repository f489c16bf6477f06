"""Holds structural changes back while rows are being read, and applies them afterwards."""

from collections import deque
from collections.abc import Callable
from typing import Any


class Scopes:
    """The open deferral scopes of one world, and the changes that wait for them."""

    def __init__(self, drained: Callable[[], None]) -> None:
        self.depth = 0
        self._drained = drained
        self._open: set[object] = set()
        self._staged: deque[tuple[Callable[..., object], tuple[Any, ...]]] = deque()
        self._applying = False
        self._unreported: Exception | None = None

    def stage(self, change: Callable[..., object], *arguments: Any) -> None:
        self._staged.append((change, arguments))

    def open(self) -> object:
        token = object()
        self._open.add(token)
        self.depth += 1
        return token

    def close(self, token: object, *, can_raise: bool = True) -> None:
        """Close a scope, unless the end of a system already has.

        Python discards an error raised while it finalises an abandoned loop, so with `can_raise`
        off the error is kept for the next `apply`.
        """
        if token not in self._open:
            return
        self._open.remove(token)
        self.depth -= 1
        if self.depth == 0 and (self._staged or self._unreported):
            try:
                self.apply()
            except Exception as error:
                if can_raise:
                    raise
                self._unreported = error

    def close_all(self) -> None:
        if self.depth or self._staged or self._unreported:
            self._open.clear()
            self.depth = 0
            self.apply()

    def apply(self) -> None:
        """Apply every staged change in order. The first error is raised after the last change."""
        if self._applying:
            return
        first, self._unreported = self._unreported, None
        self._applying = True
        try:
            while self._staged:
                change, arguments = self._staged.popleft()
                try:
                    change(*arguments)
                except Exception as error:
                    if first is None:
                        first = error
                    else:
                        first.add_note(f"A later staged change also failed: {error!r}")
        finally:
            self._applying = False
        self._drained()
        if first is not None:
            raise first
