"""Changes to several items, worked out in the world's space before any of them is made."""

from collections.abc import Iterable, Mapping

from ._entry import Entry
from ._library import Library
from ._located import Frame, Located, locate
from ._placing import posed
from ._poses import Pose
from ._tree import Tree


class Draft(Tree):
    """A scene as it will be. Its `changes` are for `LiveScene.put`."""

    def __init__(self, base: Tree, library: Library) -> None:
        super().__init__(base)
        self._library = library

    def located(self, id: int) -> Located:
        above: Frame | None = None
        for ancestor in reversed(list(self.ancestors(id))):
            above = locate(self[ancestor], above, self._library).frame()
        return locate(self[id], above, self._library)

    def poses(self, ids: Iterable[int]) -> dict[int, Pose]:
        """Return where some items and all within them are in the world, parents first."""
        return {id: self.located(id).pose() for id in self.with_descendants(ids)}

    def place(self, poses: Mapping[int, Pose]) -> None:
        """Put items at poses in the world, whatever their parents. Those must come first."""
        for id, pose in poses.items():
            found = self.located(id)
            if not found.pose().is_near(pose):
                local = found.within_parent(pose)
                self.set(id, posed(found.entry, found.asset, local, found.fit))

    def set(self, id: int, entry: Entry) -> None:
        """Add or replace an item. Its children follow a change of its name."""
        old, children = self.get(id), []
        if self.named(entry["name"]) not in (None, id):
            raise ValueError(f"Another item is already called {entry['name']!r}")
        if old is not None and entry["name"] != old["name"]:
            children = self.children(id)
        if children and not entry["name"]:
            raise ValueError("An item needs a name while others lie within it")
        self.update({id: entry})
        self.update({child: self[child].changed(parent=entry["name"]) for child in children})
