"""An instance's pose as a file holds it: each node relative to its parent."""

from . import _layout as at
from ._instance import Instance
from ._rig import Array


def node_poses(instance: Instance) -> Array:
    """Return a row of position, rotation and scale for each of the model's `node_names`."""
    batch, nodes = instance._batch, len(instance.model.node_names)
    batch.pose_again(instance._slots)  # the scratch space then holds this instance's pose
    return batch.pose[: nodes * at.TRS].reshape(nodes, at.TRS).copy()
