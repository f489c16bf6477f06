"""Packs a server's objects. Large ones that entities share are sent to each client once."""

import itertools
import weakref
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ...ecs import ComponentInfo, World
from ...ecs.snapshots import Packer
from ...support import AssetError, log
from ._components import ENGINE_SHARED


@dataclass(eq=False)
class Packed:
    """A value's bytes, which are empty if it cannot be sent, and the shared objects in it."""

    data: bytes
    needs: list["Packed"]
    number: int = 0  # of a shared object


class Assets:
    """`dropped` gets the number of each shared object that nothing refers to any more."""

    def __init__(self, world: World, shared: Iterable[type], largest: int) -> None:
        self._shared = (*ENGINE_SHARED, *shared)
        for cls in self._shared:
            if not isinstance(cls, type) or not hasattr(cls, "__weakref__"):
                raise TypeError(f"shared takes classes that allow weak references, not {cls!r:.60}")
        self.dropped: deque[int] = deque()
        self._packer = Packer(world)
        self._largest = largest
        self._by_identity: dict[int, tuple[weakref.ref[Any], Packed]] = {}
        self._numbers = itertools.count(1)
        self._warned: set[ComponentInfo] = set()

    def pack(self, value: object, info: ComponentInfo) -> Packed:
        try:
            return self._pack(value, info)
        except (TypeError, AssetError) as error:
            if info not in self._warned:
                self._warned.add(info)
                log.warning("A %s cannot be sent, so clients go without it: %s", info.name, error)
            return Packed(b"", [])

    def _pack(self, value: object, info: ComponentInfo | None) -> Packed:
        needs: list[Packed] = []

        def number_of(part: object) -> int | None:
            if not isinstance(part, self._shared) or (part is value and info is None):
                return None
            needs.append(self._asset(part))
            return needs[-1].number

        data = self._packer.pack(value, info, number_of)
        if len(data) > self._largest:
            raise TypeError(f"it is {len(data)} bytes, which is over half of Limits.server_message")
        return Packed(data, needs)

    def _asset(self, value: object) -> Packed:
        key, known = id(value), self._by_identity
        if key not in known:
            asset = self._pack(value, None)
            asset.number = next(self._numbers)
            weakref.finalize(asset, self.dropped.append, asset.number).atexit = False
            known[key] = weakref.ref(value, lambda dead: known.pop(key, None)), asset
        return known[key][1]
