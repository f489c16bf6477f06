"""Reads a snapshot. All of it is decoded and checked before the world is touched."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..support import (
    AssetError,
    AssetFolder,
    assets_in,
    collector_paused,
    import_optional,
    log,
    uninterrupted,
)
from ._clock import Reading
from ._codecs import CODECS, Codec, Registry
from ._component import INFOS, ComponentInfo, Storage
from ._consistency import Tables, check_objects, check_tables
from ._container import unseal
from ._decoder import GONE, Decoder, blame, item
from ._entities import INDEX_MASK, Ids
from ._events import SnapshotLoaded
from ._field_mapping import FieldMapping
from ._indexes import Keys, Links
from ._load_effects import Effect, held_effects, loading_for
from ._numeric import REQUIRED
from ._rows import Fills, repeated

if TYPE_CHECKING:
    from ._world import World

_MAX_ID = 2**63 - 2**48  # leaves generations to spare


@dataclass
class Contents:
    tables: Tables
    free: Ids
    keys: Keys
    resources: list[Any]
    clock: Reading
    left_out: list[str]  # why, for each thing that `skip_unknown` skipped
    effects: Sequence[Effect] = ()

    def warn(self, name: object) -> None:
        if self.left_out:
            reasons = "; ".join(self.left_out)
            log.warning("%s: left out what the game no longer has: %s", name, reasons)


def read(
    world: "World",
    data: bytes,
    *,
    max_bytes: int = 2**30,
    skip_unknown: bool = False,
    mapping: FieldMapping | None = None,
    folder: Path | None = None,
) -> Contents:
    """Decode a snapshot for a world, or raise AssetError. Assets may also lie in `folder`."""
    if world._deferring:
        raise RuntimeError("A snapshot cannot be loaded inside a query loop, callback or defer")
    fixed_step = world._clock.time.fixed_step
    view = memoryview(data).cast("B")
    in_use = {info for infos in world._by_infos for info in infos}
    for query in (*world._queries, *world._watchers):
        in_use |= query._include | query._any | query._exclude
    try:
        assets = assets_in(world.resources.get(AssetFolder), folder)
        with collector_paused(), assets, loading_for(world):
            manifest, arrays = unseal(view, max_bytes)
            import_optional(module for _, module in manifest["types"])
            with held_effects() as effects:
                mappings = [] if mapping is None else [mapping]
                decoder = Decoder(Registry(in_use), manifest, arrays, skip_unknown, mappings)
                contents = _read(decoder, manifest, fixed_step)
    except Exception as error:  # codecs and migrations are the game's code, and may raise anything
        cause = error if type(error) is ValueError else f"it is malformed ({error!r:.200})"
        raise AssetError(f"Cannot load the snapshot: {cause}") from error
    contents.effects = effects
    return contents


def _ids(array: NDArray[Any]) -> Ids:
    if array.dtype != np.int64 or array.ndim != 1 or ((array <= 0) | (array > _MAX_ID)).any():
        raise ValueError("it has a bad entity id")
    return array.copy()


def _read(decoder: Decoder, manifest: dict[str, Any], fixed_step: float) -> Contents:
    tables = [part for table in manifest["tables"] for part in _table(decoder, table)]
    free = _ids(decoder.array(manifest["free"]))
    keys = check_tables(tables, free)
    resources = []
    for value in map(decoder.decode, manifest["resources"]):
        if type(value) in CODECS and CODECS[type(value)].resource:
            resources.append(value)
        elif value is not GONE:
            decoder.leave_out(f"{type(value).__qualname__} is not registered as a saved resource")
    clock = _clock(manifest["time"], fixed_step)
    return Contents(tables, free, keys, resources, clock, list(decoder.left_out))


def _table(decoder: Decoder, table: dict[str, Any]) -> Tables:
    """Return one table, or several if some of its entities lose a component."""
    entities = _ids(decoder.array(table["entities"]))
    if not len(entities):
        raise ValueError("it has a table with no entities")
    fills: Fills = {}
    kept: dict[ComponentInfo, NDArray[np.bool_]] = {}
    for column in table["columns"]:
        codec: Codec = item(decoder.types, column["type"])
        if codec is GONE:
            continue
        info = INFOS.get(codec.cls)
        if info is None:
            decoder.leave_out(f"{codec.name} is not a component")
        elif info in fills:
            raise ValueError(f"{codec.name} is in one table twice")
        elif not info.transient:
            with blame(info.name):
                fills[info], whole = _column(decoder, codec, column, len(entities))
            if whole is not None:
                kept[info] = whole
    return _split(entities, fills, kept) if kept else [(entities, fills)]


def _split(entities: Ids, fills: Fills, kept: dict[ComponentInfo, NDArray[np.bool_]]) -> Tables:
    """Sort a table's rows by which of the components in `kept` they still have."""
    kinds, which = np.unique(np.column_stack(list(kept.values())), axis=0, return_inverse=True)
    tables = []
    for number, kind in enumerate(kinds):
        rows, has = which.ravel() == number, dict(zip(kept, kind, strict=True))
        part = {i: [a[rows] for a in arrays] for i, arrays in fills.items() if has.get(i, True)}
        tables.append((entities[rows], part))
    return tables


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


def _column(
    decoder: Decoder, codec: Codec, column: Any, count: int
) -> tuple[list[NDArray[Any]], NDArray[np.bool_] | None]:
    """Return a column's arrays and, if any of its values is gone, the rows that have theirs."""
    info = INFOS[codec.cls]
    if info.storage is Storage.TAG:
        return [], None
    if "fields" in column:
        saved = {name: decoder.array(index) for name, index in column["fields"].items()}
        if any(array.shape[:1] != (count,) for array in saved.values()):
            raise ValueError("a field has the wrong number of rows")
        if info.fields:
            return _numeric(decoder, info, saved, count), None
        lists = {name: list(a.copy()) if a.ndim > 1 else a.tolist() for name, a in saved.items()}
        each = ({name: values[row] for name, values in lists.items()} for row in range(count))
        return _stored(info, [decoder.from_fields(codec, fields) for fields in each]), None
    values = [_value(decoder, codec, column, saved) for saved in column["values"]]
    rows = decoder.array(column["rows"])
    if rows.shape != (count,) or rows.dtype.kind != "i" or rows.min() < 0:
        raise ValueError("its rows are out of range")
    whole = np.array([value is not GONE for value in values], bool)
    if whole.all():
        return [array[rows] for array in _stored(info, values)], None
    if not whole.any():
        return [], whole[rows]
    stored = _stored(info, [value for value in values if value is not GONE])
    return [array[(whole.cumsum() - 1)[rows]] for array in stored], whole[rows]


def _value(decoder: Decoder, codec: Codec, column: Any, saved: Any) -> Any:
    """Decode one of a column's values. A scalar component's is saved bare."""
    info = INFOS[codec.cls]
    if column.get("serialized"):
        value = decoder.deserialized(codec, decoder.decode(saved))
        if isinstance(value, info.cls) or info.storage is not Storage.SCALAR:
            return value
    elif "scalar" in column:
        value = decoder.field(codec, saved)
        if info.storage is not Storage.SCALAR or info.field_names != (column["scalar"],):
            return decoder.from_fields(codec, {column["scalar"]: value})
    else:
        return decoder.decode(saved)
    name = info.field_names[0]
    return decoder.mapped(info.cls, {name: value})[name]


def _numeric(
    decoder: Decoder, info: ComponentInfo, saved: dict[str, Any], count: int
) -> list[NDArray[Any]]:
    """Match saved arrays to today's fields by name."""
    layout = {name: array.shape[1:] for name, array in saved.items()}
    given = saved
    if info.migrate and layout != {field.name: field.shape for field in info.fields}:
        given = info.migrate({name: array.copy() for name, array in saved.items()})
    # Before they are mapped, they take today's types, which may be wider than the saved ones.
    values = {}
    for field in info.fields:
        if given is saved and layout.get(field.name, field.shape) != field.shape:
            raise ValueError(f"{field.name!r} was saved with shape {layout[field.name]}")
        if field.name in given:
            values[field.name] = field.checked(given[field.name])
    values, arrays = decoder.mapped(info.cls, values), []
    for field in info.fields:
        value = values.get(field.name, info.cls.__field_defaults__[field.name])
        if value is REQUIRED:
            raise ValueError(f"the field {field.name!r} was not saved, and has no default")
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
    check_objects(info, values)
    if not info.fields:
        return [np.fromiter(values, object, len(values))]
    pairs = zip(info.fields, zip(*map(info.pack, values), strict=True), strict=True)
    return [np.frombuffer(b"".join(rows), f.dtype).reshape(-1, *f.shape) for f, rows in pairs]


@uninterrupted
def replace(world: "World", contents: Contents) -> None:
    """Give a world these entities in place of its own. The caller holds `world.exclusive()`."""
    for effect in contents.effects:
        effect()
    with collector_paused():
        _replace(world, contents)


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
