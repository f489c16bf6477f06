"""A client moves its own character at once, and corrects it by what the server says later.

The server's word is about an earlier step, so the inputs since then are played again on top of it.
Any distance that is left is taken out of the `Transform3D` gradually.
"""

from collections import deque
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D, World, component, net
from tecs.input import Input

from ..physics.characters import (
    Character,
    Player,
    PlayerSteering,
    bind_options,
    camera_angles,
    mover_of,
)
from ._frames import LONGEST_ACTION, MOST_ACTIONS, Frame, capture, encode_frames
from ._peer_input import FramedInput
from ._states import BUILD, MOTION, State

PREDICTED = (Transform3D, Character, Player)
_MOST_AHEAD = 120  # steps without an answer, after which the player waits for the server
_EASING = 0.1  # seconds in which most of a correction is made
_FASTEST_EASING = 6.0  # cells a second
_TELEPORT = 4.0  # cells; a larger correction is made at once
_EXACT = 1e-6  # cells, or cells a second
_SAME_TURN = 1e-3


@component(transient=True)
class Predicted:
    """Marks the entity that this client moves ahead of the server."""


class Recorder:
    """Numbers the input of each fixed step, and keeps it until the server has used it."""

    def __init__(self, world: World) -> None:
        self.names: list[str] = []
        self.newest = self.received = 0
        self.frames: deque[Frame] = deque()  # the last is number `newest`
        self._world = world
        self._input = world.resources[Input]

    def new_names(self) -> list[str]:
        """Number the actions that were bound since the last call, and return them."""
        if not self.names:
            bind_options(self._input, crouch=True, fly=True)
        bound = self._input.bindings
        if len(bound) == len(self.names):
            return []
        new = [name for name in bound if name not in self.names]
        if len(bound) > MOST_ACTIONS or max(len(name.encode()) for name in new) > LONGEST_ACTION:
            raise ValueError(
                f"A client has at most {MOST_ACTIONS} actions, named in {LONGEST_ACTION} bytes each"
            )
        self.names += new
        return new

    @property
    def is_full(self) -> bool:
        return len(self.frames) >= _MOST_AHEAD

    def record(self) -> Frame | None:
        """Return this step's frame, or None if the server is too far behind for another."""
        if self.is_full:
            return None
        self.frames.append(capture(self._input, self.names, *camera_angles(self._world)))
        self.newest += 1
        return self.frames[-1]

    def acknowledge(self, state: State) -> None:
        if state.received > self.newest or state.applied < self.newest - len(self.frames):
            raise net.ProtocolError("it acknowledged the wrong input")
        self.received = state.received
        while len(self.frames) > self.newest - state.applied:
            self.frames.popleft()

    def datagram(self) -> bytes | None:
        missing = self.newest - self.received
        return (
            encode_frames(self.newest, islice(reversed(self.frames), missing)) if missing else None
        )


class Prediction:
    def __init__(self, world: World, recorder: Recorder) -> None:
        self.corrections = 0
        self._recorder = recorder
        query = world.new_query(Predicted, *PREDICTED)
        self._steering = PlayerSteering(query)
        self._move = mover_of(world, query)
        self._rows = self._steering.players
        self._input = FramedInput(world, recorder.names)
        self._build: NDArray[np.void] | None = None
        self._is_built = False
        self.reset()

    def reset(self) -> None:
        """Start on another entity."""
        self._state: State | None = None  # that has come since the last step
        self._results: dict[int, NDArray[np.void]] = {}  # of each frame, by its number
        self._position: NDArray[np.float64] | None = None  # the true one, which is not shown
        self._offset = np.zeros((1, 3))
        self._is_built = False

    def take_state(self, state: State) -> None:
        self._state = state

    def take_build(self, build: NDArray[np.void]) -> None:
        self._build, self._is_built = build, False

    def step(self, dt: float, *, has_ground: bool) -> None:
        """Record this step's input, and move by it. Until the cells are here it only follows."""
        rows, state = self._rows, self._state
        if not len(rows) or self._build is None or not (state or self._position is not None):
            self._recorder.record()
            return
        if not self._is_built:
            BUILD.write(rows, self._build)
            self._is_built = True
        if self._position is not None:
            rows.set(Transform3D, position=self._position)
        if state is not None:
            self._state = None
            self._correct(state, dt, replay=has_ground)
        frame = self._recorder.record()
        if frame is not None and has_ground:
            self._play(self._recorder.newest, frame, dt)
        self._position = self._place()
        self._ease(dt)
        rows.set(Transform3D, position=self._position + self._offset)

    def _place(self) -> NDArray[np.float64]:
        return self._rows.arrays(Transform3D, "position")[0].copy()

    def _play(self, number: int, frame: Frame, dt: float) -> None:
        self._input.show(frame)
        intent = self._input.intent()
        self._steering.steer(lambda crouch, fly: [intent], dt)
        self._move(dt)
        self._results[number] = MOTION.read(self._rows)

    def _correct(self, state: State, dt: float, *, replay: bool) -> None:
        assert state.motion is not None
        self._results = {n: result for n, result in self._results.items() if n >= state.applied}
        foreseen = self._results.get(state.applied)
        if foreseen is not None and _agree(foreseen, state.motion):
            return
        if foreseen is not None:
            self.corrections += 1
        before = self._place()
        MOTION.write(self._rows, state.motion)
        self._results = {state.applied: state.motion}
        if replay:
            for number, frame in enumerate(self._recorder.frames, state.applied + 1):
                self._play(number, frame, dt)
        if self._position is not None:
            self._offset += before - self._place()
            if np.linalg.norm(self._offset) > _TELEPORT:
                self._offset[:] = 0

    def _ease(self, dt: float) -> None:
        if distance := float(np.linalg.norm(self._offset)):
            eased = min(distance * dt / _EASING, _FASTEST_EASING * dt, distance)
            self._offset *= 1 - eased / distance if distance > 1e-3 else 0


def _agree(one: NDArray[np.void], other: NDArray[np.void]) -> bool:
    """Two machines may round differently, and that alone is not worth a replay."""
    if one.tobytes() == other.tobytes():
        return True
    return all(
        np.abs(one[name].astype(np.float64) - other[name]).max()
        <= (_SAME_TURN if name == "rotation" else _EXACT)
        for name in MOTION.dtype.names or ()
    )
