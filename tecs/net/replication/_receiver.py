"""The client's half: keeps copies of the server's entities in its world."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...ecs import World, info_of
from .._bytes import ProtocolError, Reader, inflate
from .._limits import Limits
from .._mapping import Mapping
from ._components import ENGINE_COMPONENTS, SMOOTHED, PlaybackRates, Remote, Replicated
from ._copies import Copies
from ._frames import HISTORY, TICK, Frame, Pieces, read_frame, read_time
from ._layout import Layout, Slots, grown, read_layouts, read_slots
from ._object_replicas import ObjectReplica
from ._replicas import NumericReplica, RatesReplica, Replica, SmoothReplica
from ._smoothing import PlaybackClock


class Receiver:
    """Its calls raise ValueError, such as ProtocolError, for what the server must not send."""

    def __init__(self, world: World, mappings: Sequence[Mapping], limits: Limits) -> None:
        self.copies = Copies(world, mappings, limits)
        self.clock = PlaybackClock(1.0)
        self._world = world
        self._limits = limits
        self._replicas: list[Replica] = []
        self._pieces = Pieces()
        self._history: dict[int, Frame] = {}
        self._tick = 0

    def begin(self, reader: Reader, interval: float, allowed: Iterable[type] | None) -> None:
        """Read what the server replicates. Raises Refused if this game cannot take it."""
        only = None if allowed is None else {*ENGINE_COMPONENTS, *allowed}
        self.copies.packer.prefer(map(info_of, only or ()))
        self.clock.interval = self.clock.spacing = interval
        self._replicas = list(map(self._replica, read_layouts(reader, self.copies.packer, only)))

    def predict(self, entity: int, components: Sequence[type]) -> None:
        infos = [info_of(component) for component in components]
        slots = np.flatnonzero((self.copies.local == entity) & (self.copies.local != 0))
        if not len(slots):
            raise ValueError(f"Entity {entity} is not a copy of one of the server's")
        for replica in self._replicas:
            was = replica.predicted[slots[0]]
            replica.predicted[slots] = replica.layout.info in infos
            if was and replica.layout.info not in infos and replica.present[slots[0]]:
                replica.resume(slots)

    def update(self, data: bytes) -> None:
        copies = self.copies
        reader = Reader(inflate(data, self._limits.server_message))
        [tick] = reader.unpack(TICK)
        time = read_time(reader)
        if tick <= self._tick or copies.leaving:
            raise ProtocolError("an update is out of order")
        self._tick = tick
        self.clock.note_update(time)
        self._vacate(read_slots(reader, len(copies.local)))
        new = read_slots(reader, self._limits.entities)
        self._occupy(new, reader.array("<i8", len(new)), reader.array("<u4", len(new)))
        changed: dict[Replica, Slots] = {}
        while reader.remaining:
            number = reader.varint()
            if number >= len(self._replicas) or self._replicas[number] in changed:
                raise ProtocolError("an update names a component that was not listed")
            replica = self._replicas[number]
            lost, given = (read_slots(reader, len(copies.local)) for _ in range(2))
            if not copies.remote[given].all():
                raise ProtocolError("an update names an entity that was not spawned")
            replica.remove(lost)
            replica.clear(lost)
            if len(given):
                replica.read(reader, given, tick, time)
            changed[replica] = given
        self._apply(new, changed)

    def despawn(self) -> None:
        """Let go of the entities that the last update took away."""
        copies = self.copies
        leaving, copies.leaving = copies.leaving, {}
        copies.reindex()
        remote = np.array(list(leaving), np.int64)
        try:
            with self._world.defer():  # first, so that no relationship takes a survivor with them
                for replica in self._replicas:
                    if len(slots := replica.referring_to(remote)):
                        replica.write(slots)
        finally:
            self._world.batch_despawn(np.array(list(leaving.values()), np.int64))

    def motion(self, datagram: bytes) -> int | None:
        """Take a piece of a frame. Returns the frame's tick, to be confirmed, once it is whole."""
        if (whole := self._pieces.add(datagram)) is None:
            return None
        widths = [replica.layout.lanes for replica in self._replicas]
        decoded = read_frame(*whole, self._history, widths, self._limits.entities)
        if decoded is None:
            return None
        frame, resumed = decoded
        self._history[frame.tick] = frame
        if len(self._history) > HISTORY:
            del self._history[next(iter(self._history))]
        self.clock.note_frame(frame.time, resumed, frame.sections)
        for number, block in frame.blocks.items():
            if isinstance(replica := self._replicas[number], NumericReplica):
                replica.move(block, frame.tick, frame.time)
        return frame.tick

    def advance(self, dt: float) -> None:
        """Move the transforms on."""
        self.clock.advance(dt)
        for replica in self._replicas:
            if isinstance(replica, SmoothReplica):
                replica.advance()

    def close(self) -> None:
        """Despawn every copy."""
        copies = self.copies
        entities = np.concatenate([copies.local, np.array([*copies.leaving.values()], np.int64)])
        self._replicas, self._history = [], {}
        self.copies = Copies(self._world, (), self._limits)
        alive = entities[self._world.are_alive(entities)]
        for archetype, _, places in self._world.locate(alive):
            if not archetype.has(Remote):  # a load has given the id to another
                alive[places] = 0
        self._world.batch_despawn(alive)

    def _replica(self, layout: Layout) -> Replica:
        if layout.info.cls in SMOOTHED:
            return SmoothReplica(layout, self.copies, self.clock)
        if layout.info.cls is PlaybackRates:
            return RatesReplica(layout, self.copies)
        if layout.fields:
            return NumericReplica(layout, self.copies)
        return (ObjectReplica if layout.is_object else Replica)(layout, self.copies)

    def _vacate(self, slots: Slots) -> None:
        copies = self.copies
        if not len(slots):
            return
        if not copies.remote[slots].all():
            raise ProtocolError("an update despawns an entity that was not spawned")
        remote, local = copies.remote[slots].tolist(), copies.local[slots].tolist()
        copies.leaving = dict(zip(remote, local, strict=True))
        copies.local[slots] = copies.remote[slots] = copies.generations[slots] = 0
        for replica in self._replicas:
            replica.clear(slots)
            replica.predicted[slots] = False

    def _occupy(self, slots: Slots, remote: Slots, generations: Slots) -> None:
        copies = self.copies
        if not len(slots):
            return
        if slots[-1] >= len(copies.local):
            length = min(max(int(slots[-1]) + 1, 2 * len(copies.local), 64), self._limits.entities)
            copies.local = grown(copies.local, length)
            copies.remote = grown(copies.remote, length)
            copies.generations = grown(copies.generations, length)
            for replica in self._replicas:
                replica.grow(length)
        is_repeated = len(np.unique(remote)) < len(remote) or np.isin(remote, copies.remote).any()
        if copies.remote[slots].any() or is_repeated or remote.min() <= 0 or not generations.all():
            raise ProtocolError("an update spawns an entity twice")
        copies.remote[slots] = remote
        copies.generations[slots] = generations
        # After a load, or with another slot, an id may leave and come in one update.
        if again := copies.leaving.keys() & remote.tolist():
            copies.leaving |= {-entity: copies.leaving.pop(entity) for entity in again}
            copies.reindex()

    def _apply(self, new: Slots, changed: dict[Replica, Slots]) -> None:
        """Make all the changes in one scope, so that callbacks meet each entity whole."""
        copies = self.copies
        with self._world.defer():
            if len(new):
                self._spawn(new, [replica for replica in changed if replica.comes_with_spawn])
                copies.reindex()
            for replica in self._replicas:
                slots = changed.get(replica, new[:0])
                if len(new):
                    if replica.comes_with_spawn and len(slots):
                        slots = np.setdiff1d(slots, new, assume_unique=True)
                    if len(referring := replica.referring_to(copies.remote[new])):
                        slots = np.union1d(slots, referring)
                if len(slots):
                    replica.write(slots)

    def _spawn(self, new: Slots, replicas: list[Replica]) -> None:
        has = np.zeros((len(new), len(replicas) + 1), bool)
        for column, replica in enumerate(replicas):
            has[np.searchsorted(new, replica.usable(new[replica.present[new]])), column] = True
        kinds, which = np.unique(has, axis=0, return_inverse=True)
        for number, kind in enumerate(kinds):
            slots = new[which.ravel() == number]
            given = [replica for replica, wanted in zip(replicas, kind, strict=False) if wanted]
            values = [replica.batch(slots) for replica in given]
            self.copies.local[slots] = self._world.batch_spawn(
                len(slots), Replicated, Remote, *values
            )
            for replica in given:
                replica.shown[slots] = True
