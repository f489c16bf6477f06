"""What a client knows of the entities that it has copies of, apart from their components."""

from collections.abc import Sequence

import numpy as np

from ...ecs import ENTITY_REF, World
from ...ecs.snapshots import FieldMapping, Packer, Unavailable
from ...support import log
from .._bytes import ProtocolError, Reader, inflate, printable
from .._limits import Limits
from .._mapping import Mapping
from ._layout import Slots
from ._roster import IdTable

_MOST_WARNINGS = 32
_ASSET_OVERHEAD = 1000  # bytes


class Copies:
    """By slot: the local entity, the server's, and the generation. All are 0 in a free slot."""

    def __init__(self, world: World, mappings: Sequence[Mapping], limits: Limits) -> None:
        self.world = world
        self.limits = limits
        self.packer = Packer(world)
        self.local: Slots = np.zeros(0, np.int64)
        self.remote: Slots = np.zeros(0, np.int64)
        self.generations: Slots = np.zeros(0, np.int64)
        self.leaving: dict[int, int] = {}  # local ids by the server's, until they are despawned
        self.asked_for: set[int] = set()  # the server's ids that `entity_refs` has met
        self.entity_refs = FieldMapping(ENTITY_REF, self.local_noting)
        self.mappings = [self.entity_refs, *(FieldMapping(m.mark, m.incoming) for m in mappings)]
        self._to_local = IdTable()
        self._to_remote = IdTable()
        self._assets: dict[int, tuple[object, int]] = {}  # each with its size
        self._held = 0.0
        self._warned: set[str] = set()

    def local_ids(self, remote: Slots) -> Slots:
        return self._to_local.find(remote, 0)

    def remote_ids(self, local: Slots) -> Slots:
        return self._to_remote.find(local, 0)

    def local_noting(self, remote: Slots) -> Slots:
        self.asked_for.update(remote.ravel().tolist())
        return self.local_ids(remote)

    def reindex(self) -> None:
        used = self.local != 0
        remote = np.concatenate([self.remote[used], np.array(list(self.leaving), np.int64)])
        local = np.concatenate([self.local[used], np.array([*self.leaving.values()], np.int64)])
        self._to_local = IdTable(remote, local)
        self._to_remote = IdTable(local, remote)

    def living(self, slots: Slots) -> Slots:
        """Leave out the slots whose copies the client's own game has despawned."""
        return slots[self.world.are_alive(self.local[slots])]

    def fresh_mappings(self) -> list[FieldMapping]:
        self.asked_for = set()
        for mapping in self.mappings:
            mapping.forget_numbers()
        return self.mappings

    def hold(self, size: float) -> None:
        """Count the bytes of objects that have come, or with a negative size, gone."""
        self._held += size
        if self._held > self.limits.objects:
            raise ProtocolError("it sent more objects than Limits.objects allows")

    def add_asset(self, data: bytes) -> None:
        reader = Reader(data)
        number = reader.varint()
        raw = inflate(reader.rest(), self.limits.server_message)
        if number in self._assets:
            raise ProtocolError("it sent an asset twice")
        self.hold(len(raw) + _ASSET_OVERHEAD)
        try:
            asset = self.packer.unpack(raw, None, self.fresh_mappings(), self.asset)
        except Unavailable as lack:
            asset = str(lack)
        self._assets[number] = asset, len(raw) + _ASSET_OVERHEAD

    def forget_assets(self, data: bytes) -> None:
        reader = Reader(data)
        while reader.remaining:
            _, size = self._assets.pop(reader.varint(), (None, 0))
            self.hold(-size)

    def asset(self, number: int) -> object:
        asset, _ = self._assets[number]
        if isinstance(asset, str):
            raise Unavailable(asset)
        return asset

    def warn(self, name: str, reason: object, outcome: str = "is left out") -> None:
        if name not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(name)
            log.warning("A %s from the server %s: %s", name, outcome, printable(str(reason)))
