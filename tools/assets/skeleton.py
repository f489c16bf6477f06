"""The skeleton that the characters share, and their clips.

A character faces +Z, so its left is +X. Every joint is unrotated in the bind pose.
"""

import numpy as np

from tecs.support import quaternion
from voxolith.formats.glb import Track

SIDES = (("L", 1), ("R", -1))
HIP, KNEE, ANKLE = 2.9, 1.7, 0.5

# name: (parent, position in the bind pose)
JOINTS = {
    "Hips": (None, (0, 3.05, 0)),
    "Spine": ("Hips", (0, 3.55, 0)),
    "Chest": ("Spine", (0, 4.25, 0)),
    "Head": ("Chest", (0, 5.3, 0)),
}
for side, sign in SIDES:
    JOINTS |= {
        f"UpperArm.{side}": ("Chest", (sign * 1.2, 4.75, 0)),
        f"Forearm.{side}": (f"UpperArm.{side}", (sign * 1.48, 3.85, 0)),
        f"Hand.{side}": (f"Forearm.{side}", (sign * 1.66, 2.95, 0)),
        f"Thigh.{side}": ("Hips", (sign * 0.52, HIP, 0)),
        f"Shin.{side}": (f"Thigh.{side}", (sign * 0.52, KNEE, 0)),
        f"Foot.{side}": (f"Shin.{side}", (sign * 0.52, ANKLE, 0)),
    }

HEEL, TOE = -0.42, 0.95  # the ends of the sole, along z
PHASE = np.linspace(0, 1, 33)


def clips(nodes: dict[str, int], body: int) -> dict[str, list[Track]]:
    """Return looping clips that play on the spot. Each keys every joint, so they blend cleanly."""
    walk = _gait(stride=1.0, stance=0.56, lift=0.4, crouch=0.12, bob=0.08, lean=0.04, elbow=0.3)
    run = _gait(stride=1.15, stance=0.32, lift=1.05, crouch=0.2, bob=-0.2, lean=0.24, elbow=1.35)
    result = {}
    for name, seconds, (shift, angles), smile in (
        ("Idle", 3.2, _idle(), 0.5 - 0.5 * _wave(0)),
        ("Walk", 1.0, walk, 0.3),
        ("Run", 0.64, run, 1.0),
    ):
        times = PHASE * seconds
        blink = (PHASE == 0.75) * (name == "Idle")
        result[name] = [
            Track(nodes["Hips"], "translation", times, JOINTS["Hips"][1] + shift),
            *(Track(nodes[j], "rotation", times, _rotation(*angles[j])) for j in JOINTS),
            Track(body, "weights", times, _columns(blink, smile)),
        ]
    return result


def _wave(peak: float, cycles: int = 1) -> np.ndarray:
    return np.cos(2 * np.pi * cycles * (PHASE - peak))


def _columns(*values: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(PHASE, *values)[1:], axis=1)


def _rotation(*angles: np.ndarray | float) -> np.ndarray:
    """Roll about z, then pitch about x, then yaw about y."""
    pitch, yaw, roll = map(quaternion.from_axis_angle, np.eye(3), _columns(*angles).T)
    return quaternion.multiply(yaw, quaternion.multiply(pitch, roll))


def _leg(side: str, shift: np.ndarray, y: np.ndarray, z: np.ndarray, pitch: np.ndarray) -> dict:
    """Bend a leg so that its ankle is at (y, z), whatever the hips' `shift`."""
    down, forward = HIP + shift[:, 1] - y, z - shift[:, 2]
    aim = np.arctan2(-forward, down)
    bend = np.arccos(np.minimum(np.hypot(down, forward) / (HIP - ANKLE), 1))  # equal bones
    return {
        f"Thigh.{side}": (aim - bend, 0, 0),
        f"Shin.{side}": (2 * bend, 0, 0),
        f"Foot.{side}": (pitch - aim - bend, 0, 0),
    }


def _idle() -> tuple[np.ndarray, dict]:
    breath = _wave(0.25, 2)
    shift = _columns(0, 0.015 * breath - 0.03, 0)
    angles = {
        "Hips": (0, 0, 0),
        "Spine": (0.01 * breath, 0.04 * _wave(0.3), 0.015 * _wave(0.1)),
        "Chest": (-0.025 * breath, 0.03 * _wave(0.3), 0),
        "Head": (0.025 * _wave(0.32, 2), 0.2 * _wave(0.25), -0.03 * _wave(0.2)),
    }
    for side, sign in SIDES:
        angles |= _leg(side, shift, ANKLE, 0.12 * sign, 0) | {
            f"UpperArm.{side}": (0.06, 0, sign * 0.03 * _wave(0.3, 2)),
            f"Forearm.{side}": (-0.3 - 0.04 * _wave(0.36, 2), 0, -sign * 0.05),
            f"Hand.{side}": (-0.1, 0, 0),
        }
    return shift, angles


def _gait(
    *,
    stride: float,
    stance: float,
    lift: float,
    crouch: float,
    bob: float,
    lean: float,
    elbow: float,
) -> tuple[np.ndarray, dict]:
    """A foot slides back evenly for `stance` of the cycle, then swings forward by an arc.

    The hips are `bob` higher over the planted foot: a walk vaults over it, and a run sinks.
    """
    shift = _columns(0, bob * _wave(stance / 2, 2) - crouch, 0)
    twist = (0.1 + 0.3 * lean) * _wave(0)
    angles = {
        "Hips": (0, 0, 0),
        "Spine": (lean, twist * 0.6, 0.03 * _wave(0.75)),
        "Chest": (lean * 0.3 + 0.02 * _wave(0.1, 2), twist * 0.8, 0),
        "Head": (-lean * 0.9 + 0.03 * _wave(0.18, 2), -twist * 1.1, -0.02 * _wave(0.8)),
    }
    for side, sign in SIDES:
        phase = (PHASE + (sign < 0) / 2) % 1
        swing = np.clip((phase - stance) / (1 - stance), 0, 1)
        eased = swing * swing * (3 - 2 * swing)
        z = stride * np.where(phase < stance, 1 - 2 * phase / stance, 2 * eased - 1)
        z -= lean * 2.4 * np.sin(2 * np.pi * swing) + lean  # a runner kicks back, then reaches
        keys = (0, stance * 0.25, stance * 0.6, stance, stance * 0.7 + 0.3, 0.9, 1)
        pitch = np.interp(phase, keys, (-0.3, 0, 0, 0.6, 0.7 + 2 * lean, -0.1, -0.3))
        # The ankle is as high as it must be for the heel or the toe to touch the ground.
        y = ANKLE * np.cos(pitch) + np.maximum(TOE * np.sin(pitch), HEEL * np.sin(pitch))
        y += lift * np.sin(np.pi * swing) * (0.35 + lean)
        reach = 0.45 + 1.5 * lean
        angles |= _leg(side, shift, y, z, pitch) | {
            f"UpperArm.{side}": (sign * reach * _wave(0) + lean * 0.5, 0, sign * lean * 0.4),
            f"Forearm.{side}": (-elbow + sign * 0.22 * _wave(0.06), 0, -sign * 0.08),
            f"Hand.{side}": (sign * 0.12 * _wave(0.12) - 0.1, 0, 0),
        }
    return shift, angles
