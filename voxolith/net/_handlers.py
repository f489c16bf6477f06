"""The game's callbacks for messages, which outlive a connection and need none."""

from collections.abc import Callable
from functools import partial

from tecs import net


def check_message(message: object) -> None:
    if isinstance(message, type) or not net.is_message(type(message)):
        raise TypeError(f"send takes an instance of a @net.message class, not {message!r:.80}")


class Handlers:
    def __init__(self) -> None:
        self._callbacks: dict[type, list[Callable[..., object]]] = {}

    @property
    def kinds(self) -> list[type]:
        return list(self._callbacks)

    def add(self, kind: type, callback: Callable[..., object]) -> Callable[[], None]:
        if not (isinstance(kind, type) and net.is_message(kind) and callable(callback)):
            raise TypeError(
                f"on takes a @net.message class and a function, not {kind!r}, {callback!r}"
            )
        entry = partial(callback)  # distinct, should one function be given twice
        self._callbacks[kind] = [*self._callbacks.get(kind, ()), entry]

        def stop() -> None:
            self._callbacks[kind] = [other for other in self._callbacks[kind] if other is not entry]

        return stop

    def call(self, *arguments: object) -> None:
        """The last argument is the message."""
        for callback in self._callbacks.get(type(arguments[-1]), ()):
            callback(*arguments)
