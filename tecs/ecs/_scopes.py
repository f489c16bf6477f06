"""Holds structural changes back while rows are being read, and applies them afterwards."""

from collections import deque
from collections.abc import Callable
from typing import Any

from ..support import uninterrupted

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
        self.unreported: BaseException | None = None

    def stage(self, change: Callable[..., object], *arguments: Any) -> None:
        self.staged.append((change, arguments))

    def postpone(self, change: Callable[..., object], *arguments: Any) -> None:
        """Put a change behind all others, because its entity's spawn is among them."""
        if self.queue:
            self.queue.append((change, arguments))

    def new_token(self) -> int:
        """Append it to `open_tokens` within the `try` that closes it, so that Ctrl-C leaks none."""
        token = self.last_token = self.last_token + 1
        return token

    @uninterrupted
    def close(self, token: int) -> None:
        """Close a scope, unless the end of a system already has."""
        if token in self.open_tokens:
            self.open_tokens.remove(token)
            self.flush()

    @uninterrupted
    def close_after(self, token: int) -> None:
        """Close every scope that is younger than `token`."""
        while self.open_tokens and self.open_tokens[-1] > token:
            self.open_tokens.pop()

    def notify(self, callback: Callable[[Any], object], argument: Any) -> None:
        """Call back in a scope. An error waits for `flush`, so that no change stops half done."""
        token = self.new_token()
        self.callbacks += 1
        try:
            self.open_tokens.append(token)
            callback(argument)
        except BaseException as error:  # `sys.exit` too
            self.keep(error)
        finally:
            self.callbacks -= 1
            self.close_after(token - 1)

    @uninterrupted
    def flush(self) -> None:
        """Outside all scopes, apply what is staged. The first error is raised after the rest."""
        if not (self.staged or self.queue or self.unreported):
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
                    self.keep(error)
        finally:
            self.applying = False
        first, self.unreported = self.unreported, None
        if first is not None:
            raise first

    def keep(self, error: BaseException) -> None:
        """Have the next `flush` raise an error. A wish to exit goes before any other."""
        if self.unreported is None or not isinstance(error, Exception):
            self.unreported = error
        elif len(getattr(self.unreported, "__notes__", ())) < 8:
            self.unreported.add_note(f"A later change also failed: {error!r}")
