"""A client's end of the connection: it mirrors the server's world, and predicts its own part."""

from collections.abc import Callable
from contextlib import suppress
from struct import Struct
from typing import Any

from tecs import Phase, Time, World, net

from .. import rules
from ..components import CELL_VALUE, Mirror
from ..physics.characters import Character, Replica
from ..streaming import ChunkViewer, Streamer
from ..world import BrickWorld
from ._cell_mirror import CellMirror
from ._frames import encode_actions
from ._greeting import Greeting, generator_signature
from ._palettes import ValueMap, block_list
from ._prediction import PREDICTED, Predicted, Prediction, Recorder
from ._protocol import BATCH, CLOCK, EDITED, Down, Up
from ._states import decode_build, decode_state

_VIEWED = 32.0  # cells around the player that stay loaded, wherever the camera is


class Connection(net.Client):
    """It leaves the world as it is until the server has let it in."""

    def __init__(
        self,
        world: World,
        address: tuple[str, int] | str,
        ended: Callable[[], None],
        **options: Any,
    ) -> None:
        values = net.Mapping(
            CELL_VALUE,
            incoming=lambda theirs: self._values.incoming(theirs),
            outgoing=lambda ours: self._values.outgoing(ours),
        )
        super().__init__(world, address, mappings=[values], **options)
        self.has_arrived = self.expects_player = False
        self.has_state = False  # whether a datagram has told of the present player
        self.fault: str | None = None  # a reason to leave that is this side's own
        self._ended = ended
        self._recorder = Recorder(world)
        self.prediction = Prediction(world, self._recorder)
        self._voxels = world.resources[BrickWorld]
        self._pager = self._voxels.pager
        self._values = ValueMap(self._voxels.palette)
        self._cells: CellMirror | None = None
        self._scale: float | None = None  # of the server's time
        self._predicted = self._last_state = self._sent_up_to = 0
        self._replicas = world.new_query(
            net.Remote,
            Character,
            exclude=[Replica],
            include_disabled=True,
            on_added=lambda entities: world.batch_set(entities, Replica),
        )
        self.on_bytes(Down.STATE, self._take_state)
        self.on_bytes(Down.BUILD, lambda data: self.prediction.take_build(decode_build(data)))
        self.on_bytes(Down.CLOCK, self._take_clock)
        self.on_bytes(Down.ROLES, lambda data: self._values.update(data))
        self.on_bytes(Down.RESTART, self._restart)
        self.on_bytes(Down.PATCHES, lambda data: self._mirror().apply(data, self._values.table))
        self.on_bytes(Down.ARRIVED, self._arrive)
        self.on_bytes(Down.DECIDED, lambda data: self._mirror().decide(*_unpack(BATCH, data)))
        self._is_installed = True
        world.add_system(
            self._step,
            phase=Phase.FIXED_UPDATE,
            name="voxolith.net.predict",
            before="voxolith.characters",
            late=True,
        )
        world.add_system(
            self._end_frame,
            phase=Phase.LAST,
            name="voxolith.net.report",
            before="tecs.net.send",
            late=True,
        )

    def greeting(self) -> bytes:
        voxels = self._voxels = self.world.resources[BrickWorld]
        self._pager = voxels.pager
        self._recorder.new_names()
        blocks, generator = block_list(voxels.palette), generator_signature(voxels)
        return Greeting(blocks, generator, self._recorder.names).encode()

    def disconnected(self) -> None:
        if not self._is_installed:
            return
        self._is_installed = self.has_arrived = False
        self.world.remove_system(self._step)
        self.world.remove_system(self._end_frame)
        self._replicas.stop_callbacks()
        if self._scale is not None:  # the server may have gone in a pause
            self.world.resources[Time].scale = 1.0
        cells, self._cells = self._cells, None
        if cells is not None:
            cells.close()
        self._ended()

    def player_changed(self) -> None:
        self._predict(0)
        if self.world.is_alive(self.player):
            self.world.set(self.player, ChunkViewer(_VIEWED))

    def _mirror(self) -> CellMirror:
        if self._cells is None:
            raise net.ProtocolError("it sent cells before their palette")
        return self._cells

    def _restart(self, data: bytes) -> None:
        world, voxels, reader = self.world, self._voxels, net.Reader(data)
        generates, streamer = bool(reader.take(1)[0]), world.resources.get(Streamer)
        if generates and voxels.pager is None:
            raise net.ProtocolError("it expects a generator that is not streamed here")
        self._values = ValueMap(voxels.palette)
        self._values.update(reader.rest())
        if Mirror not in world.resources:
            world.resources.add(Mirror())
            rules.follow_mirror(world)
            own = world.new_query(net.Replicated, exclude=[net.Remote], include_disabled=True)
            world.batch_despawn(own)  # the same `build` made them there, and they will arrive
        batch = 0
        if self._cells is not None:
            self._cells.close()
            batch = self._cells.batch
        if streamer is not None and generates:
            streamer.residency.keep_edits = True
        elif streamer is not None:
            streamer.close()
        if not generates:
            voxels.generated = None
        self._pager, self.has_arrived = voxels.pager, False
        self._cells = CellMirror(voxels, generates=generates, batch=batch)

    def _arrive(self, data: bytes) -> None:
        self._mirror()
        self.has_arrived, self.expects_player = True, data != b"\0"

    def _take_clock(self, data: bytes) -> None:
        fixed_step, scale = _unpack(CLOCK, data)
        if not (1e-3 <= fixed_step <= 1 and 0 <= scale <= 16):
            raise net.ProtocolError(f"its clock has a step of {fixed_step} at a scale of {scale}")
        time = self.world.resources[Time]
        time.fixed_step, time.scale = fixed_step, scale
        self._scale = scale

    def _take_state(self, data: bytes) -> None:
        state = decode_state(data)
        if state.count <= self._last_state:
            return
        self._last_state = state.count
        self._recorder.acknowledge(state)
        entity = self.local_id(state.entity) if state.motion is not None else 0
        self.has_state = self.local_id(state.entity) == self.player != 0
        if entity != self.player or not all(self.world.has(entity, kind) for kind in PREDICTED):
            entity = 0
        self._predict(entity)
        if self._predicted:
            self.prediction.take_state(state)

    def _predict(self, entity: int) -> None:
        if entity == self._predicted:
            return
        if self.world.is_alive(self._predicted):
            with suppress(ValueError):  # it is about to be despawned
                self.predict(self._predicted)
            self.world.remove(self._predicted, Predicted)
        if entity:
            try:
                self.predict(entity, *PREDICTED)
            except ValueError:  # likewise
                entity = 0
        self._predicted = entity
        self.prediction.reset()
        if entity:
            self.world.set(entity, Predicted)

    def _step(self, dt: float) -> None:
        if self._cells is not None:
            if names := self._recorder.new_names():
                self.send_bytes(Up.ACTIONS, encode_actions(names))
            self.prediction.step(dt, has_ground=self.has_arrived)

    def _end_frame(self, dt: float) -> None:
        if self._scale is not None:  # a pause menu here does not stop the server's game
            self.world.resources[Time].scale = self._scale
        cells, recorder = self._cells, self._recorder
        if cells is None:
            return
        voxels = self.world.resources[BrickWorld]
        if voxels is not self._voxels or voxels.pager is not self._pager:
            self.fault = "The game replaced its voxels or its generator while it was connected."
            self.close()
            return
        if cells.end_batch():
            self.send_bytes(Up.EDITED, EDITED.pack(cells.batch, recorder.newest))
        is_due = recorder.newest != self._sent_up_to or recorder.is_full
        if is_due and (datagram := recorder.datagram()):
            self._sent_up_to = recorder.newest
            self.send_datagram(Up.INPUTS, datagram)


def _unpack(layout: Struct, data: bytes) -> tuple[Any, ...]:
    reader = net.Reader(data)
    values = reader.unpack(layout)
    reader.end()
    return values
