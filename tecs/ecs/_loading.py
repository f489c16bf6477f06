"""Reads a snapshot. All of it is decoded and checked before the world is touched."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..support import AssetError
from ._clock import Reading
from ._codecs import CODECS, Codec, Registry, from_fields
from ._component import INFOS, ComponentInfo, Storage
from ._container import unseal
from ._entities import INDEX_MASK, Ids
from ._events import SnapshotLoaded
from ._indexes import Keys, Links
from ._load_effects import held_effects
from ._numeric import REQUIRED
from ._rows import Fills, repeated
from ._single import KEY
from ._values import Decoder, blame, deserialized, item

if TYPE_CHECKING:
    from ._world import World

_MAX_ID = 2**63 - 2**48  # leaves generations to spare


@dataclass
class Contents:
    tables: list[tuple[Ids, Fills]]
    free: Ids
    keys: Keys
    resources: list[Any]
    clock: Reading


def load(world: "World", data: bytes, max_bytes: int) -> None:
    if world._deferring:
        raise RuntimeError("A snapshot cannot be loaded inside a query loop, callback or defer")
    fixed_step = world._clock.time.fixed_step
    view = memoryview(data).cast("B")
    in_use = {info for infos in world._by_infos for info in infos}
    for query in (*world._queries, *world._watchers):
        in_use |= query._include | query._any | query._exclude
    try:
        manifest, arrays = unseal(view, max_bytes)
        with held_effects() as effects:
            contents = _read(Decoder(Registry(in_use), manifest, arrays), manifest, fixed_step)
    except Exception as error:  # codecs and migrations are the game's code, and may raise anything
        cause = error if type(error) is ValueError else f"it is malformed ({error!r:.200})"
        raise AssetError(f"Cannot load the snapshot: {cause}") from error
    for effect in effects:
        effect()
    _replace(world, contents)


def _ids(array: NDArray[Any]) -> Ids:
    if array.dtype != np.int64 or array.ndim != 1 or ((array <= 0) | (array > _MAX_ID)).any():
        raise ValueError("it has a bad entity id")
    return array.copy()


def _read(decoder: Decoder, manifest: dict[str, Any], fixed_step: float) -> Contents:
    tables = []
    for table in manifest["tables"]:
        entities = _ids(decoder.array(table["entities"]))
        if not len(entities):
            raise ValueError("it has a table with no entities")
        fills: Fills = {}
        for column in table["columns"]:
            codec: Codec = item(decoder.types, column["type"])
            info = INFOS.get(codec.cls)
            if info is None or info in fills:
                raise ValueError(f"{codec.name} is not a component, or is in one table twice")
            if not info.transient:
                with blame(info.name):
                    fills[info] = _column(decoder, codec, column, len(entities))
        tables.append((entities, fills))
    free = _ids(decoder.array(manifest["free"]))
    indices = np.sort(np.concatenate([free, *(ids for ids, _ in tables)]) & INDEX_MASK)
    if not np.array_equal(indices, np.arange(1, len(indices) + 1)):
        raise ValueError("its entity ids repeat or leave gaps")
    resources = decoder.decode(list(manifest["resources"]))
    for value in resources:
        if type(value) not in CODECS or not CODECS[type(value)].resource:
            raise ValueError(f"{type(value).__qualname__} is not registered as a saved resource")
    clock = _clock(manifest["time"], fixed_step)
    _check_links(tables)
    return Contents(tables, free, _keys(tables), resources, clock)


def _clock(saved: dict[str, Any], fixed_step: float) -> Reading:
    """A snapshot with no `tick` or `stepped` gets those that its `elapsed` implies."""
    elapsed, fraction = float(saved["elapsed"]), float(saved["fraction"])
    stepped = float(saved.get("stepped", elapsed - fraction * fixed_step))
    if not (math.isfinite(elapsed) and math.isfinite(stepped) and 0 <= fraction < 1):
        raise ValueError("its clock is out of range")
    tick = saved["tick"] if "tick" in saved else round(stepped / fixed_step)
    if type(tick) is not int:
        raise ValueError("its clock is out of range")
    return Reading(elapsed, fraction, tick, stepped)


def _keys(tables: list[tuple[Ids, Fills]]) -> Keys:
    keys = Keys()
    for entities, fills in tables:
        if KEY in fills:
            keys.check(fills[KEY][0].tolist())
            keys.claim(fills[KEY][0].tolist(), entities.tolist())
    return keys


def _check_links(tables: list[tuple[Ids, Fills]]) -> None:
    edges: dict[ComponentInfo, dict[int, int]] = {}
    for entities, fills in tables:
        for info in (info for info in fills if info.relation):
            targets = fills[info][0].tolist()
            if not info.fields:
                each = list(map(info.targets, targets))
                if any(not found or len(set(found)) != len(found) for found in each):
                    raise ValueError(f"{info.name} has a missing or repeated target")
                targets = [found[0] for found in each]
            if info.acyclic:
                edges.setdefault(info, {}).update(zip(entities.tolist(), targets, strict=True))
    for info, pairs in edges.items():
        Links().check_acyclic(info, pairs)


def _column(decoder: Decoder, codec: Codec, column: Any, count: int) -> list[NDArray[Any]]:
    info = INFOS[codec.cls]
    if info.storage is Storage.TAG:
        return []
    if "fields" in column:
        saved = {name: decoder.array(index) for name, index in column["fields"].items()}
        if any(array.shape[:1] != (count,) for array in saved.values()):
            raise ValueError("a field has the wrong number of rows")
        if info.fields:
            return _numeric(info, saved, count)
        lists = {name: list(a.copy()) if a.ndim > 1 else a.tolist() for name, a in saved.items()}
        values = [from_fields(codec, {n: a[row] for n, a in lists.items()}) for row in range(count)]
        return _stored(info, values)
    values, rows = decoder.decode(list(column["values"])), decoder.array(column["rows"])
    if rows.shape != (count,) or rows.dtype.kind != "i" or rows.min() < 0:
        raise ValueError("its rows are out of range")
    if column.get("serialized"):
        values = [deserialized(codec, value) for value in values]
    elif "scalar" in column and (
        info.storage is not Storage.SCALAR or info.field_names != (column["scalar"],)
    ):
        values = [from_fields(codec, {column["scalar"]: value}) for value in values]
    return [array[rows] for array in _stored(info, values)]


def _numeric(info: ComponentInfo, saved: dict[str, Any], count: int) -> list[NDArray[Any]]:
    """Match saved arrays to today's fields by name."""
    layout = {name: array.shape[1:] for name, array in saved.items()}
    given = saved
    if info.migrate and layout != {field.name: field.shape for field in info.fields}:
        given = info.migrate({name: array.copy() for name, array in saved.items()})
    arrays = []
    for field in info.fields:
        value = given.get(field.name, info.cls.__field_defaults__[field.name])
        if value is REQUIRED:
            raise ValueError(f"the field {field.name!r} was not saved, and has no default")
        if given is saved and layout.get(field.name, field.shape) != field.shape:
            raise ValueError(f"{field.name!r} was saved with shape {layout[field.name]}")
        array = field.rows(field.checked(value), count)
        arrays.append(repeated(array[None], count) if array.shape == field.shape else array)
    return arrays


def _stored(info: ComponentInfo, values: list[Any]) -> list[NDArray[Any]]:
    """Turn decoded values into a column's arrays."""
    if info.storage is Storage.SCALAR:
        name = info.field_names[0]
        bare = [getattr(v, name) if isinstance(v, info.cls) else v for v in values]
        if not info.fields:
            return [np.fromiter(bare, object, len(bare))]
        values = list(map(info.cls, bare))
    if info.many:
        values = [value if type(value) is tuple else (value,) for value in values]
    for value in (edge for edges in values for edge in edges) if info.many else values:
        if not isinstance(value, info.cls):
            raise ValueError(f"a value is a {type(value).__qualname__}")
    if not info.fields:
        return [np.fromiter(values, object, len(values))]
    pairs = zip(info.fields, zip(*map(info.pack, values), strict=True), strict=True)
    return [np.frombuffer(b"".join(rows), f.dtype).reshape(-1, *f.shape) for f, rows in pairs]


def _replace(world: "World", contents: Contents) -> None:
    table, nowhere = world._table, world._nowhere
    for archetype in list(world._by_infos.values()):
        if archetype._watchers and len(archetype):
            world._leaving(archetype, nowhere, archetype.entities.copy())
    world._scopes.staged.clear()  # what those callbacks staged was meant for the old entities
    world._pending.clear()
    for archetype in world._by_infos.values():
        archetype._clear()
    world._keys, world._links = contents.keys, Links()
    table.clear()
    table.used += len(contents.free) + sum(len(entities) for entities, _ in contents.tables)
    table.reserve(table.used)
    table.free = contents.free.tolist()
    placed = []
    for entities, fills in contents.tables:
        archetype = world._archetype(frozenset(fills))
        table.ids[entities & INDEX_MASK] = entities
        world._write_rows(archetype, world._append_rows(entities, archetype), fills)
        placed.append((archetype, entities))
    for value in contents.resources:
        world.resources.add(value)
    world._clock.restore(contents.clock)
    world._loading = True
    try:
        with world.defer():  # callbacks see the whole world
            for archetype, entities in placed:
                for info in archetype._relations:
                    world._index_links(info, archetype, entities)
            for archetype, entities in placed:
                world._arrived(nowhere, archetype, entities, ())
    finally:
        world._loading = False
    world.emit(SnapshotLoaded())
