"""A clip in a file of its own: no mesh, a smaller skeleton, and a prefix on each joint's name."""

import numpy as np

from tecs.support import quaternion
from voxolith.formats.glb import GlbWriter, Track

from .skeleton import JOINTS

SIZE = 0.25  # of the characters'
TIMES = (0, 0.3, 0.5, 0.6, 0.9)  # ready, raised, struck, held, ready
# For each joint an axis, and its angle at each of the times.
CHOP = {
    "Spine": ((1, 0, 0), (0, -0.15, 0.25, 0.25, 0)),
    "Chest": ((0, 1, 0), (0, -0.45, 0.35, 0.35, 0)),
    "UpperArm.R": ((1, 0, 0), (-0.3, -2.5, -0.7, -0.6, -0.3)),
    "Forearm.R": ((1, 0, 0), (-0.6, -0.9, -0.1, -0.1, -0.6)),
    "Hand.R": ((1, 0, 0), (0, 0.2, 0.8, 0.8, 0)),
    "UpperArm.L": ((1, 0, 0), (0, -0.5, 0.5, 0.5, 0)),
    "Forearm.L": ((1, 0, 0), (-0.4, -0.9, -0.5, -0.5, -0.4)),
}


def chop() -> bytes:
    writer = GlbWriter()
    nodes: dict[str | None, int] = {}
    for joint, (parent, position) in JOINTS.items():
        offset = SIZE * np.subtract(position, JOINTS[parent][1] if parent else 0).round(6)
        nodes[joint] = writer.add_node(f"rig:{joint}", parent=nodes.get(parent), translation=offset)
    tracks = [
        Track(nodes[joint], "rotation", TIMES, quaternion.from_axis_angle(axis, angles))
        for joint, (axis, angles) in CHOP.items()
    ]
    writer.add_clip("Chop", tracks)
    return writer.to_bytes()
