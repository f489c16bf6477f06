"""Writes a world as a snapshot. docs/snapshots.md describes the format."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._archetype import Archetype
from ._builtin import Ephemeral
from ._codecs import CODECS, Registry
from ._columns import Column
from ._component import Storage
from ._container import seal
from ._entities import NEXT_GENERATION
from ._values import Encoder

if TYPE_CHECKING:
    from ._world import World


def save(world: "World") -> bytes:
    if world._scopes.staged or world._scopes.applying or world._scopes.callbacks:
        raise RuntimeError("A snapshot cannot be saved in a callback or while changes are staged")
    encoder = Encoder(Registry(()))
    omitted = world.new_query(Ephemeral, include_disabled=True).entities()
    if len(omitted):
        omitted = np.array([*omitted.tolist(), *world._links.dependants(omitted.tolist())])
    tables = []
    for archetype in world._by_infos.values():
        rows = np.flatnonzero(~np.isin(archetype.entities, omitted))
        if len(rows):
            tables.append(_table(encoder, archetype, rows))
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
    return seal(manifest, encoder.arrays)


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
    return entry | {"values": encoder.encode(values), "rows": encoder.array(which.astype(np.int32))}
