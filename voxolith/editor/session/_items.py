"""Commands on stamps, instances and lights."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tecs import Transform3D
from tecs.gfx import Extent, Hit, models

from ...model import Entity
from ...scene.editing import Entry, play_everywhere
from ._history import History
from ._stacking import restacked

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Item:
    """One item as it is now. `values` has the keys of its table, with defaults filled in."""

    id: int
    kind: str
    name: str
    label: str
    source: Path | None
    problem: str | None
    entity: int | None
    voxel: bool
    values: Mapping[str, Any]


class Items:
    def __init__(self, history: History) -> None:
        self._history = history
        self.last_id = 0
        self._listed: tuple[int, list[int]] = (-1, [])

    @property
    def ids(self) -> list[int]:
        """The items, oldest first. The list is shared until `list_revision` changes."""
        if self._listed[0] != self._history.list_revision:
            self._listed = self._history.list_revision, sorted(self._history.stage.entries)
        return self._listed[1]

    def __contains__(self, id: object) -> bool:
        return id in self._history.stage.entries

    def item(self, id: int) -> Item:
        stage = self._history.stage
        entry = stage.entries[id]
        name, source = entry["name"], entry.get("source")
        label = name or (source.stem if source else f"{entry['type']} light")
        shown = stage.problem(id), stage.entity(id), stage.is_voxel(id)
        return Item(id, entry.kind, name, label, source, *shown, MappingProxyType(entry.all_values))

    def item_of(self, entity: int) -> int | None:
        return self._history.stage.by_entity.get(entity)

    def item_at(self, cell: Iterable[int]) -> int | None:
        """Return the topmost stamp with a voxel in a cell."""
        return self._history.stage.layers.stamp_at(cell)

    def pick_item(self, hit: Hit | None) -> int | None:
        if hit is None:
            return None
        return self.item_of(hit.entity) if hit.cell is None else self.item_at(hit.cell)

    def transform(self, id: int) -> Transform3D:
        return self._history.stage.transform(id)

    def bounds(self, *ids: int) -> Extent | None:
        """Return the world's box around some items at rest."""
        if not ids:
            return None
        corners = np.concatenate([self._history.stage.corners(id) for id in ids])
        return Extent(corners.min(axis=0), corners.max(axis=0))

    def select(self, *ids: int, add: bool = False, toggle: bool = False) -> None:
        if unknown := [id for id in ids if id not in self]:
            raise KeyError(unknown[0])
        chosen = dict.fromkeys((*(self._history.selection if add or toggle else ()), *ids))
        dropped = {*self._history.selection} & {*ids} if toggle else ()
        self._history.selection = tuple(id for id in chosen if id not in dropped)

    def asset(self, path: Source) -> Entity | models.Model:
        """Return a file's asset, read once. Raises AssetError."""
        return self._history.stage.read(path)

    def clips(self, id: int) -> list[tuple[str, float]]:
        asset = self._history.stage.asset(id)
        clips = asset.animations if isinstance(asset, models.Model) else ()
        return [(clip.name, clip.duration) for clip in clips]

    def morph_names(self, id: int) -> list[str]:
        return self._history.stage.morph_names(id)

    def play_clip(self, clip: str | None, time: float = 0.0) -> None:
        """Play a clip on every model that has it. The scene does not keep this."""
        play_everywhere(self._history.app, clip, time)

    def _next(self) -> int:
        self.last_id += 1
        return self.last_id

    next_order = _next  # an `Entry.order` above all others

    def put(self, label: str, entries: Mapping[int, Entry | None], *, check: bool = True) -> None:
        entries = restacked(self._history.stage, entries, self._next)
        self._history.change(
            label, {("item", id): entry for id, entry in entries.items()}, check=check
        )

    def _add(self, kind: str, values: dict[str, Any]) -> int:
        id = self._next()
        self.put(f"Add {kind}", {id: Entry(kind, {}, id).changed(**values)})
        return id

    def add_stamp(
        self, /, source: Source, origin: Iterable[int], orientation: int = 0, **values: Any
    ) -> int:
        values |= {"source": source, "origin": tuple(origin), "orientation": orientation}
        return self._add("stamp", values)

    def add_instance(
        self, /, source: Source, position: ArrayLike = (0, 0, 0), **values: Any
    ) -> int:
        return self._add("instance", {**values, "source": source, "position": position})

    def add_light(self, /, position: ArrayLike, type: str = "point", **values: Any) -> int:
        return self._add("light", {**values, "type": type, "position": position})

    def duplicate(self, *ids: int, offset: ArrayLike = (0, 0, 0)) -> list[int]:
        """Copy items, and return the copies. "door" becomes "door 2"."""
        taken, copies = set(self._history.stage.names), {}
        for id in sorted(dict.fromkeys(ids), key=lambda id: self._history.stage.entries[id].order):
            entry = self._moved(id, offset)
            if name := entry["name"]:
                stem, number = re.sub(r" \d+$", "", name), 2
                while (name := f"{stem} {number}") in taken:
                    number += 1
                taken.add(name)
                entry = entry.changed(name=name)
            copies[id] = replace(entry, order=self._next())
        self.put("Duplicate", {entry.order: entry for entry in copies.values()}, check=False)
        return [copies[id].order for id in dict.fromkeys(ids)]

    def delete(self, *ids: int) -> None:
        self.put("Delete", {id: None for id in ids if self._history.stage.entries[id]})

    def rename(self, id: int, name: str) -> None:
        self.put("Rename", {id: self._history.stage.entries[id].changed(name=name or None)})

    def set(self, id: int, /, **values: Any) -> None:
        """Set any keys of an item's table. None gives a key its default.

        A new `source` keeps the clip and the morphs that it also has.
        """
        entry = self._history.stage.entries[id]
        if "source" in values and entry.kind == "instance":
            values = self._history.stage.lacking(entry.changed(source=values["source"])) | values
        self.put(f"Set {', '.join(values)}".replace("_", " "), {id: entry.changed(**values)})

    def set_transform(
        self,
        id: int,
        *,
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> None:
        """Place an item. A stamp snaps to cells and to the nearest of the eight orientations."""
        label = "Move" if position is not None else "Scale" if rotation is None else "Rotate"
        self.put(label, {id: self._history.stage.placed(id, position, rotation, scale)})

    def _moved(self, id: int, offset: ArrayLike) -> Entry:
        return self._history.stage.placed(
            id, self.transform(id).position + np.asarray(offset, float)
        )

    def move(self, ids: int | Iterable[int], offset: ArrayLike) -> None:
        chosen = [ids] if isinstance(ids, int) else ids
        self.put("Move", {id: self._moved(id, offset) for id in chosen})

    def to_instance(self, id: int) -> None:
        self._switch(id, "instance")

    def to_stamp(self, id: int) -> None:
        """Raises ValueError unless it is an upright .vox model at scale 1, without components."""
        self._switch(id, "stamp")

    def _switch(self, id: int, kind: str) -> None:
        if self._history.stage.entries[id].kind != kind:
            self.put(f"Switch to {kind}", {id: self._history.stage.switched(id, self._next())})
