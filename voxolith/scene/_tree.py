"""Which items lie within which. An item names its parent, so a parent always has a name."""

from collections.abc import Iterable, Iterator, Mapping

from ._entry import Entry
from ._problems import Mistake, suggestion

Changes = Mapping[int, Entry | None]


def parent_mistakes(entries: Mapping[int, Entry], names: Mapping[str, int]) -> dict[int, Mistake]:
    """Return the items whose parent is unknown, and one item of each cycle."""
    found: dict[int, Mistake] = {}
    seen: set[int] = set()
    for id in entries:
        path: list[int] = []
        while id not in seen and (name := entries[id]["parent"]) is not None:
            seen.add(id)
            path.append(id)
            if name not in names:
                found[id] = _unknown(name, names)
                break
            id = names[name]
        else:
            if id in path:
                found[id] = _cycle([entries[each]["name"] for each in path[path.index(id) :]])
    return found


def _unknown(name: str, names: Iterable[str]) -> Mistake:
    fix = suggestion(name, names)
    return Mistake("parent", f"no item is called {name!r}" + (f"; {fix}" if "?" in fix else ""))


def _cycle(names: list[str]) -> Mistake:
    chain = " in ".join(map(repr, [*names, names[0]]))
    return Mistake("parent", f"an item cannot lie within itself: {chain}")


class Tree:
    """The items by number, with look-ups of their names and children.

    One that is made over a `base` starts as that is, and holds only what is changed in it.
    """

    def __init__(self, base: "Tree | None" = None) -> None:
        self.entries: dict[int, Entry] = {}
        self.names: dict[str, int] = {}
        self.changes: dict[int, Entry | None] = {}  # to the base
        self._children: dict[str, set[int]] = {}  # by their parent's name
        self._base = base

    def get(self, id: int) -> Entry | None:
        if self._base is None or id in self.changes:
            return self.entries.get(id)
        return self._base.get(id)

    def __getitem__(self, id: int) -> Entry:
        if (entry := self.get(id)) is None:
            raise KeyError(id)
        return entry

    def named(self, name: str | None) -> int | None:
        if not name:
            return None
        if name in self.names or self._base is None:
            return self.names.get(name)
        id = self._base.named(name)
        return None if id in self.changes else id

    def update(self, changes: Changes) -> None:
        """Add, replace or (with None) remove items."""
        for id in changes:
            if old := self.entries.get(id):
                if self.names.get(old["name"]) == id:
                    del self.names[old["name"]]
                self._children.get(old["parent"], set()).discard(id)
        for id, entry in changes.items():
            if entry is None:
                self.entries.pop(id, None)
                continue
            self.entries[id] = entry
            if entry["name"]:
                self.names[entry["name"]] = id
            if entry["parent"] is not None:
                self._children.setdefault(entry["parent"], set()).add(id)
        if self._base is not None:
            self.changes.update(changes)

    def parent(self, id: int) -> int | None:
        name = self[id].values.get("parent")
        return None if name is None else self.named(name)

    def is_flat_with(self, changes: Changes) -> bool:
        """Return whether no item that changes will have a parent, or has children."""
        for id, new in changes.items():
            if new is not None and "parent" in new.values:
                return False
            if id in self.entries and self._children.get(self.entries[id].values.get("name", "")):
                return False
        return True

    def ancestors(self, id: int) -> Iterator[int]:
        """Yield an item's parent, then that one's, and so on. Raises ValueError for a cycle."""
        path = {id: None}
        while (parent := self.parent(id)) is not None:
            if parent in path:
                names = [self[each]["name"] for each in path]
                raise _cycle(names[list(path).index(parent) :])
            path[id := parent] = None
            yield parent

    def children_of(self, name: str) -> list[int]:
        """Return the items that give this name as their parent's, oldest first."""
        kept = self._base.children_of(name) if self._base else ()
        return sorted([*self._children.get(name, ()), *(i for i in kept if i not in self.changes)])

    def children(self, id: int) -> list[int]:
        name = self[id].values.get("name")
        return self.children_of(name) if name and (self._base or name in self._children) else []

    def topmost(self, ids: Iterable[int]) -> list[int]:
        """Return those of some items that lie within none of the others, in the same order."""
        given = dict.fromkeys(ids)
        return [
            id
            for id in given
            if self.parent(id) is None or given.keys().isdisjoint(self.ancestors(id))
        ]

    def with_descendants(self, ids: Iterable[int]) -> list[int]:
        """Return some items and all that lies within them, each once, and after its parent."""
        found = self.topmost(ids)
        for id in found:
            found += self.children(id)
        return found

    def check(self) -> None:
        """Raise ValueError if the changes to the base leave an orphan or a cycle."""
        assert self._base is not None
        for id, entry in self.changes.items():
            name = entry["parent"] if entry else None
            if name is not None and self.named(name) is None:
                raise _unknown(name, self._base.names)
            if entry is not None:
                list(self.ancestors(id))
            was = old["name"] if (old := self._base.get(id)) else ""
            if was and self.named(was) is None and self.children_of(was):
                raise ValueError(f"Other items lie within {was!r}, and need its name")
