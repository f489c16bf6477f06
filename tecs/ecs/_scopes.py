"""Holds structural changes back while rows are being read, and applies them afterwards."""

from collections import deque
from collections.abc import Callable
from typing import Any

Change = tuple[Callable[..., object], tuple[Any, ...]]


class Scopes:
    """The open deferral scopes of one world, and the changes that wait for them."""

    def __init__(self, taken: Callable[[], None]) -> None:
        self.open_tokens: list[int] = []
        self.last_token = 0
        self.staged: list[Change] = []
        self.applying = False
        self.callbacks = 0  # how many are running
        self._taken = taken  # told whenever `staged` is emptied
        self.queue: deque[Change] = deque()
        self._unreported: Exception | None = None

    def stage(self, change: Callable[..., object], *arguments: Any) -> None:
        self.staged.append((change, arguments))

    def postpone(self, change: Callable[..., object], *arguments: Any) -> None:
        """Put a change behind all others, because its entity's spawn is among them."""
        if self.queue:
            self.queue.append((change, arguments))

    def open(self) -> int:
        token = self.last_token = self.last_token + 1
        self.open_tokens.append(token)
        return token

    def close(self, token: int, *, can_raise: bool = True) -> None:
        """Close a scope, unless the end of a system already has.

        Python discards an error raised while it finalises an abandoned loop, so with `can_raise`
        off the error is kept for the next `flush`.
        """
        if token not in self.open_tokens:
            return
        self.open_tokens.remove(token)
        try:
            self.flush()
        except Exception as error:
            if can_raise:
                raise
            self._unreported = error

    def close_after(self, token: int) -> None:
        """Close every scope that is younger than `token`."""
        while self.open_tokens and self.open_tokens[-1] > token:
            self.open_tokens.pop()

    def notify(self, callback: Callable[[Any], object], argument: Any) -> None:
        """Call back in a scope. An error waits for `flush`, so that no change stops half done."""
        token = self.open()
        self.callbacks += 1
        try:
            callback(argument)
        except Exception as error:
            self._keep(error)
        finally:
            self.callbacks -= 1
            self.close_after(token - 1)

    def flush(self) -> None:
        """Outside all scopes, apply what is staged. The first error is raised after the rest."""
        if not (self.staged or self.queue or self._unreported):
            return
        if self.open_tokens or self.applying:
            return
        queue = self.queue
        self.applying = True
        try:
            while self.staged or queue:
                if self.staged:  # what a callback staged comes next, as it would outside a scope
                    queue.extendleft(reversed(self.staged))
                    self.staged.clear()
                    self._taken()
                change, arguments = queue.popleft()
                try:
                    change(*arguments)
                except Exception as error:
                    self._keep(error)
        finally:
            self.applying = False
        first, self._unreported = self._unreported, None
        if first is not None:
            raise first

    def _keep(self, error: Exception) -> None:
        if self._unreported is None:
            self._unreported = error
        elif len(getattr(self._unreported, "__notes__", ())) < 8:
            self._unreported.add_note(f"A later change also failed: {error!r}")
