"""Moves clips from the skeleton that they were made for to another with the same joint names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...support import log, quaternion
from ._rig import IDENTITY, Animation, Array, Channel

if TYPE_CHECKING:
    from ._model import Model

_NAMESPACE = re.compile(r"^(.*[:|]|mixamorig\d*[_ ]?)")
_FIRST_WORD = re.compile(r"^[^-_ ]+[-_ ](?=[^\W\d])")
_SEPARATORS = re.compile(r"[-_. ]")
_UNTURNED = np.array(IDENTITY[3:7])
_ALIGNED = np.cos(np.radians(35))  # an A pose is about 45 degrees from a T


class Donor(NamedTuple):
    """A model whose clips are taken. With a `name`, its one clip is called that."""

    model: "Model"
    name: str | None


def borrowed_clips(
    body: "Model", donors: Sequence[Donor], match_rest: bool, joints: Mapping[str, str]
) -> list[Animation]:
    """Return the donors' clips as `body` plays them, and warn once of what was changed or lost."""
    offered = [(donor, clip) for donor in donors for clip in _offered(donor)]
    names = [donor.name or clip.name for donor, clip in offered]
    uses = Counter([*names, *body._clip_numbers])
    fits = {donor.model: _Fit(body, donor.model, match_rest, joints) for donor in donors}
    clips, notes = [], [note for fit in fits.values() for note in fit.notes]
    for (donor, clip), name in zip(offered, names, strict=True):
        if uses[name] > 1:
            if donor.name is not None:
                raise ValueError(f"{body.path} would have two clips named {name!r}")
            stem = PurePath(donor.model.path).stem
            name = stem if len(_offered(donor)) == 1 and not uses[stem] else f"{stem}/{name}"
            uses[name] += 1
            notes.append(f"{clip.name!r} of {donor.model.path} is named {name!r}, to be unique")
        fit = fits[donor.model]
        clips.append(Animation(name, clip.duration, [*fit.moved(clip.channels)]))
    if notes:
        log.warning("%s with more clips: %s", body.path, "; ".join(notes))
    return clips


def checked_donors(given: Sequence["Model | Mapping[str, Model]"], kind: type) -> tuple[Donor, ...]:
    donors = []
    for entry in given:
        pairs = entry.items() if isinstance(entry, Mapping) else [(None, entry)]
        for name, model in pairs:
            if not isinstance(model, kind) or not isinstance(name, str | None) or name == "":
                raise TypeError(
                    "with_clips takes models from models.load, or a dictionary from clip names to "
                    f"such models, not {entry!r:.80}"
                )
            donors.append(Donor(model, name))
    return tuple(donors)


def checked_joints(given: object, body: "Model", donors: Sequence[Donor]) -> dict[str, str]:
    """Return the donors' node names with the body's for each, sorted."""
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(
        isinstance(name, str) for pair in given.items() for name in pair
    ):
        raise TypeError(f"joints maps the clips' node names to the body's, not {given!r:.80}")
    for theirs, ours in given.items():
        if donors and not any(theirs in donor.model._node_numbers for donor in donors):
            raise ValueError(
                f"joints maps the clips' node names to the body's, and no file of clips has a node "
                f"named {theirs!r}"
            )
        body._node_number(ours)
    for donor in donors:
        uses = Counter(ours for name, ours in given.items() if name in donor.model._node_numbers)
        if twice := [ours for ours, count in uses.items() if count > 1]:
            raise ValueError(f"joints gives {twice[0]!r} several nodes of {donor.model.path}")
    return dict(sorted(given.items()))


def _offered(donor: Donor) -> Sequence[Animation]:
    """Exporters add empty takes, which are left behind."""
    clips = [clip for clip in donor.model.animations if clip.channels]
    if not clips:
        raise ValueError(f"{donor.model.path} has no clips to take")
    if donor.name is not None and len(clips) > 1:
        raise ValueError(
            f"Only a file with one clip can be given a name, and {donor.model.path} has "
            f"{_listed([clip.name for clip in clips])}"
        )
    return clips


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 6} more" if len(names) > 6 else ""
    return ", ".join(map(repr, names[:6])) + more or "none"


def _no_namespace(names: Sequence[str]) -> list[str]:
    """Return names with no namespace, such as "mixamorig:" or "Armature|", in lower case."""
    return [_NAMESPACE.sub("", name.casefold()) for name in names]


def _no_prefix(names: Sequence[str]) -> list[str]:
    """Also take off a first word that most of them have, such as "DEF-" or "Bip01 "."""
    names = _no_namespace(names)
    words = Counter(found[0] for name in names if (found := _FIRST_WORD.match(name)))
    word = next((w for w, count in words.items() if 2 * count > sum(map(bool, names))), "")
    return [name.removeprefix(word) for name in names]


def _no_separators(names: Sequence[str]) -> list[str]:
    """Also run the words together, so that "upper_arm.L" is "UpperArm_L"."""
    return [_SEPARATORS.sub("", name) for name in _no_prefix(names)]


def _match(
    body: "Model", donor: "Model", keyed: set[int], given: Mapping[str, str]
) -> dict[int, int]:
    """Return the body's node for each of the donor's that has one. The closest spelling wins."""
    matches = {
        donor._node_numbers[theirs]: body._node_numbers[ours]
        for theirs, ours in given.items()
        if theirs in donor._node_numbers
    }
    joints, parents = set(body._joints), body.node_parents
    above, theirs = (*_no_prefix(body.node_names), ""), (*_no_prefix(donor.node_names), "")
    spelling: Callable[[Sequence[str]], Sequence[str]]
    for spelling in (list, _no_namespace, _no_prefix, _no_separators):
        free, taken = defaultdict(list), set(matches.values())
        for node, name in enumerate(spelling(body.node_names)):
            if name and node not in taken:
                free[name].append(node)
        names, donor_parents = spelling(donor.node_names), donor.node_parents
        for node in sorted(range(len(names)), key=lambda node: node not in keyed):
            if node not in matches and (found := free[names[node]]):
                # Blockbench and Blender give a mesh and the joint that it hangs on one name.
                parent = theirs[donor_parents[node]]
                ranks = [(above[parents[n]] == parent, n in joints) for n in found]
                matches[node] = found.pop(ranks.index(max(ranks)))
    return matches


class _Fit:
    """How one donor's channels become the body's."""

    def __init__(
        self, body: "Model", donor: "Model", match_rest: bool, given: Mapping[str, str]
    ) -> None:
        self._body, self._donor, self._match_rest = body._rig, donor._rig, match_rest
        self._theirs, self._ours = donor._rig.skeleton, body._rig.skeleton
        channels = [channel for clip in donor.animations for channel in clip.channels]
        keyed = {channel.node for channel in channels}
        self._at_rest = self._resting(channels)
        moving = {channel.node for channel in channels if id(channel) not in self._at_rest}
        self._matches = _match(body, donor, keyed, given)
        needed = moving or keyed
        if not needed & self._matches.keys():
            raise ValueError(
                f"No node that the clips of {donor.path} move matches one of {body.path}. They "
                f"move {_listed([donor.node_names[node] for node in sorted(needed)])}; it has "
                f"{_listed([body.node_names[node] for node in body._joints] or body.node_names)}. "
                "Pair them with joints={theirs: ours}"
            )
        self.notes = []
        if lost := [donor.node_names[node] for node in sorted(needed - self._matches.keys())]:
            self.notes.append(
                f"left out {_listed(lost)} of {donor.path}, which match no node (see joints=)"
            )
        if any(c.path == "weights" and not self._has_morph(c) for c in channels):
            self.notes.append(f"left out morphs of {donor.path} whose targets differ in number")

        # Exporters key the node that holds a skeleton, too. It has the file's units and axes,
        # which are not the clip's to change.
        joints, still = set(body._joints), ~self._theirs.beneath(_flags(moving, len(self._theirs)))
        self._holders = {
            node
            for node, ours in self._matches.items()
            if joints and still[node] and ours not in joints
        }
        turned = {c.node for c in channels if c.path == "rotation"} & self._matches.keys()
        beneath = self._theirs.beneath(_flags(turned - self._holders, len(self._theirs)))
        self._topmost = ~np.append(beneath, False)[self._theirs.parents]
        self._size = self._size_ratio(sorted(keyed & self._matches.keys()))
        self._frames: dict[int, tuple[Array, Array]] = {}
        if askew := [donor.node_names[node] for node in self._askew(turned - self._holders)]:
            fault = (
                "rest in another pose than the body's, so limbs will be off by as much"
                if match_rest
                else "have other axes than the body's, so limbs will twist (try match_rest=True)"
            )
            self.notes.append(f"{_listed(askew)} of {donor.path} {fault}")

    def _askew(self, turned: set[int]) -> list[int]:
        """Return the joints whose bones point another way than the body's do.

        That is in the joint's own axes, or with `match_rest` in the model's. A few such are only
        a different build, and give an empty list.
        """
        agreement: dict[int, float] = {}  # the cosine, for the child that agrees best
        for child, our_child in self._matches.items():
            joint = int(self._theirs.parents[child])
            if joint in turned and self._matches[joint] == self._ours.parents[our_child]:
                theirs, ours = self._theirs.rest[child, :3], self._ours.rest[our_child, :3]
                if self._match_rest:
                    theirs = self._theirs.rest_axes[joint] @ theirs
                    ours = self._ours.rest_axes[self._matches[joint]] @ ours
                if lengths := np.linalg.norm(theirs) * np.linalg.norm(ours):
                    agreement[joint] = max(agreement.get(joint, -1), theirs @ ours / lengths)
        askew = sorted(joint for joint, cosine in agreement.items() if cosine < _ALIGNED)
        return askew if 4 * len(askew) >= len(agreement) else []

    def moved(self, channels: Sequence[Channel]) -> Iterator[Channel]:
        for channel in channels:
            node, path = channel.node, channel.path
            if node not in self._matches or (path == "weights" and not self._has_morph(channel)):
                continue
            if path in ("translation", "scale") and id(channel) in self._at_rest:
                continue  # it only repeats the donor's proportions
            if path == "rotation" and node in self._holders:
                continue
            yield channel._replace(node=self._matches[node], values=self._values(channel))

    def _has_morph(self, channel: Channel) -> bool:
        ours = self._matches.get(channel.node)
        if ours is None or ours not in self._body.morph_numbers:
            return ours is None
        return self._body.span(ours, "weights")[1] == channel.values.shape[1]

    def _resting(self, channels: Sequence[Channel]) -> set[int]:
        """Return the identities of the channels that never leave the rest pose."""
        alike: defaultdict[tuple[int, str], list[Channel]] = defaultdict(list)
        for channel in channels:
            alike[channel[:2]].append(channel)
        resting: set[int] = set()
        for (node, path), run in alike.items():
            start, width = self._donor.span(node, path)
            rest, keys = self._donor.rest[start : start + width], [*map(_control_points, run)]
            values = np.concatenate(keys)
            if path == "rotation":
                values = values * np.sign(values @ rest)[:, None]
            starts = np.cumsum([0, *map(len, keys[:-1])])
            strays = np.maximum.reduceat(np.abs(values - rest).max(axis=1), starts)
            resting.update(map(id, compress(run, strays <= 1e-5 * max(np.abs(rest).max(), 1e-3))))
        return resting

    def _values(self, channel: Channel) -> Array:
        values, node = np.array(channel.values, np.float64), channel.node
        theirs, ours = self._theirs.rest[node], self._ours.rest[self._matches[node]]
        if channel.path == "scale":
            return values * np.divide(ours[7:], theirs[7:], out=np.ones(3), where=theirs[7:] != 0)
        if channel.path not in ("translation", "rotation"):
            return values
        rotations, translations = self._frame(node)
        if channel.path == "rotation":
            return values @ rotations
        units = self._ours.units[self._ours.parents[self._matches[node]]]
        factor = self._size * self._theirs.units[self._theirs.parents[node]] / (units or 1)
        keys = slice(1, None, 3) if channel.interpolation == "CUBICSPLINE" else slice(None)
        values[keys] -= theirs[:3]
        values = values @ translations * factor
        values[keys] += ours[:3]
        return values

    def _frame(self, node: int) -> tuple[Array, Array]:
        """Return the matrices by which a node's rotations and translations become the body's."""
        if node not in self._frames:
            ours = self._matches[node]
            their_rest, our_rest = self._theirs.rest[node, 3:7], self._ours.rest[ours, 3:7]
            before = after = _UNTURNED
            if self._match_rest or self._topmost[node]:
                their_axes = self._theirs.rest_axes[node] @ quaternion.to_matrix(their_rest).T
                our_axes = self._ours.rest_axes[ours] @ quaternion.to_matrix(our_rest).T
                change = our_axes.T @ their_axes  # from their parent's axes to our parent's
                before = quaternion.from_matrix(change * np.sign(np.linalg.det(change)))
                arrived = quaternion.multiply(before, their_rest)
                if self._match_rest:
                    after = quaternion.multiply(arrived * (-1, -1, -1, 1), our_rest)
                elif abs(arrived @ our_rest) <= abs(their_rest @ our_rest):
                    before = _UNTURNED  # the body as a whole faces another way, and may
            rotations = quaternion.multiply(quaternion.multiply(before, np.eye(4)), after)
            self._frames[node] = rotations, quaternion.to_matrix(before).T
        return self._frames[node]

    def _size_ratio(self, keyed: list[int]) -> float:
        """Return how much longer a stride is: by the height of the hips, or else by the bones."""
        their_places = self._theirs.rest_matrices[:, :3, 3]
        our_places = self._ours.rest_matrices[:, :3, 3]
        pairs = np.array(list(self._matches.items()))
        theirs, ours = their_places[pairs[:, 0]], our_places[pairs[:, 1]]
        spans = np.array([np.ptp(theirs, axis=0).max(), np.ptp(ours, axis=0).max()])
        lowest = theirs[:, 1].min(), ours[:, 1].min()
        for node in keyed:
            for ground in (lowest, (0, 0)):  # the feet, or the origin if the rig has none
                places = their_places[node, 1], our_places[self._matches[node], 1]
                if ((heights := np.subtract(places, ground)) > 0.1 * spans).all():
                    return float(heights[1] / heights[0])
        return float(spans[1] / spans[0]) if spans.all() else 1.0


def _control_points(channel: Channel) -> Array:
    """Return a channel's keys, with a spline's tangents added to them."""
    if channel.interpolation != "CUBICSPLINE":
        return channel.values
    into, keys, out = (channel.values[i::3] for i in range(3))
    return np.concatenate([keys, keys - into, keys + out])


def _flags(nodes: set[int], count: int) -> Array:
    flags = np.zeros(count, bool)
    flags[list(nodes)] = True
    return flags
