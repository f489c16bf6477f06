"""The selection as the inspector edits it: what its items share, and changes to all of them."""

from collections.abc import Sequence
from functools import cached_property

from .._workbench import Workbench
from ..session import MIXED


class Chosen:
    """One item or many, at one revision. `item` is the last, whose values the fields show.

    What visits every item is worked out once, so a large selection costs a frame nothing.
    """

    def __init__(self, editor: Workbench) -> None:
        self._editor, self._session = editor, editor.session
        self.ids, self._revision = editor.session.selection, editor.session.revision
        self.item = editor.session.item(self.ids[-1])
        self.is_single = len(self.ids) == 1
        self._shared = editor.session.shared_values(*self.ids)
        self._mixed_parts: dict[str, list[bool]] = {}
        self._mixed_fields: dict[str, set[str]] = {}

    @property
    def is_current(self) -> bool:
        return self.ids is self._session.selection and self._revision == self._session.revision

    def has(self, key: str) -> bool:
        """Return whether every item has a key."""
        return key in self._shared

    def is_mixed(self, key: str) -> bool:
        return self._shared.get(key, MIXED) is MIXED

    def mixed_parts(self, key: str) -> list[bool]:
        """Return, for each number of a vector, whether the items differ in it."""
        if key not in self._mixed_parts:
            ids = self.ids if self.is_mixed(key) else self.ids[-1:]
            vectors = [self._session.item(id).values[key] for id in ids]
            self._mixed_parts[key] = [len(set(part)) > 1 for part in zip(*vectors, strict=True)]
        return self._mixed_parts[key]

    @cached_property
    def components(self) -> list[str]:
        """Those that every item has. Of several items, only those that were added count."""
        if self.is_single:
            return self._session.components(self.item.id)
        added = (self._session.item(id).values["components"].keys() for id in self.ids)
        common = set(self.item.values["components"]).intersection(*added)
        return [name for name in self._session.components(self.item.id) if name in common]

    def mixed_fields(self, component: str) -> set[str]:
        if component not in self._mixed_fields:
            first, *others = (self._session.fields(id, component) for id in self.ids)
            self._mixed_fields[component] = {
                field.name for fields in others for field in fields if field not in first
            }
        return self._mixed_fields[component]

    def set(self, key: str, value: object) -> None:
        """Give every item a value, unless that is None, as a field that was left alone gives."""
        if value is not None:
            self._editor.change(_label(key), self._session.set_all, self.ids, **{key: value})

    def set_part(self, key: str, index: int, number: float) -> None:
        """Set one number of a vector, and leave each item its others."""

        def apply() -> None:
            for id in self.ids:
                vector: Sequence[float] = self._session.item(id).values[key]
                self._session.set(id, **{key: [*vector[:index], number, *vector[index + 1 :]]})

        self._editor.change(_label(key), apply)


def _label(key: str) -> str:
    return f"Set {key.replace('_', ' ')}"
