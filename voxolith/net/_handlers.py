"""The game's callbacks for messages, which outlive a connection and need none."""

from collections.abc import Callable
from functools import partial

from tecs import net
from tecs.support import accepts


def check_message(message: object) -> None:
    if isinstance(message, type) or not net.is_message(type(message)):
        raise TypeError(f"send takes an instance of a @net.message class, not {message!r:.80}")


class Handlers:
    def __init__(self, *parameters: str) -> None:
        self._parameters = parameters
        self._callbacks: dict[type, list[Callable[..., object]]] = {}
        self._carried_over: set[type] = set()

    @property
    def kinds(self) -> list[type]:
        return list(self._callbacks)

    def add(self, kind: type, callback: Callable[..., object]) -> Callable[[], None]:
        if not (isinstance(kind, type) and net.is_message(kind) and callable(callback)):
            raise TypeError(
                f"on takes a @net.message class and a function, not {kind!r}, {callback!r}"
            )
        if not accepts(callback, *self._parameters):
            raise TypeError(
                f"A callback for {kind.__name__} on this side takes "
                f"({', '.join(self._parameters)}), and {callback!r} does not"
            )
        if kind in self._carried_over:
            self._carried_over.remove(kind)
            self._callbacks[kind] = []
        entry = partial(callback)  # distinct, should one function be given twice
        self._callbacks[kind] = [*self._callbacks.get(kind, ()), entry]

        def stop() -> None:
            self._callbacks[kind] = [other for other in self._callbacks[kind] if other is not entry]

        return stop

    def carry_over(self) -> None:
        """Keep the callbacks of each kind until the game gives another, as it may at a join."""
        self._carried_over = set(self._callbacks)

    def call(self, *arguments: object) -> None:
        """The last argument is the message."""
        for callback in self._callbacks.get(type(arguments[-1]), ()):
            callback(*arguments)
