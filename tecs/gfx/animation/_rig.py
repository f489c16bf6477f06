"""Skeletons, clips and skins, and their packing into the flat tables that the kernel reads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support import quaternion
from . import _layout as at

Array = NDArray[Any]

IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0)
INTERPOLATIONS = {"STEP": at.STEP, "LINEAR": at.LINEAR, "CUBICSPLINE": at.CUBICSPLINE}
_SPANS = {"translation": (0, 3), "rotation": (3, 4), "scale": (7, 3)}


class Skeleton:
    """Named nodes, parents first; a root's parent is -1. `rest` is a row like IDENTITY each."""

    def __init__(self, names: Sequence[str], parents: Any, rest: Any) -> None:
        self.names = tuple(names)
        self.parents: Array = np.array(parents, np.int64)
        self.rest: Array = np.array(rest, np.float64)
        count = len(self.names)
        if self.parents.shape != (count,) or self.rest.shape != (count, at.TRS):
            raise ValueError(f"{count} nodes need as many parents and rows of {at.TRS} numbers")
        if ((self.parents < -1) | (self.parents >= np.arange(count))).any():
            raise ValueError("Each node must come after its parent")
        if not np.isfinite(self.rest).all():
            raise ValueError("The rest pose holds NaN or infinity")
        _normalise(self.rest[:, 3:7])

    def __len__(self) -> int:
        return len(self.names)

    def beneath(self, flags: Any) -> Array:
        """Return whether each node, or any above it, is flagged."""
        return _inherited(np.asarray(flags, bool), self.parents)

    @cached_property
    def rest_matrices(self) -> Array:
        """Each node's 4x4 matrix in the model's space. The last is the root's."""
        local = quaternion.affine(self.rest[:, :3], self.rest[:, 3:7], self.rest[:, 7:])
        matrices = np.tile(np.eye(4), (len(self) + 1, 1, 1))
        for node, parent in enumerate(self.parents.tolist()):
            matrices[node] = matrices[parent] @ local[node]
        return matrices

    @cached_property
    def rest_axes(self) -> Array:
        """Each node's unit axes before its own scale, in the model's space. They may mirror."""
        turns = quaternion.to_matrix(self.rest[:, 3:7])
        linear = np.nan_to_num(self.rest_matrices[self.parents, :3, :3] @ turns)
        after, _, before = np.linalg.svd(linear)
        return after @ before

    @cached_property
    def units(self) -> Array:
        """How long a unit of each node's own space is in the model's. The last is the root's."""
        return np.linalg.norm(self.rest_matrices[:, :3, :3], axis=1).mean(axis=1)


class Channel(NamedTuple):
    """The keys of one property of one node."""

    node: int
    path: str  # translation, rotation, scale, weights or visibility
    interpolation: str  # STEP, LINEAR or CUBICSPLINE
    times: Array  # (keys,) seconds, rising; channels that share this object share a search
    values: Array  # (keys, width); a spline has three rows a key: in-tangent, value, out-tangent


@dataclass(frozen=True, eq=False)
class Animation:
    """One clip. `duration` is in seconds. `channels` belongs to the engine."""

    name: str
    duration: float
    channels: Sequence[Channel] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Skin:
    """The nodes that move a mesh (-1 is the model's root) and (joints, 3, 4) inverse binds."""

    joints: Array
    inverse_binds: Array


def _normalise(rotations: Array) -> None:
    lengths = np.sqrt(np.einsum("ij,ij->i", rotations, rotations, dtype=np.float64))
    rotations[lengths == 0, 3] = 1
    rotations /= np.where(lengths == 0, 1, lengths)[:, None]


def _joined(arrays: Sequence[Any], dtype: type, shape: tuple[int, ...] = ()) -> Array:
    return np.concatenate([np.empty((0, *shape), dtype), *arrays], dtype=dtype, casting="unsafe")


def _starts(lengths: Sequence[int]) -> Array:
    return np.cumsum([0, *lengths]).astype(np.uint32)


class Rig:
    """A skeleton and its clips as tables. Every index in them is checked here, once.

    `morphs` gives the rest weights of each node that has any. `visibility` says whether a node is
    shown at rest, for each that is ever hidden. Raises ValueError.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        clips: Sequence[Animation],
        morphs: Mapping[int, Array],
        visibility: Mapping[int, bool],
    ) -> None:
        self.skeleton, self.clips = skeleton, tuple(clips)
        self.morphs, self.visibility = morphs, visibility
        rest = [skeleton.rest.ravel(), *morphs.values(), list(visibility.values())]
        self.rest = _joined(rest, np.float64)
        self.morph_starts = _starts([len(weights) for weights in morphs.values()])
        self.morph_numbers = {node: i for i, node in enumerate(morphs)}
        self._switch_numbers = {node: i for i, node in enumerate(visibility)}
        self.durations = np.array([clip.duration for clip in clips], np.float64)
        if not (np.isfinite(self.durations) & (self.durations >= 0)).all():
            raise ValueError("A clip's duration must be a finite number, zero or more")
        self.clip_starts = _starts([len(clip.channels) for clip in clips])
        self._by_target: dict[tuple[int, str], list[Channel]] = {}
        self._pack_channels()

    def span(self, node: int, path: str) -> tuple[int, int]:
        """Return where a property starts in a pose, and how many numbers it has."""
        if path in _SPANS and 0 <= node < len(self.skeleton):
            return node * at.TRS + _SPANS[path][0], _SPANS[path][1]
        if path == "visibility" and node in self._switch_numbers:
            return len(self.rest) - len(self.visibility) + self._switch_numbers[node], 1
        if path != "weights" or node not in self.morph_numbers:
            raise ValueError(f"There is no {path} of node {node} to animate")
        start, stop = self.morph_starts[self.morph_numbers[node] :][:2].tolist()
        return self.skeleton.rest.size + start, stop - start

    @cached_property
    def owners(self) -> Array:
        """The node that each number of a pose belongs to."""
        nodes = np.arange(len(self.skeleton)).repeat(at.TRS)
        morphed = np.array(list(self.morphs), np.int64).repeat(np.diff(self.morph_starts))
        return _joined([nodes, morphed, list(self.visibility)], np.int64)

    def _pack_channels(self) -> None:
        listed = [channel for clip in self.clips for channel in clip.channels]
        clip_of = np.repeat(np.arange(len(self.clips)), np.diff(self.clip_starts))
        table = np.zeros((len(listed), at.TURNS + 1), np.int64)
        places: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        for i, channel in enumerate(listed):
            places[channel[:2]].append(i)
        for key, rows in places.items():
            self._by_target[key] = [listed[i] for i in rows]
            table[np.ix_(rows, [at.TARGET, at.WIDTH, at.TURNS])] = (
                *self.span(*key),
                key[1] == "rotation",
            )
        _, _, interpolations, times, values = zip(*listed, strict=True) if listed else [()] * 5
        timelines = dict(zip(map(id, times), times, strict=True))
        starts = _starts(list(map(len, timelines.values()))).tolist()
        start_of = dict(zip(timelines, starts, strict=False))
        table[:, at.TIMES] = [start_of[id(timeline)] for timeline in times]
        table[:, at.MODE] = [INTERPOLATIONS[name] for name in interpolations]
        keys, cubic = np.array(list(map(len, times)), np.int64), table[:, at.MODE] == at.CUBICSPLINE
        sizes = keys * np.where(cubic, 3, 1) * table[:, at.WIDTH]
        if not keys.all() or sizes.tolist() != [array.size for array in values]:
            raise ValueError("A channel's values do not match its keys")
        table[:, at.LAST], table[:, at.VALUES] = keys - 1, np.cumsum(sizes) - sizes
        self.times = _joined(list(timelines.values()), np.float32)
        self.values: Array = np.concatenate([np.empty(0), *values], axis=None, dtype=np.float32)
        if not np.isfinite(self.times).all():
            raise ValueError("A key time is NaN or infinite")
        if len(bad := np.flatnonzero(~np.isfinite(self.values))):
            number = clip_of[np.searchsorted(table[:, at.VALUES], bad[0], "right") - 1]
            raise ValueError(f"animation {number} has a key that is NaN or infinite")
        chosen = np.repeat((table[:, at.TURNS] == 1) & ~cubic, sizes)
        rotations = self.values[chosen].reshape(-1, 4)
        _normalise(rotations)
        self.values[chosen] = rotations.ravel()
        self.channels = table[np.lexsort((table[:, at.TIMES], clip_of))].astype(np.uint32)

    def is_animated(self, node: int, path: str) -> bool:
        return (node, path) in self._by_target

    def hull(self, node: int, path: str) -> Array:
        """Return rows whose convex hull holds each value of the property, fades included."""
        start, width = self.span(node, path)
        rows = [self.rest[None, start : start + width]]
        for channel in self._by_target.get((node, path), ()):
            if channel.interpolation != "CUBICSPLINE":
                rows.append(channel.values)
                continue
            into, keys, out = (channel.values[i::3] for i in range(3))
            third = np.diff(channel.times)[:, None] / 3
            rows += [keys, keys[:-1] + out[:-1] * third, keys[1:] - into[1:] * third]
        return np.concatenate(rows)

    @cached_property
    def slants(self) -> tuple[Array, Array]:
        """For each node: can its axes leave the model's, and can it shear?

        An uneven scale above a rotation shears, which position, rotation and scale cannot express.
        """
        rest = self.skeleton.rest
        sizes = np.abs(rest[:, 7:])
        uneven = np.ptp(sizes, axis=1) > 1e-4 * sizes.max(axis=1)
        turns = np.sort(np.abs(rest[:, 3:7]), axis=1)[:, -2] > 1e-6  # more than half turns
        for node, path in self._by_target:
            if path == "scale":
                scales = self.hull(node, path)
                ratio = scales * np.where(rest[node, 7:] < 0, -1, 1)
                uneven[node] = np.abs(ratio - ratio[:, :1]).max() > 1e-4 * np.abs(scales).max()
            turns[node] |= path == "rotation"
        parents = self.skeleton.parents
        uneven_above = np.append(_inherited(uneven, parents), False)[parents]
        return _inherited(turns, parents), _inherited(uneven_above & turns, parents)


def _inherited(flags: Array, parents: Array) -> Array:
    """Return whether each node, or any above it, is flagged. The nodes are the last axis."""
    flags = np.concatenate([flags, np.zeros((*flags.shape[:-1], 1), bool)], axis=-1)
    above = np.append(parents, -1)
    while (above >= 0).any():
        flags, above = flags | flags[..., above], above[above]
    return flags[..., :-1]


def pack_skins(skins: Sequence[Skin], nodes: int) -> tuple[Array, Array, Array]:
    """Return where each skin starts, the joints' rows among the node matrices, and the binds."""
    joints = _joined([skin.joints for skin in skins], np.int64)
    binds = _joined([skin.inverse_binds for skin in skins], np.float64, (3, 4))
    if len(binds) != len(joints) or not all(len(skin.joints) for skin in skins):
        raise ValueError("A skin needs joints, and a bind matrix for each")
    starts = _starts([len(skin.joints) for skin in skins])
    return starts, node_rows(joints, nodes), binds.ravel()


def node_rows(indices: Any, nodes: int) -> Array:
    """Return node numbers as unsigned rows. The root, -1, has the row after the last node."""
    indices = np.asarray(indices, np.int64)
    if ((indices < -1) | (indices >= nodes)).any():
        raise ValueError(f"A node number lies outside the skeleton's {nodes}")
    return (indices % (nodes + 1)).astype(np.uint32)
