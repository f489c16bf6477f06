"""The two sides number their blocks and colors differently. The wire has the server's numbers."""

import json
import zlib
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tecs import AssetError, net

from ..formats.world_file import decode_role, encode_role
from ..model import Role
from ..world import VALUES, Palette

Numbers = NDArray[np.int64]

_MOST_BYTES = 32 * 2**20  # of roles in one record, unpacked
_DAMAGED = (
    *(ValueError, TypeError, LookupError, AttributeError),
    *(ArithmeticError, RecursionError, AssetError),
)
_LISTED = 5  # names in a sentence


def block_list(palette: Palette) -> dict[str, int]:
    """Return the game's blocks by name, each with a checksum of its states and how they collide."""
    states: dict[str, set[str]] = defaultdict(set)
    for value in palette.block_roles():
        block = palette.original(value).block
        if block is not None and block.name in palette.defined_blocks:
            shape = block.shape if isinstance(block.shape, str) else "own"
            states[block.name].add(repr((block.state, shape, block.solid)))
    return {name: zlib.crc32(repr(sorted(found)).encode()) for name, found in states.items()}


def block_mismatch(ours: dict[str, int], theirs: dict[str, int]) -> str | None:
    """Return a sentence for a client that cannot show the server's blocks. It may have more."""
    if missing := sorted(ours.keys() - theirs.keys()):
        return f"This game lacks blocks that the server has: {_some(missing)}."
    if different := sorted(name for name in ours if ours[name] != theirs[name]):
        return f"These blocks have other states or shapes on the server: {_some(different)}."
    return None


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(f"{name!r:.60}" for name in names[:_LISTED]) + more


def encode_roles(palette: Palette, values: Iterable[int], shared: Collection[str]) -> bytes:
    """Describe values to a client. The blocks that it is known to have go by name and state."""
    entries = []
    for value in values:
        first, now = palette.original(value), palette[value]
        if first.block is not None and first.block.name in shared:
            identity = [first.block.name, dict(first.block.state)]
        else:
            identity = encode_role(first)
        entries.append([value, identity, None if now == first else encode_role(now)])
    return zlib.compress(json.dumps(entries, separators=(",", ":")).encode())


def check_values(palette: Palette, values: Numbers) -> Numbers:
    """Refuse a client's value that means nothing here. With no roles, all are plain numbers."""
    highest = len(palette) or VALUES - 1
    if (values > highest).any():
        raise ValueError(f"the server's palette has no value {values.max()}")
    return values


class ValueMap:
    """A client's value for each of the server's. Roles that it lacks are added to its palette."""

    def __init__(self, palette: Palette) -> None:
        self.table = np.arange(VALUES, dtype=np.uint16)  # a value with no role stays as it is
        self._palette = palette
        self._described = 0
        self._theirs = {0: 0}
        self._unpaired: dict[Role, deque[int]] = defaultdict(deque)
        self._listed = 0  # how many of our values have been put there

    def update(self, data: bytes) -> None:
        text = net.inflate(data, _MOST_BYTES)
        try:
            for value, identity, now in json.loads(text):
                self._take(value, identity, None if now is None else decode_role(now))
        except _DAMAGED as error:
            raise net.ProtocolError(f"its palette cannot be used: {error!s:.200}") from None

    def incoming(self, values: Numbers) -> Numbers:
        """Numbers that are no cell's value, such as -1 for "none", stay."""
        is_value = (values >= 0) & (values < VALUES)
        return np.where(is_value, self.table.take(values, mode="clip"), values)

    def outgoing(self, values: Numbers) -> Numbers:
        theirs = []
        for value in values.ravel().tolist():
            if 0 < value <= len(self._palette) and value not in self._theirs:
                raise ValueError(
                    f"The server's palette lacks {self._palette[value].id!r}: add it there too"
                )
            theirs.append(self._theirs.get(value, value))
        return np.array(theirs, np.int64).reshape(values.shape)

    def _take(self, value: object, identity: object, now: Role | None) -> None:
        if type(value) is not int or not 0 < value <= min(self._described + 1, VALUES - 1):
            raise ValueError(f"value {value!r:.20} is out of order")
        palette = self._palette
        if value > self._described:
            self.table[value] = ours = self._match(identity)
            self._theirs.setdefault(ours, value)
            self._described = value
        ours = int(self.table[value])
        first = palette.original(ours)
        if now is not None and first.block is not None:  # what a block is, each side says itself
            now = replace(now, id=first.id, block=first.block)
        palette.set_role(ours, now or first)

    def _match(self, identity: object) -> int:
        palette = self._palette
        if isinstance(identity, list):
            name, state = identity
            return palette.blocks[str(name)](**state)
        role = decode_role(identity)
        if role.block is not None:
            return palette.add(role)
        for value in range(self._listed + 1, len(palette) + 1):
            if (first := palette.original(value)).block is None:
                self._unpaired[first].append(value)
        equal = self._unpaired.get(role)
        value = equal.popleft() if equal else palette.add_distinct(role)
        self._listed = len(palette)
        return value
