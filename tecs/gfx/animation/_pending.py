"""Controls for a plugin's component that may be used before its model is known."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._controls import CONTROLS, Controls
from ._instance import Instance
from ._selection import Selection

Call = tuple[str, list[Any], dict[str, Any]]


class PendingControls(Controls):
    """Passes calls on to `driven`. While that is None it keeps them, as plain values.

    Once `drive` has been told that there is no instance, only the base's clip and time are kept.
    """

    def __init__(self) -> None:
        self.driven: Instance | None = None
        self.pending: list[Call] = []
        self._is_vacant = False

    def drive(self, instance: Instance | None) -> None:
        """Make the kept calls on an instance. What they raise is raised here, once."""
        calls, self.pending, self.driven = self.pending, [], instance
        self._is_vacant = instance is None
        for name, args, kwargs in calls:
            if instance is None or name not in CONTROLS:
                raise ValueError(f"there is no rig for {name!s:.40} to act on")
            getattr(instance, name)(*args, **kwargs)

    def pending_clip(self, layer: str) -> Any:
        """Return the clip that the kept calls will leave running on a layer, or None."""
        clip = None
        for name, args, kwargs in self.pending:
            if name == "play" and kwargs.get("layer") == layer:
                asked = args[0] if args else kwargs["clip"]
                clip = asked if kwargs.get("playing", True) else None
            elif name == "stop" and layer in (*args, kwargs.get("layer")):
                clip = None
        return clip

    def _selections(self) -> tuple[Sequence[Selection], int | None]:
        return ((), None) if self.driven is None else self.driven._selections()

    def _called(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self.driven is None:
            if self._is_vacant and (name not in ("play", "set_time") or kwargs.get("layer")):
                raise ValueError(f"There is no rig for {name} to act on")
            self.pending.append((name, _plain(args), _plain(kwargs)))
        else:
            self.driven._called(name, args, kwargs)


def _plain(value: Any) -> Any:
    """Return a copy made of lists, dictionaries and Python's own numbers."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    return [_plain(item) for item in value]
