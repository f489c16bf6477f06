"""The server's half: makes each client's update and frame, once for all that need the same."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...ecs import Storage, World
from ...gfx.animation import Playable
from ...support import log
from .._bytes import varint
from .._limits import Limits
from .._protocol import ASSET, FORGET, UPDATE
from ._assets import Assets, Packed
from ._components import ENGINE_COMPONENTS, PlaybackRates, Replicated
from ._frames import MAX_NUMBERS, TICK, TIME, Block, Frame, FrameWriter, pieces_of, warm_up
from ._interest import Interest
from ._layout import (
    MAX_TABLES,
    Layout,
    Precision,
    Slots,
    describe_all,
    grown,
    layout_of,
    slots_bytes,
)
from ._object_tables import ObjectTable, PlayableTable, RatesTable
from ._roster import Roster
from ._tables import Mask, NumericTable, Table
from ._view import View

Record = tuple[int, bytes]

_REST = 0.15  # seconds without a change, after which a value has stopped
_SPAWNS = 4096  # in one update
_RUN = 8  # slots in a row that are in one section, as a run is cheaper to name


class _Update(NamedTuple):
    data: bytes  # empty if there is nothing to tell
    needs: set[Packed]
    despawns: bool
    key: bytes
    mask: Mask
    generations: Slots


class Sender:
    """Call `begin` for each send, and then `update` and `frame` for each of its views."""

    def __init__(self, world: World, shared: Iterable[type], rate: float, limits: Limits) -> None:
        self.tick = 0
        self._world = world
        self._limits = limits
        self._rate = rate
        self._rest = max(round(_REST * rate), 3)
        self._assets = Assets(world, shared, limits.server_message // 2)
        self._layouts: dict[type, Layout] = {}
        self._writer = FrameWriter()
        self._time = 0.0
        self._changed_at = 0
        self._wanted: dict[View, tuple[bytes, Mask]] = {}
        self._updates: dict[tuple[bytes, bytes, int], _Update] = {}
        self._frames: dict[tuple[bytes, int, int], Frame] = {}
        self._pieces: dict[tuple[Frame, Frame | None, Frame | None, bool], list[bytes] | None] = {}
        self._dropped: set[int] = set()
        self._warned = False
        self.replicate(ENGINE_COMPONENTS, {})
        world.add_warm_up(warm_up)

    def replicate(self, components: Iterable[type], precision: Precision) -> None:
        """Add to what is sent. No view may exist."""
        layouts = dict(self._layouts)
        for cls in components:
            layout = layout_of(cls, {})
            if cls is not Replicated:
                layouts.setdefault(cls, layout)
        for cls, steps in precision.items():
            if cls not in layouts:
                raise ValueError(f"precision names {cls!r:.60}, which is not replicated")
            layouts[cls] = layout_of(cls, steps)
        if len(layouts) > MAX_TABLES:
            raise ValueError(f"At most {MAX_TABLES} components can be replicated")
        self._layouts = layouts
        self.description = describe_all(list(layouts.values()))
        self.roster = Roster(self._world, self._limits.entities)
        self._rates = RatesTable(self._layouts[PlaybackRates], self.roster, self._rest, self._world)
        self._tables = [self._table(layout) for layout in self._layouts.values()]
        parents, relative, placed = [t for t in self._tables if isinstance(t, NumericTable)][:3]
        self._interest = Interest(self.roster, parents, relative, placed)

    def begin(self, time: float, views: Sequence[View]) -> None:
        """Read the world as it is at `time`, by a clock that a game cannot pause."""
        self.tick += 1
        self._time = max(time, self._time + 1e-3)
        self._read_world()
        masks = self._interest.masks(views)
        keys = map(np.ndarray.tobytes, np.packbits(masks, axis=1))
        self._wanted = dict(zip(views, zip(keys, masks, strict=True), strict=True))
        self._updates, self._frames, self._pieces = {}, {}, {}
        dropped = self._assets.dropped
        self._dropped = {dropped.popleft() for _ in range(len(dropped))}

    def forgettable(self, view: View) -> list[Record]:
        """Return the record that frees the shared objects that went in this tick, if any did."""
        if not self._dropped or not (gone := view.assets & self._dropped):
            return []
        view.assets -= gone
        return [(FORGET, b"".join(map(varint, gone)))]

    def update(self, view: View) -> tuple[list[Record], bool]:
        """Return the records that bring a view up to date, and whether entities leave it.

        A view may be passed over for any number of ticks: it then gets only the latest.
        """
        key, mask = self._wanted[view]
        if key == view.key and view.tick >= self._changed_at:
            view.tick = self.tick
            return [], False
        case = view.key, key, view.tick
        if (update := self._updates.get(case)) is None:
            update = self._make_update(view, mask, _SPAWNS)
            if update.key == key:  # one that was cut short has its own entity first
                self._updates[case] = update
        view.tick, view.key = self.tick, update.key
        view.mask, view.generations = update.mask, update.generations
        records: list[Record] = []
        _add_assets(update.needs, view.assets, records)
        if update.data:
            records.append((UPDATE, update.data))
        return records, update.despawns

    def frame(self, view: View, rtt: float) -> list[bytes]:
        """Return the datagrams of what moves near a view."""
        frames = view.frames
        if not frames.is_due(self.tick):
            return []
        frames.next_turn(self.tick, rtt * self._rate)
        while True:
            part = view.key, frames.section, frames.sections
            if (frame := self._frames.get(part)) is None:
                frame = self._frames[part] = self._make_frame(view.mask, *part[1:])
            if not frame.blocks:
                frames.was_idle = True
                return []
            if (pieces := self._encoded(frame, *frames.bases(), frames.was_idle)) is not None:
                frames.was_idle = False
                frames.note_sent(frame, len(pieces))
                return pieces
            if not self._warned:
                self._warned = True
                log.warning("Too much moves near a client for one frame, so entities take turns")
            if not frames.split():
                return []

    def _encoded(
        self, frame: Frame, base: Frame | None, older: Frame | None, resumed: bool
    ) -> list[bytes] | None:
        """Return None if it is too large."""
        case = frame, base, older, resumed
        if case not in self._pieces:
            fits = sum(block.lanes.size for block in frame.blocks.values()) <= MAX_NUMBERS
            self._pieces[case] = pieces_of(self.tick, self._writer.write(*case)) if fits else None
        return self._pieces[case]

    def _table(self, layout: Layout) -> Table:
        if layout.info.cls is PlaybackRates:
            return self._rates
        if layout.fields:
            return NumericTable(layout, self.roster, self._rest)
        if not layout.is_object:
            return Table(layout, self.roster)
        if layout.info.storage is Storage.OBJECT and issubclass(layout.info.cls, Playable):
            return PlayableTable(layout, self.roster, self._assets, self._rates)
        return ObjectTable(layout, self.roster, self._assets)

    def _read_world(self) -> None:
        tick, restructured = self.tick, self.roster.update()
        if restructured:
            self._changed_at = tick
            for table in self._tables:
                table.restructure(tick)
        parents, *others = self._tables
        if parents.is_used:
            parents.update(tick)
        if restructured or parents.stamped_at == tick:
            self._interest.follow_hierarchy(tick)
        for table in (self._rates, *(other for other in others if other is not self._rates)):
            if table.is_used:
                table.update(tick)
        self._changed_at = max(self._changed_at, *[table.stamped_at for table in self._tables])

    def _make_update(self, view: View, wanted: Mask, most: int) -> _Update:
        roster = self.roster
        had = view.generations
        if len(had) < len(wanted):
            had = grown(had, len(wanted))
        mask = wanted.copy()
        is_new = mask & (had != roster.generations)
        new = np.flatnonzero(is_new)
        if len(new) > most:
            later = new[roster.entities[new] != view.entity][most:]
            mask[later] = is_new[later] = False
            new = np.flatnonzero(is_new)
        generations = np.where(mask, roster.generations, 0)
        gone = np.flatnonzero((had != 0) & (had != generations))
        needs: set[Packed] = set()
        sections = self._sections(view.tick, mask & ~is_new, new, needs)
        data = b""
        if sections or len(new) or len(gone):
            parts = [
                TICK.pack(self.tick),
                TIME.pack(self._time),
                slots_bytes(gone),
                slots_bytes(new),
            ]
            parts.append(roster.entities[new].astype("<i8").tobytes())
            parts.append(roster.generations[new].astype("<u4").tobytes())
            raw = b"".join(parts + sections)
            if len(raw) > self._limits.server_message // 2 and min(len(new), most) > 1:
                return self._make_update(view, wanted, min(len(new), most) // 2)
            data = zlib.compress(raw, 1)
        return _Update(data, needs, len(gone) > 0, np.packbits(mask).tobytes(), mask, generations)

    def _sections(self, since: int, kept: Mask, new: Slots, needs: set[Packed]) -> list[bytes]:
        parts = []
        for number, table in enumerate(self._tables):
            if table.stamped_at <= since and not (len(new) and table.is_used):
                continue
            told = kept & (table.stamps > since)
            lost = np.flatnonzero(told & ~table.present)
            told[new] = True
            given = np.flatnonzero(told & table.present)
            if len(lost) or len(given):
                parts += [varint(number), slots_bytes(lost), slots_bytes(given)]
                parts.append(table.values(given, needs) if len(given) else b"")
        return parts

    def _make_frame(self, mask: Mask, section: int, sections: int) -> Frame:
        blocks = {}
        for number, table in enumerate(self._tables):
            if (block := table.block) is None:
                continue
            if len(mask) < len(table.present):
                mask = grown(mask, len(table.present))
            near = mask[block.slots]
            if sections > 1:
                near &= block.slots // _RUN % sections == section
            if near.all():
                blocks[number] = block
            elif len(rows := np.flatnonzero(near)):
                blocks[number] = Block(block.slots[rows], block.lanes.take(rows, 0))
        return Frame(self.tick, self._time, blocks, sections)


def _add_assets(needs: Iterable[Packed], known: set[int], records: list[Record]) -> None:
    for asset in needs:
        if asset.number not in known:
            known.add(asset.number)
            _add_assets(asset.needs, known, records)
            records.append((ASSET, varint(asset.number) + zlib.compress(asset.data, 1)))
