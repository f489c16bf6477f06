"""`SkinBinding`: clothes a model in a mesh that did not come with it."""

import copy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ...ecs import component
from ._rig import Array

DropCode = Literal["target-unmatched", "invalid-input"]


@dataclass(frozen=True)
class SkinBindingDropped:
    """A binding has been removed from `entity`, which is drawn at its own transform again."""

    entity: int
    code: DropCode
    node: str
    skeleton_of: str


def _quartets(value: ArrayLike, what: str) -> Array:
    array = np.array(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"SkinBinding {what} must be numbers, not {array.dtype}")
    if not array.size or array.size % 4 or array.shape[1:] not in ((), (4,)):
        raise ValueError(f"SkinBinding takes four {what} for each vertex, not shape {array.shape}")
    if not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"SkinBinding {what} must be finite, and zero or more")
    return array.reshape(-1, 4)


def _save(binding: "SkinBinding") -> dict[str, Any]:
    saved: dict[str, Any] = {"node": binding.node, "skeleton_of": binding.skeleton_of}
    if binding.joints is None:
        return saved | {"rigid_joint": binding.rigid_joint}
    names = None if binding._names is None else list(binding._names)
    return saved | {"joints": binding.joints, "weights": binding.weights, "names": names}


def _restore(saved: dict[str, Any]) -> "SkinBinding":
    options = dict(saved)
    names = options.pop("names", None)
    binding = SkinBinding(**options)
    return binding if names is None else binding._numbered_by(tuple(map(str, names)))


@component(frozen=True, eq=False, serialize=_save, deserialize=_restore, plugin="tecs.gfx.plugin")
class SkinBinding:
    """Moves this entity's `Mesh` with a skeleton of the `ModelNode` whose `EntityKey` is `node`.

    `skeleton_of` names a skinned mesh of that model, or its node; the vertices are taken to be in
    its bind space. Give four `joints` and `weights` a vertex, or the name of one `rigid_joint`.
    Weights are normalised, and a vertex whose weights are all zero follows the model's root.
    The arrays are copied, and read back as read-only (n, 4).

    Raises ValueError or TypeError for what is wrong in itself. What does not fit the mesh or the
    model drops the binding at the next update, with a `SkinBindingDropped` event.
    """

    node: str
    skeleton_of: str
    joints: Array | None
    weights: Array | None
    rigid_joint: str | None
    # The joints that `joints` numbers, once they are not those of the present model.
    _names: tuple[str, ...] | None

    def __init__(
        self,
        *,
        node: str,
        skeleton_of: str,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        rigid_joint: str | None = None,
    ) -> None:
        names = {"node": node, "skeleton_of": skeleton_of}
        for what, name in (
            names if rigid_joint is None else names | {"rigid_joint": rigid_joint}
        ).items():
            if not isinstance(name, str):
                raise TypeError(f"SkinBinding {what} must be a string, not {name!r:.60}")
            if not name:
                raise ValueError(f"SkinBinding {what} must not be empty")
        if (joints is None, weights is None) != (rigid_joint is not None,) * 2:
            raise ValueError("SkinBinding takes either joints and weights, or a rigid_joint")
        if joints is not None and weights is not None:
            indices, shares = _quartets(joints, "joints"), _quartets(weights, "weights")
            if len(indices) != len(shares):
                raise ValueError(f"There are {indices.size} joints but {shares.size} weights")
            if (indices != np.floor(indices)).any() or indices.max() > 0xFFFF:
                raise ValueError("SkinBinding joints must be whole numbers below 65,536")
            if shares.max() > np.finfo(np.float32).max:
                raise ValueError("SkinBinding weights must be finite as float32")
            joints, weights = indices.astype(np.uint16), shares.astype(np.float32)
            joints.flags.writeable = weights.flags.writeable = False
        vars(self).update(
            names, joints=joints, weights=weights, rigid_joint=rigid_joint, _names=None
        )

    def __repr__(self) -> str:
        form = self.rigid_joint if self.joints is None else f"{len(self.joints)} vertices"
        return f"<SkinBinding to {self.skeleton_of!r} of {self.node!r}: {form}>"

    def _numbered_by(self, names: tuple[str, ...]) -> "SkinBinding":
        other = copy.copy(self)
        vars(other)["_names"] = names
        return other
