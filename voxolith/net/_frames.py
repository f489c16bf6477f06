"""One fixed step of a player's input, and how a run of them travels.

Every datagram repeats the frames that the server has not acknowledged, so a lost one costs nothing.
"""

import math
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tecs import net
from tecs.input import Input

MOST_ACTIONS = 255
LONGEST_ACTION = 64  # bytes of a name
MOST_REPEATED = 32  # frames in a datagram
FULL = 255  # the level of an action that is pushed all the way
PRESSED, RELEASED = 1, 2

_HEAD, _FRAME = struct.Struct("<IB"), struct.Struct("<HhB")
_YAW_STEP, _PITCH_STEP = math.tau / 65536, math.pi / 2 / 32767


class Frame(NamedTuple):
    """The look, and three bytes for each action in use: its number, its level and its changes."""

    yaw_steps: int = 0
    pitch_steps: int = 0
    actions: bytes = b""

    @property
    def yaw(self) -> float:
        return math.remainder(self.yaw_steps * _YAW_STEP, math.tau)

    @property
    def pitch(self) -> float:
        return self.pitch_steps * _PITCH_STEP

    def entries(self) -> Iterable[tuple[int, int, int]]:
        actions = self.actions
        return zip(actions[0::3], actions[1::3], actions[2::3], strict=True)

    def with_changes_of(self, skipped: "Frame") -> "Frame":
        """Return it with the presses and releases of a frame that will not be shown."""
        merged = {action: (0, changes) for action, _, changes in skipped.entries() if changes}
        for action, level, changes in self.entries():
            merged[action] = level, changes | merged.get(action, (0, 0))[1]
        actions = bytes(part for action, rest in merged.items() for part in (action, *rest))
        return self._replace(actions=actions)


def capture(input: Input, names: Sequence[str], yaw: float, pitch: float) -> Frame:
    """Return what some actions of an input show in this step."""
    actions = bytearray()
    for number, name in enumerate(names):
        level = round(min(max(input.value(name), 0.0), 1.0) * FULL)
        changes = PRESSED if input.pressed(name) else 0
        if input.released(name):
            changes |= RELEASED
        if level or changes:
            actions += bytes((number, level, changes))
    return Frame(round(yaw / _YAW_STEP) % 65536, round(pitch / _PITCH_STEP), bytes(actions))


def encode_frames(newest: int, frames: Iterable[Frame]) -> bytes:
    """Pack as many frames as fit, given newest first. `newest` is the number of the first."""
    parts: list[bytes] = []
    room = net.MAX_DATAGRAM - _HEAD.size
    for frame in frames:
        head = _FRAME.pack(frame.yaw_steps, frame.pitch_steps, len(frame.actions) // 3)
        part = head + frame.actions
        room -= len(part)
        if room < 0 or len(parts) == MOST_REPEATED:
            break
        parts.append(part)
    return _HEAD.pack(newest, len(parts)) + b"".join(parts)


def decode_frames(data: bytes, after: int) -> list[tuple[int, Frame]]:
    """Return the frames whose numbers are above `after`, with those numbers, oldest first."""
    if len(data) < _HEAD.size:
        raise net.ProtocolError("its inputs are cut short")
    (newest, count), end = _HEAD.unpack_from(data), _HEAD.size
    if count > min(newest, MOST_REPEATED):
        raise net.ProtocolError(f"it sent {count} inputs at once, up to number {newest}")
    frames = []
    for number in range(newest, max(newest - count, after), -1):
        start = end + _FRAME.size
        if start > len(data):
            raise net.ProtocolError("its inputs are cut short")
        yaw, pitch, used = _FRAME.unpack_from(data, end)
        end = start + 3 * used
        if end > len(data):
            raise net.ProtocolError("its inputs are cut short")
        frames.append((number, Frame(yaw, pitch, data[start:end])))
    return frames[::-1]


def encode_actions(names: Sequence[str]) -> bytes:
    return net.varint(len(names)) + b"".join(net.blob(name.encode()) for name in names)


def decode_actions(reader: net.Reader, known: int) -> list[str]:
    """Read names that follow so many earlier ones."""
    count = reader.varint()
    if known + count > MOST_ACTIONS:
        raise net.ProtocolError(f"it has more than {MOST_ACTIONS} actions")
    return [reader.text(LONGEST_ACTION) for _ in range(count)]
