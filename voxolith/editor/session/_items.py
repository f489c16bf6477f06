"""Commands that find, add, change and remove items."""

import enum
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Transform3D
from tecs.gfx import Extent, Floats, Hit, models

from ...model import Entity
from ...scene.arranging import Draft
from ...scene.editing import Entry
from ._history import History
from ._stacking import restacked

Source = str | os.PathLike[str]
Ids = int | Iterable[int]


class Mixed(enum.Enum):
    MIXED = "mixed"


MIXED = Mixed.MIXED  # stands for a value in which some items differ


@dataclass(frozen=True)
class Item:
    """One item as it is now. `values` has the keys of its table, with defaults filled in.

    Those place it within its `parent`. It is `hidden` if it or anything that it lies within is.
    """

    id: int
    kind: str
    name: str
    label: str
    source: Path | None
    problem: str | None
    entity: int | None
    voxel: bool
    values: Mapping[str, Any]
    parent: int | None = None
    hidden: bool = False


def listed(ids: Ids) -> list[int]:
    return list(dict.fromkeys(ids)) if isinstance(ids, Iterable) else [int(ids)]


def label_of(entry: Entry) -> str:
    if source := entry.get("source"):
        return str(entry["name"] or source.stem)
    kind = f"{entry['type']} light" if entry.kind == "light" else entry.kind.replace("_", " ")
    return entry["name"] or entry.get("tag") or kind


class Items:
    def __init__(self, history: History) -> None:
        self._history = history
        self.last_id = 0
        self._listed: tuple[int, list[int]] = (-1, [])

    @property
    def ids(self) -> list[int]:
        """The items, oldest first. The list is shared until `list_revision` changes."""
        if self._listed[0] != self._history.list_revision:
            self._listed = self._history.list_revision, sorted(self._history.scene.entries)
        return self._listed[1]

    def __contains__(self, id: object) -> bool:
        return id in self._history.scene.entries

    def item(self, id: int) -> Item:
        """Raises KeyError for an id that the scene does not have."""
        scene = self._history.scene
        entry = scene.entries[id]
        return Item(
            id=id,
            kind=entry.kind,
            name=entry["name"],
            label=label_of(entry),
            source=entry.get("source"),
            problem=scene.problem(id),
            entity=scene.entity(id),
            voxel=scene.is_voxel(id),
            values=MappingProxyType(entry.all_values),
            parent=scene.tree.parent(id),
            hidden=scene.is_hidden(id),
        )

    def item_of(self, entity: int) -> int | None:
        return self._history.scene.by_entity.get(entity)

    def entities(self, ids: Iterable[int]) -> list[int]:
        """Return the entities of some items, with 0 for a stamp."""
        return [self._history.scene.entity(id) or 0 for id in ids]

    def item_at(self, cell: Iterable[int]) -> int | None:
        """Return the topmost stamp with a voxel in a cell."""
        return self._history.scene.layers.stamp_at(cell)

    def pick_item(self, hit: Hit | None) -> int | None:
        if hit is None:
            return None
        return self.item_of(hit.entity) if hit.cell is None else self.item_at(hit.cell)

    def transform(self, id: int) -> Transform3D:
        """Return an item's place in the world. A sensor's scale is its size."""
        return self._history.scene.transform(id)

    def bounds(self, *ids: int) -> Extent | None:
        """Return the world's box around some items at rest, and all that lies within them."""
        if not ids:
            return None
        scene = self._history.scene
        boxes = np.array([
            scene.box(id)
            for id in scene.tree.with_descendants(ids)
            if scene.entries[id].kind != "group" or not scene.tree.children(id)
        ])  # fmt: skip
        return Extent(boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0))

    def centers(self, ids: Iterable[int]) -> Floats:
        """Return the middle of each item's `bounds`, as an (n, 3) array."""
        scene = self._history.scene
        boxes = [self.bounds(id) if scene.tree.children(id) else scene.box(id) for id in ids]
        middles: Floats = np.array(boxes, float).reshape(-1, 2, 3).mean(axis=1)
        return middles

    def select(self, *ids: int, add: bool = False, toggle: bool = False) -> None:
        """Replace the selection, or add to it. It is not a step. Raises KeyError for a bad id."""
        if unknown := [id for id in ids if id not in self]:
            raise KeyError(unknown[0])
        chosen = dict.fromkeys((*(self._history.selection if add or toggle else ()), *ids))
        dropped = {*self._history.selection} & {*ids} if toggle else ()
        self._history.selection = tuple(id for id in chosen if id not in dropped)

    def asset(self, path: Source) -> Entity | models.Model:
        """Return a file's asset, read once. Raises AssetError."""
        return self._history.scene.read(path)

    def next_order(self) -> int:
        """Return a number for a new item, which is also an `Entry.order` above all others."""
        self.last_id += 1
        return self.last_id

    def draft(self) -> Draft:
        return self._history.scene.draft()

    def put(self, label: str, entries: Mapping[int, Entry | None], *, check: bool = True) -> None:
        entries = restacked(self._history.scene, entries, self.next_order)
        self._history.change(
            label, {("item", id): entry for id, entry in entries.items()}, check=check
        )

    def _add(self, kind: str, values: dict[str, Any]) -> int:
        id = self.next_order()
        self.put(f"Add {kind}".replace("_", " "), {id: Entry(kind, {}, id).changed(**values)})
        return id

    def add_stamp(
        self, /, source: Source, origin: Iterable[int], orientation: int = 0, **values: Any
    ) -> int:
        """Write a .vox model into the cells, with its anchor on `origin`, and return its id.

        `orientation` is 0 to 7. `values` are other keys of its table. Raises ValueError for a bad
        one, and AssetError if the file cannot be read.
        """
        values |= {"source": source, "origin": tuple(origin), "orientation": orientation}
        return self._add("stamp", values)

    def add_instance(
        self, /, source: Source, position: ArrayLike = (0, 0, 0), **values: Any
    ) -> int:
        """Add a .vox or glTF model as an entity, and return its id. It raises as `add_stamp`."""
        return self._add("instance", {**values, "source": source, "position": position})

    def add_light(self, /, position: ArrayLike, type: str = "point", **values: Any) -> int:
        """Add a "point" or a "spot" light, and return its id."""
        return self._add("light", {**values, "type": type, "position": position})

    def add_group(self, /, position: ArrayLike = (0, 0, 0), **values: Any) -> int:
        """Add an empty group. `group` makes one of items that are there."""
        return self._add("group", {**values, "position": position})

    def add_marker(self, /, position: ArrayLike, **values: Any) -> int:
        """Add a place that a game finds by its `name` or its `tag`."""
        return self._add("marker", {**values, "position": position})

    def add_sensor(self, /, position: ArrayLike, size: ArrayLike = (4, 4, 4), **values: Any) -> int:
        """Add a box or a sphere, by its middle, that notices characters and bodies."""
        return self._add("sensor", {**values, "position": position, "size": size})

    def add_player_start(self, /, position: ArrayLike, **values: Any) -> int:
        """Add the place for the player's feet. The player looks along its -Z."""
        return self._add("player_start", {**values, "position": position})

    def delete(self, *ids: int) -> None:
        """Remove items, with all that lies within them."""
        self.put("Delete", dict.fromkeys(self._history.scene.tree.with_descendants(ids)))

    def rename(self, id: int, name: str) -> None:
        """An empty name removes it. Raises ValueError if another item has the name."""
        self._set("Rename", {id: {"name": name or None}})

    def set(self, id: int, /, **values: Any) -> None:
        """Set any keys of an item's table. None gives a key its default.

        A new `source` keeps the clip, morphs, meshes, part and frame that it also has.
        """
        self._set(_label(values), {id: values})

    def set_all(self, ids: Ids, /, **values: Any) -> None:
        """Like `set` for several items, each of which takes the keys that its kind has."""
        entries = {id: self._history.scene.entries[id] for id in listed(ids)}
        keys = {id: entry.all_values.keys() for id, entry in entries.items()}
        unknown = {key for key in values if not any(key in own for own in keys.values())}
        chosen = {
            id: {key: value for key, value in values.items() if key in own or key in unknown}
            for id, own in keys.items()
        }
        self._set(_label(values), chosen)

    def _set(self, label: str, changes: Mapping[int, Mapping[str, Any]]) -> None:
        draft = self.draft()
        for id, values in changes.items():
            entry = draft[id]
            if "source" in values and entry.get("source"):
                other = entry.changed(source=values["source"])
                values = {**self._history.scene.lacking(other), **values}
            if isinstance(parent := values.get("parent"), Integral):
                raise ValueError(f"parent is an item's name, not {parent}: see set_parent")
            draft.set(id, entry.changed(**values))
        self.put(label, draft.changes)

    def shared_values(self, *ids: int) -> dict[str, Any]:
        """Return the keys that all of some items have, with `MIXED` where their values differ."""
        tables = [self._history.scene.entries[id].all_values for id in ids]
        return {
            key: value if all(table[key] == value for table in tables) else MIXED
            for key, value in (tables[0].items() if tables else ())
            if all(key in table for table in tables)
        }

    def to_instance(self, id: int) -> None:
        self._switch(id, "instance")

    def to_stamp(self, id: int) -> None:
        """Raises ValueError unless it is an upright .vox model at scale 1, without components."""
        self._switch(id, "stamp")

    def _switch(self, id: int, kind: str) -> None:
        scene, draft = self._history.scene, self.draft()
        if scene.entries[id].kind != kind:
            within = draft.poses(draft.children(id))
            draft.set(id, scene.switched(id, self.next_order()))
            draft.place(within)
            self.put(f"Switch to {kind}", draft.changes)


def _label(values: Mapping[str, Any]) -> str:
    return f"Set {', '.join(values)}".replace("_", " ")
