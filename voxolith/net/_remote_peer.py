"""A player at the other end of a connection, and all that the server keeps for them."""

import math
import struct
from collections import deque
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from tecs import Transform3D, World, net

from ..streaming import chunk_of, in_world
from ..world import ChunkKey, chunk_box
from ._cell_feed import CellFeed
from ._cell_source import CellSource, News
from ._frames import decode_actions
from ._greeting import Greeting
from ._input_queue import InputQueue
from ._palettes import encode_roles
from ._peer import KICKED, Peer
from ._peer_input import FramedInput
from ._protocol import BATCH, EDITED, Down
from ._states import encode_state

_INPUTS_AFTER_EDIT = 2  # a press that a frame acts on reaches the fixed step in the next
_LONGEST_UNDECIDED = 60  # sends, for a client whose inputs have stopped


class _Edits(NamedTuple):
    """A batch that the client has predicted. It is decided once the input behind it has run."""

    batch: int
    input: int
    deadline: int


class RemotePeer(Peer):
    input: FramedInput

    def __init__(
        self, world: World, link: net.Peer, greeting: Greeting, before_message: Callable[[], None]
    ) -> None:
        input = FramedInput(world, greeting.actions)
        super().__init__(world, link.name, link.identity, input, link.radius)
        self.link = link
        self.queue = InputQueue()
        self.feed: CellFeed | None = None
        self._blocks = greeting.blocks
        self._generator = greeting.generator
        self._shared_blocks: set[str] = set()
        self._before_message = before_message
        self._edits: deque[_Edits] = deque(maxlen=64)  # deciding one decides all before it
        self._center: ChunkKey = (0, 0, 0)
        self._has_arrived = False
        self._build = b""
        self._sends = 0

    @property
    def rtt(self) -> float:
        return self.link.rtt

    def send(self, message: object) -> None:
        self._before_message()
        self.link.send(message)

    def kick(self, reason: str = KICKED) -> None:
        self.link.kick(reason)

    def _equip(self) -> None:
        super()._equip()
        self.link.entity = self._entity if self._world.is_alive(self._entity) else 0

    def take_actions(self, data: bytes) -> None:
        reader = net.Reader(data)
        self.input.names += decode_actions(reader, len(self.input.names))
        reader.end()

    def take_edits(self, data: bytes) -> None:
        reader = net.Reader(data)
        batch, input = reader.unpack(EDITED)
        reader.end()
        self._edits.append(
            _Edits(batch, input + _INPUTS_AFTER_EDIT, self._sends + _LONGEST_UNDECIDED)
        )

    def restart(self, source: CellSource, blocks: dict[str, int]) -> None:
        """Have the client start on these voxels from nothing."""
        if self._generator != source.signature:
            self._generator = b""  # it stops streaming, for good
        self.feed, self._has_arrived = CellFeed(source, bool(self._generator)), False
        self._shared_blocks = {name for name in blocks if self._blocks.get(name) == blocks[name]}
        palette = source.voxels.palette
        roles = encode_roles(palette, range(1, len(palette) + 1), self._shared_blocks)
        self.link.send_bytes(Down.RESTART, struct.pack("?", self.feed.edited_only) + roles)

    def send_roles(self, source: CellSource, values: list[int]) -> None:
        roles = encode_roles(source.voxels.palette, values, self._shared_blocks)
        self.link.send_bytes(Down.ROLES, roles)

    def prepare_arrival(self, source: CellSource) -> None:
        """Load the ground under a newcomer, so that it is in the first news."""
        if not self._has_arrived and self.feed is not None and not self.feed.edited_only:
            self._follow(None)
            for key in filter(in_world, self._near()):
                source.voxels.ensure_loaded(chunk_box(key))

    def send_cells(self, news: News, position: list[float] | None) -> None:
        """`position` is its entity's, if that is at hand."""
        feed, link = self.feed, self.link
        assert feed is not None
        self._follow(position)
        if record := feed.next_record(news, self._center, self._radius, link.backlog(0)):
            link.send_bytes(Down.PATCHES, record)
        if not self._has_arrived and not feed.lacks_any(self._near()):
            self._has_arrived = True
            link.send_bytes(Down.ARRIVED, struct.pack("?", self._world.is_alive(self._entity)))
        edits, decided = self._edits, None
        if edits and not feed.is_catching_up():
            while edits and (
                edits[0].input <= self.queue.applied or edits[0].deadline <= self._sends
            ):
                decided = edits.popleft().batch
        if decided is not None:
            link.send_bytes(Down.DECIDED, BATCH.pack(decided))

    def send_state(self, motion: bytes, build: bytes) -> None:
        self._sends += 1
        if build and build != self._build:
            self._build = build
            self.link.send_bytes(Down.BUILD, build)
        queue = self.queue
        state = encode_state(self._sends, self._entity, queue.received, queue.applied, motion)
        self.link.send_datagram(Down.STATE, state)

    def _follow(self, position: list[float] | None) -> None:
        if position is None:
            at = self._world.get(self._entity, Transform3D)
            position = None if at is None else at.position.tolist()
        if position is not None and math.isfinite(sum(position)):
            self._center = chunk_of((position[0], position[1], position[2]))

    def _near(self) -> list[ChunkKey]:
        x, y, z = self._center
        return [(x + i, y + j, z + k) for i, j, k in product((-1, 0, 1), repeat=3)]
