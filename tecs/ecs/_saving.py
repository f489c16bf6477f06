"""Writes a world as a snapshot. docs/file-formats.md describes the format."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..support import AssetFolder, assets_in, collector_paused
from ._archetype import Archetype
from ._builtin import Ephemeral
from ._codecs import CODECS, Registry
from ._columns import Column
from ._component import Storage
from ._consistency import Tables, check_objects, check_tables
from ._container import seal
from ._entities import NEXT_GENERATION, Ids
from ._rows import Fills
from ._values import Encoder

if TYPE_CHECKING:
    from ._world import World

_HALF_CHANGED = (
    "The world cannot be saved, because a change to its entities was left half done ({}). An "
    "exception from a signal handler does that, or a second thread: a world is used from one "
    "thread at a time, and app.request_save saves from any."
)


@dataclass
class Draft:
    """A snapshot that shares nothing with its world, and is still to be checked and compressed."""

    manifest: dict[str, Any]
    arrays: list[NDArray[Any]]
    indexed: Tables  # each table's ids, keys and relationships
    free: Ids

    def sealed(self) -> bytes:
        """Return the bytes, on any thread. Raises RuntimeError if they would not load."""
        try:
            check_tables(self.indexed, self.free)
        except (ValueError, TypeError) as error:
            raise RuntimeError(_HALF_CHANGED.format(error)) from None
        return seal(self.manifest, self.arrays)


def capture(world: "World") -> Draft:
    """Copy a world's entities. The caller holds `world.exclusive()`."""
    scopes = world._scopes
    if scopes.staged or scopes.queue:
        scopes.flush()  # outside all scopes, these are what an interrupted system left
    if scopes.staged or scopes.applying or scopes.callbacks:
        raise RuntimeError(
            "A snapshot cannot be saved in a callback or while changes are staged. "
            "app.request_save saves at the end of the frame."
        )
    before = _structure_count(world)
    try:
        with collector_paused(), assets_in(world.resources.get(AssetFolder)):
            return _draft(world)
    finally:
        if _structure_count(world) != before:
            raise RuntimeError(_HALF_CHANGED.format("entities came or went during the save"))


def _structure_count(world: "World") -> int:
    return sum(archetype._moves for archetype in world._archetypes)


def _draft(world: "World") -> Draft:
    encoder = Encoder(Registry(()))
    omitted = world.new_query(Ephemeral, include_disabled=True).entities()
    if len(omitted):
        omitted = np.array([*omitted.tolist(), *world._links.dependants(omitted.tolist())])
    tables, indexed = [], []
    for archetype in list(world._by_infos.values()):
        if len(archetype) and len(rows := np.flatnonzero(~np.isin(archetype.entities, omitted))):
            tables.append(_table(encoder, archetype, rows))
            indexed.append((archetype._ids[rows], _indexed(archetype, rows)))
    free = np.concatenate([np.array(world._table.free, np.int64), omitted + NEXT_GENERATION])
    saved = [cls for cls, codec in CODECS.items() if codec.resource and cls in world.resources]
    manifest = {
        "tables": tables,
        "free": encoder.array(free),
        "time": world._clock.read()._asdict(),
        "resources": [_blamed(c.__name__, encoder.encode, world.resources[c]) for c in saved],
        "types": encoder.types,
        "objects": encoder.objects,
    }
    return Draft(manifest, encoder.arrays, indexed, free)


def _indexed(archetype: Archetype, rows: NDArray[np.intp]) -> Fills:
    return {
        column.info: [column.arrays[0][rows]]
        for column in archetype._stored
        if column.info.indexed and not column.info.transient
    }


def _blamed(name: str, work: Any, *arguments: Any) -> Any:
    try:
        return work(*arguments)
    except RecursionError:
        raise TypeError(f"Cannot save {name}: a value contains itself") from None
    except TypeError as error:
        raise TypeError(f"Cannot save {name}: {error}") from error


def _table(encoder: Encoder, archetype: Archetype, rows: NDArray[np.intp]) -> dict[str, Any]:
    columns = sorted(
        archetype._columns.values(), key=lambda c: (c.info.name, c.info.cls.__module__)
    )
    return {
        "entities": encoder.array(archetype._ids[rows]),
        "columns": [
            _blamed(column.info.name, _column, encoder, column, rows)
            for column in columns
            if not column.info.transient
        ],
    }


def _column(encoder: Encoder, column: Column, rows: NDArray[np.intp]) -> dict[str, Any]:
    info = column.info
    entry: dict[str, Any] = {"type": encoder.type_number(encoder.registry.by_class[info.cls])}
    if info.storage is Storage.TAG or (info.fields and not info.serialize):
        pairs = zip(info.field_names, column.arrays, strict=True)
        return entry | {"fields": {name: encoder.array(a.take(rows, 0)) for name, a in pairs}}
    if info.fields:
        values = [column.read(column.raw, row) for row in rows.tolist()]
        which = np.arange(len(rows))
    else:
        objects = column.arrays[0][rows]
        identities = np.fromiter(map(id, objects), np.uint64, len(rows))
        _, first, which = np.unique(identities, return_index=True, return_inverse=True)
        order = np.argsort(first)  # by first use, so that addresses leave no trace in the bytes
        values, which = objects[first[order]].tolist(), np.argsort(order)[which]
    if info.storage is Storage.SCALAR:
        if info.serialize:
            entry["serialized"], values = True, list(map(info.serialize, values))
        else:
            entry["scalar"] = info.field_names[0]
    elif not info.fields:
        try:
            check_objects(info, values)
        except ValueError as error:
            raise TypeError(error) from None
    return entry | {"values": encoder.encode(values), "rows": encoder.array(which.astype(np.int32))}
