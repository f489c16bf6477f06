"""The server's end of the connections: it admits clients, steers by their inputs and feeds them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tecs import Phase, Time, Transform3D, World, net

from ..components import CELL_VALUE
from ..physics.characters import Character, Driven, Intent, Player, PlayerSteering
from ..world import BrickWorld
from ._cell_source import CellSource
from ._greeting import Greeting
from ._palettes import Numbers, block_list, block_mismatch, check_values
from ._protocol import CLOCK, Down, Up
from ._remote_peer import RemotePeer
from ._replicated import (
    COMPONENTS,
    PRECISION,
    SHARED,
    replicate_engine_entities,
    watch_for_unsent_children,
)
from ._roster import Roster
from ._states import BUILD, MOTION

MOST_ACCOUNTS = 4096  # players who are remembered; keys cost nothing to make, and entities do
_IDLE = Intent((0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0, False, False, False, False, False)


class Listener(net.Server):
    def __init__(self, world: World, roster: Roster, *, is_dedicated: bool, **options: Any) -> None:
        def check(values: Numbers) -> Numbers:
            return check_values(world.resources[BrickWorld].palette, values)

        values = net.Mapping(CELL_VALUE, incoming=check, outgoing=lambda values: values)
        options["replicate"] = [*COMPONENTS, *options["replicate"]]
        super().__init__(world, mappings=[values], shared=SHARED, precision=PRECISION, **options)
        self._roster = roster
        self._remotes: dict[net.Peer, RemotePeer] = {}
        self._greetings: dict[net.Peer, Greeting] = {}
        self._source: CellSource | None = None  # while there are clients
        self._revision = 0  # of the palette, as the clients have it
        self._clock_sent = b""
        self._stepped = -1
        self._forwarded: set[type] = set()
        self._markers = replicate_engine_entities(world)
        if is_dedicated:
            self._markers.append(watch_for_unsent_children(world))
        self._steering = PlayerSteering(world.new_query(Player, Character, Transform3D, Driven))
        self.on_bytes(Up.INPUTS, lambda link, data: self._remotes[link].queue.receive(data))
        self.on_bytes(Up.ACTIONS, lambda link, data: self._remotes[link].take_actions(data))
        self.on_bytes(Up.EDITED, lambda link, data: self._remotes[link].take_edits(data))
        self.before_send.append(self._feed)
        self._own_systems: list[Callable[[float], None]] = [
            self._show_inputs,
            self._steer,
            self._end_frame,
        ]
        add = partial(world.add_system, phase=Phase.FIXED_UPDATE)
        add(self._show_inputs, name="voxolith.net.inputs", derived=True)
        add(self._steer, name="voxolith.net.steer", before="voxolith.characters", late=True)
        add(
            self._end_frame,
            phase=Phase.LAST,
            name="voxolith.net.palette",
            before="tecs.net.send",
            late=True,
        )

    def close(self, reason: str = "The server has closed.") -> None:
        super().close(reason)
        while self._own_systems:
            self.world.remove_system(self._own_systems.pop())
        while self._markers:
            self._markers.pop().stop_callbacks()

    def forward(self, kind: type) -> None:
        """Hand messages of a kind to the game's callbacks."""
        if kind not in self._forwarded:
            self._forwarded.add(kind)
            self.on(kind, lambda link, it: self._roster.handlers.call(self._remotes[link], it))

    def admit(self, peer: net.Peer, greeting: bytes) -> bytes:
        said, roster = Greeting.decode(greeting), self._roster
        palette = self.world.resources[BrickWorld].palette
        if sentence := block_mismatch(block_list(palette), said.blocks):
            raise net.Refused(sentence)
        name = peer.name.casefold()
        if any(other.is_local and other.name.casefold() == name for other in roster.peers):
            raise net.Refused(f"Somebody called {peer.name} is already playing.")
        if (
            len(roster.accounts) >= MOST_ACCOUNTS
            and peer.identity not in roster.accounts.entities()
        ):
            raise net.Refused("The server remembers too many players to take a new one.")
        self._greetings = {peer: said}  # `joined` comes next
        return b""

    def joined(self, peer: net.Peer) -> None:
        self.sync_palette()
        voxels = self.world.resources[BrickWorld]
        if self._source is None:
            self._source, self._revision = CellSource(voxels), voxels.palette.revision
        remote = RemotePeer(self.world, peer, self._greetings.pop(peer), self.sync_palette)
        self._remotes[peer] = remote
        remote.restart(self._source, block_list(voxels.palette))
        peer.send_bytes(Down.CLOCK, self._clock_now())
        self._roster.add(remote)

    def left(self, peer: net.Peer, reason: str) -> None:
        remote = self._remotes.pop(peer, None)
        if not self._remotes and self._source is not None:
            self._source.close()
            self._source = None
        if remote is not None and remote in self._roster.peers:
            self._roster.remove(remote, reason)

    def sync_palette(self) -> None:
        """Tell the clients of new values, before anything that may hold one."""
        source, voxels = self._source, self.world.resources[BrickWorld]
        if source is None:
            return
        changed = voxels.palette.changed_since(self._revision) if source.describes(voxels) else None
        self._revision = voxels.palette.revision
        if changed is None:  # a game was loaded, or the voxels or their generator were replaced
            source.close()
            self._source = source = CellSource(voxels)
            blocks = block_list(voxels.palette)
            for remote in list(self._remotes.values()):
                remote.restart(source, blocks)
        elif changed:
            for remote in list(self._remotes.values()):
                remote.send_roles(source, changed)

    def _show_inputs(self, dt: float) -> None:
        """As a derived system, it runs ahead of every system of the step."""
        if (tick := self.world.resources[Time].tick) != self._stepped:
            self._stepped = tick
            for remote in self._remotes.values():
                remote.input.show(remote.queue.take())

    def _steer(self, dt: float) -> None:
        players = self._steering.players
        if players.query.count():
            intents = {remote.entity: remote.input.intent() for remote in self._remotes.values()}
            rows = [intents.get(entity, _IDLE) for entity in players.entities.tolist()]
            self._steering.steer(lambda crouch, fly: rows, dt)

    def _end_frame(self, dt: float) -> None:
        self.sync_palette()

    def _clock_now(self) -> bytes:
        time = self.world.resources[Time]
        return CLOCK.pack(time.fixed_step, time.scale)

    def _feed(self) -> None:
        self.sync_palette()
        if (source := self._source) is None:
            return
        remotes = list(self._remotes.values())
        if (clock := self._clock_now()) != self._clock_sent:
            self._clock_sent = clock
            for remote in remotes:
                remote.link.send_bytes(Down.CLOCK, clock)
        for remote in remotes:
            remote.prepare_arrival(source)
        news = source.take_news([remote.feed.current for remote in remotes if remote.feed])
        players = self._steering.players
        row_of = {entity: row for row, entity in enumerate(players.entities.tolist())}
        motions, builds = MOTION.read(players), BUILD.read(players)
        positions = motions["position"].tolist()
        for remote in remotes:
            if (row := row_of.get(remote.entity)) is None:
                remote.send_cells(news, None)
                remote.send_state(b"", b"")
            else:
                remote.send_cells(news, positions[row])
                remote.send_state(motions[row].tobytes(), builds[row].tobytes())
