"""The items of a scene in an app: the entries are the truth, and their entities follow them."""

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tecs import ChildOf, RelativeTransform3D, Transform3D
from tecs.gfx import Extent, models

from ..app import App
from ..model import Entity
from ._assets import Asset
from ._checks import absolute, hex_color
from ._colors import Looks
from ._components import moves_itself
from ._draft import Draft
from ._entry import Entry
from ._items import Shown, playback_of, prepare, show
from ._layers import Layers
from ._library import Library, placeholder
from ._located import Frame, Located, locate
from ._poses import Pose
from ._schema import Values
from ._stamps import Stamp
from ._tree import Changes, Tree


class LiveItems:
    """The part of `LiveScene` that holds its items. Transforms and boxes are the world's."""

    app: App
    layers: Layers

    def __init__(self, library: Library, looks: Looks, *, still: bool) -> None:
        self.library, self.looks, self._still = library, looks, still
        self.tree = Tree()
        self.entries, self.names = self.tree.entries, self.tree.names
        self.by_entity: dict[int, int] = {}
        self._shown: dict[int, Shown] = {}

    def draft(self) -> Draft:
        """Start some changes. The scene stays as it is until they are `put`."""
        return Draft(self.tree, self.library)

    def _located(self, changes: Changes) -> dict[int, Located | None]:
        """Return the changed items, and those that they carry along. Parents come first."""
        if self.tree.is_flat_with(changes):
            return {id: locate(e, None, self.library) if e else None for id, e in changes.items()}
        draft = self.draft()
        draft.update(changes)
        draft.check()
        found: dict[int, Located | None] = {id: None for id in changes if changes[id] is None}
        frames: dict[int, Frame] = {}
        for id in draft.with_descendants(draft.entries):
            above = None
            if (parent := draft.parent(id)) is not None:
                if parent not in frames:
                    frames[parent] = (found.get(parent) or self._shown[parent].place).frame()
                above = frames[parent]
            # Once they are linked, a parent's entity takes its children with it when it goes.
            if id in changes or not self._still or above != self._shown[id].place.above:
                found[id] = locate(draft[id], above, self.library)
        return found

    def _prepared(self, changes: Changes) -> dict[int, Shown | None]:
        return {
            id: place and self._prepare(place, self._lasting_preview(id, place))
            for id, place in self._located(changes).items()
        }

    def _prepare(self, place: Located, preview: Values | None = None) -> Shown:
        return prepare(place, self.library, self.looks, still=self._still, preview=preview)

    def _lasting_preview(self, id: int, place: Located) -> Values | None:
        """A preview lasts until play begins, or the item's own model or playback changes."""
        old = self._shown.get(id)
        if old is None or old.preview is None or not self._still:
            return None
        same = old.place.asset is place.asset and playback_of(old.entry) == playback_of(place.entry)
        return old.preview if same else None

    def preview(self, id: int, like: Entry | None) -> None:
        """Play a model as another entry would, or with None as its own does. Raises ValueError."""
        shown = self._prepare(self.place(id), playback_of(like) if like else None)
        for mistake in shown.problems if like else ():
            if mistake.key == "clip":
                raise mistake
        self._show({id: shown})

    def previewed(self, id: int) -> Values | None:
        return self._shown[id].preview

    def _show(self, changes: Mapping[int, Shown | None]) -> None:
        self.tree.update({id: new.entry if new else None for id, new in changes.items()})
        for id in changes:
            if old := self._shown.get(id):
                self.by_entity.pop(old.entity or 0, None)
        for id, new in changes.items():
            show(self.app.world, self._shown.get(id), new)
            if new is None:
                self._shown.pop(id, None)
                continue
            self._shown[id] = new
            if new.entity:
                self.by_entity[new.entity] = id
                if not self._still and "parent" in new.entry.values:
                    self._link(id, new.entity)

    def _link(self, id: int, entity: int) -> None:
        """Tie an entity to the nearest one above it. A body or a character goes its own way."""
        shown, above = self._shown[id], map(self._shown.__getitem__, self.tree.ancestors(id))
        parent = next((each for each in above if each.entity), None)
        if parent is None or parent.entity is None:
            return
        self.app.world.set(entity, ChildOf(parent.entity))
        if not any(map(moves_itself, shown.parts)):
            outer, inner = (Pose.of(each.parts[Transform3D]) for each in (parent, shown))
            self.app.world.set(entity, RelativeTransform3D(*outer.relative(inner)))

    def put(self, changes: Changes, *, check: bool = False) -> None:
        """Add, replace or (with None) remove items. With `check`, a new problem raises.

        Those within them follow. A change that leaves an orphan or a cycle raises ValueError.
        """
        for id, entry in changes.items() if check else ():
            if entry and (other := self.names.get(entry["name"], id)) not in changes:
                raise ValueError(f"Another item is already called {self.entries[other]['name']!r}")
        ready = self._prepared(changes)
        for id, shown in ready.items() if check else ():
            known = {str(e) for e in self._shown[id].problems} if id in self._shown else set()
            for error in shown.problems if shown else ():
                if str(error) not in known:
                    raise error
        self.layers.put_stamps({id: new.stamp if new else None for id, new in ready.items()})
        self._show(ready)

    def stamps_after(self, changes: Changes) -> dict[int, Stamp | None]:
        """Return what would be in the cells for the items that change, if any is there now."""
        if not any(id in self.entries and self.holds_stamps(id) for id in changes):
            return {}
        return {id: place and place.stamp() for id, place in self._located(changes).items()}

    def stamp_of(self, entry: Entry | None) -> Stamp | None:
        """Return what an entry would write into the world's cells."""
        return self._locate(entry).stamp() if entry and entry.kind == "stamp" else None

    def _locate(self, entry: Entry) -> Located:
        parent = self.tree.named(entry["parent"])
        above = None if parent is None else self._shown[parent].place.frame()
        return locate(entry, above, self.library)

    def _release_items(self) -> None:
        self._still = False
        waiting = {
            id: shown.entry
            for id, shown in self._shown.items()
            if shown.withheld or shown.preview or shown.place.above or shown.entry.kind == "sensor"
        }
        self.put(waiting)

    def withheld(self, id: int) -> Mapping[str, Any]:
        return self._shown[id].withheld

    def clear_entities(self) -> None:
        self.app.world.batch_despawn(list(self.by_entity))

    def reload(self) -> set[Path]:
        """Show the asset files that changed on disk as they are now, and return them."""
        if changed := self.library.forget_changed():
            self.put({id: e for id, e in self.entries.items() if e.get("source") in changed})
            self.layers.colors.keep()
        return changed

    def read(self, path: Any) -> Asset:
        return self.library.get(absolute(path))

    def place(self, id: int) -> Located:
        return self._shown[id].place

    def asset(self, id: int) -> Asset | None:
        return self.place(id).asset

    def problem(self, id: int) -> str | None:
        return "; ".join(map(str, self._shown[id].problems)) or None

    def is_voxel(self, id: int) -> bool:
        source = self.entries[id].get("source")
        return source is not None and source.suffix.lower() == ".vox"

    def is_hidden(self, id: int) -> bool:
        """Return whether an item is hidden, or lies within one that is."""
        return self.place(id).hidden

    def entity(self, id: int) -> int | None:
        return self._shown[id].entity

    def morph_names(self, id: int) -> list[str]:
        asset = self.asset(id)
        return list(self.library.morphs(asset)) if isinstance(asset, models.Model) else []

    def in_view(self, kind: str) -> Iterable[int]:
        ids = sorted(id for id, shown in self._shown.items() if shown.entry.kind == kind)
        return (id for id in ids if not self.is_hidden(id))

    def first_skinned(self) -> int | None:
        """Return the first item in view whose model has a skin, as a character's does."""
        for id in self.in_view("instance"):
            asset = self.asset(id)
            if isinstance(asset, models.Model) and any(part.skin for part in asset.parts):
                return id
        return None

    def player_start(self) -> int | None:
        """Return the first that is not hidden."""
        return next(iter(self.in_view("player_start")), None)

    def instance_colors(self) -> list[str]:
        """Return the colours of the voxel instances, as their files have them."""
        places = (s.place for id, s in sorted(self._shown.items()) if s.entry.kind == "instance")
        assets = dict.fromkeys(p.asset for p in places if isinstance(p.asset, Entity))
        roles = (role for a in assets if a is not placeholder() for role in a.model.roles)
        return list(dict.fromkeys(hex_color(role.color) for role in roles))

    def tinted(self, id: int) -> Asset | None:
        """Return an item's asset with its hand edits, in the scene's colours."""
        asset, patch = self.asset(id), self.place(id).entry.patch
        if not isinstance(asset, Entity):
            return asset
        return self.library.tinted(self.library.edited(asset, patch), self.looks)

    def transform(self, id: int) -> Transform3D:
        return self.place(id).transform()

    def corners(self, id: int) -> Any:
        """Return the eight corners of an item's own box at rest, in the world."""
        extent, matrix = self.place(id).extent(self.library), self.transform(id).matrix()
        local = np.array(list(itertools.product(*zip(*extent, strict=True))))
        return local @ matrix[:3, :3].T + matrix[:3, 3]

    def box(self, id: int) -> Extent:
        """Return the world's box around those corners."""
        shown = self._shown[id]
        if shown.box is None:
            corners = self.corners(id)
            shown.box = Extent(corners.min(axis=0), corners.max(axis=0))
        return shown.box

    def holds_stamps(self, id: int) -> bool:
        """Return whether an item is a stamp or has one within it, and so keeps to the grid."""
        unseen = [id]
        while unseen:
            if self.entries[each := unseen.pop()].kind == "stamp":
                return True
            unseen += self.tree.children(each)
        return False

    def placed(self, id: int, position: Any, rotation: Any = None, scale: Any = None) -> Entry:
        """Return an item with those of the three that are not None. Stamps snap to the grid."""
        return self.place(id).placed(position, rotation, scale, snaps=self.holds_stamps(id))

    def lacking(self, entry: Entry) -> dict[str, Any]:
        """Return the changes that drop from an entry what its asset does not have."""
        shown = self._prepare(self._locate(entry))
        keys = {mistake.key for mistake in shown.problems}
        changes: dict[str, Any] = dict.fromkeys(keys & {"clip", "part", "frame"})
        if entry.kind == "instance":
            asset = shown.place.asset
            known = self.library.morphs(asset) if isinstance(asset, models.Model) else {}
            changes["morphs"] = {k: v for k, v in entry["morphs"].items() if k in known} or None
            changes["hidden_meshes"] = shown.place.hidden_meshes or None
        return changes

    def switched(self, id: int, order: int) -> Entry:
        """Return a stamp as an instance that covers the same cells, or the nearest reverse."""
        if not self.is_voxel(id):
            raise ValueError("Only a .vox model can be a stamp")
        return self.place(id).switched(order)
