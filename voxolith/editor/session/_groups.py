"""Commands on which items lie within which. Nothing moves in the world when that changes."""

import re
from collections.abc import Iterable

import numpy as np

from ...scene.arranging import Draft
from ...scene.editing import Entry
from ._history import History
from ._items import Ids, Items, label_of, listed


def unused_name(draft: Draft, name: str) -> str:
    """Return a name, or the next of its kind if it is taken: "door" becomes "door 2"."""
    stem, number = re.sub(r" \d+$", "", name), 2
    while draft.named(name) is not None:
        name, number = f"{stem} {number}", number + 1
    return name


def reparent(draft: Draft, ids: Iterable[int], parent: int | None) -> None:
    """Put items within another, which is given a name if it has none."""
    poses = draft.poses(ids := list(ids))
    if parent is not None and not draft[parent]["name"]:
        name = unused_name(draft, label_of(draft[parent]))
        draft.set(parent, draft[parent].changed(name=name))
    for id in ids:
        draft.set(id, draft[id].changed(parent=None if parent is None else draft[parent]["name"]))
    draft.place(poses)


class Groups:
    def __init__(self, history: History, items: Items) -> None:
        self._history, self._items = history, items

    def parent(self, id: int) -> int | None:
        return self._history.scene.tree.parent(id)

    def children(self, id: int | None) -> list[int]:
        """Return the items directly within one, oldest first. For None, those within nothing."""
        scene = self._history.scene
        if id is None:
            return [each for each in self._items.ids if "parent" not in scene.entries[each].values]
        return scene.tree.children(id)

    def descendants(self, *ids: int) -> list[int]:
        """Return all that lies within some items, each after its parent."""
        tree = self._history.scene.tree
        return tree.with_descendants(child for id in ids for child in tree.children(id))

    def root_of(self, id: int) -> int:
        """Return the outermost item that one lies within, or else itself."""
        return [id, *self._history.scene.tree.ancestors(id)][-1]

    def topmost(self, *ids: int) -> list[int]:
        """Return those of some items that lie within none of the others."""
        return self._history.scene.tree.topmost(ids)

    def on_grid(self, *ids: int) -> bool:
        """Return whether any is a stamp or holds one, and so keeps to cells and quarter turns."""
        return any(map(self._history.scene.holds_stamps, ids))

    def set_parent(self, ids: Ids, parent: int | None) -> None:
        """Put items within another, or with None at the top.

        Raises ValueError if one would lie within itself, or a stamp within what is off the grid.
        """
        draft = self._items.draft()
        reparent(draft, draft.topmost(listed(ids)), parent)
        self._items.put("Set the parent", draft.changes)

    def group(self, *ids: int, name: str = "") -> int:
        """Put items within a new group, which stands on the cell beneath their middle."""
        if (bounds := self._items.bounds(*ids)) is None:
            raise ValueError("Select the items to group first")
        draft, id = self._items.draft(), self._items.next_order()
        members = draft.topmost(ids)
        chains = [list(draft.ancestors(member)) for member in members]
        outer = next((above for above in chains[0] if all(above in c for c in chains)), None)
        x, _, z = np.floor(np.round(bounds.center, 6))
        values = {"name": name or unused_name(draft, "group")}
        floor = np.floor(np.round(bounds.lo[1], 6))
        draft.set(id, Entry("group", {}, id).changed(position=(x, floor, z), **values))
        reparent(draft, [id], outer)
        reparent(draft, members, id)
        self._items.put("Group", draft.changes)
        return id

    def ungroup(self, *ids: int) -> list[int]:
        """Let out the children of some items, and return those. A group is then removed."""
        entries = self._history.scene.entries
        groups = [id for id in ids if entries[id].kind == "group"]
        return self.let_out("Ungroup", ids, groups)

    def let_out(self, label: str, ids: Iterable[int], removed: Iterable[int]) -> list[int]:
        """Move the children of some items a level up, and then remove some."""
        draft, freed, gone = self._items.draft(), list[int](), set(removed)
        for id in dict.fromkeys(ids):
            freed += (children := draft.children(id))
            reparent(draft, children, draft.parent(id))
            for child in children if draft[id]["hidden"] else ():
                draft.set(child, draft[child].changed(hidden=True))
            if id in gone:
                draft.update({id: None})
        self._items.put(label, draft.changes)
        return [id for id in dict.fromkeys(freed) if id not in gone]
