"""An item of a scene, as its table has it."""

from dataclasses import dataclass, replace
from typing import Any

from ._paints import Patch
from ._schema import DEFAULTS, Values, checked


@dataclass(frozen=True, slots=True)
class Entry:
    """One item. `entry[key]` fills in defaults; `values` has only those given.

    Of overlapping stamps, the one with the higher `order` is seen. `patch` holds the hand edits
    that were made to a .vox model.
    """

    kind: str
    values: Values
    order: int = 0
    patch: Patch | None = None

    def __getitem__(self, key: str) -> Any:
        return self.values[key] if key in self.values else DEFAULTS[self.kind][key]

    def get(self, key: str) -> Any:
        """Like `entry[key]`, with None for a key that this kind does not have."""
        return self[key] if key in DEFAULTS[self.kind] else None

    @property
    def all_values(self) -> dict[str, Any]:
        return {**DEFAULTS[self.kind], **self.values}

    def changed(self, **values: Any) -> "Entry":
        """Return a copy with some keys set; None resets one. Raises ValueError."""
        merged, defaults = checked(self.kind, {**self.values, **values}), DEFAULTS[self.kind]
        for key in values:
            if key in merged and merged[key] == defaults[key] != self.values.get(key):
                del merged[key]
        return replace(self, values=merged)
