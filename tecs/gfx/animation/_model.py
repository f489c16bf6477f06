"""`Model`: what all copies of a character share."""

import copy
import dataclasses
import difflib
import itertools
import weakref
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .._material import MeshMaterial
from .._mesh import Bounds3D, Mesh
from ._bounds import Reach
from ._pose_batch import PoseBatch
from ._retarget import Donor, borrowed_clips, checked_donors, checked_joints
from ._rig import Animation, Array, Rig, Skeleton, Skin

if TYPE_CHECKING:
    from ._instance import Instance

_ids = itertools.count(1)


class Part(NamedTuple):
    """One primitive as one node shows it."""

    node: int
    mesh: Mesh
    material: MeshMaterial
    skin: Skin | None = None
    morph: int | None = None  # the node whose weights morph it
    names: tuple[str, ...] = ()  # of its node and its mesh
    authored: Array | None = None  # the positions before any vertex was split


@dataclasses.dataclass(frozen=True)
class Light:
    """A light in a file. It shines down the -Z of `node`, an index into `Model.node_names`.

    `intensity` is on the engine's scale: the file's candela or lux divided by pi.
    """

    name: str
    kind: Literal["point", "spot", "directional"]
    color: tuple[float, ...]
    intensity: float
    range: float
    inner_angle: float
    outer_angle: float
    node: int


class Form(NamedTuple):
    """How a part is drawn: its mesh, and the number of its skin in the batch, if it has one."""

    mesh: Mesh
    skin: int | None


class Borrowing(NamedTuple):
    """How `with_clips` made a model."""

    body: "Model"
    donors: tuple[Donor, ...]
    match_rest: bool
    joints: dict[str, str]


_borrowers: weakref.WeakValueDictionary[tuple[Any, ...], "Model"] = weakref.WeakValueDictionary()


class Model:
    """Geometry, materials, a skeleton and clips. Get one from `models.load`.

    `path`, `animations`, `meshes`, `materials` and `lights` are read-only; `id` is the engine's.
    The engine builds one without a file from a skeleton and clips; parts are optional. `skins`
    are posed besides those of the parts, for a plugin that draws the geometry itself.
    """

    played_once: frozenset[int] = frozenset()  # the clips that never loop, whatever is asked

    def __init__(
        self,
        skeleton: Skeleton,
        animations: Sequence[Animation] = (),
        *,
        parts: Sequence[Part] = (),
        morphs: Mapping[int, Array] | None = None,
        lights: Sequence[Light] = (),
        path: str = "",
        skins: Sequence[Skin] = (),
        visibility: Mapping[int, bool] | None = None,
    ) -> None:
        self.id = next(_ids)
        self._path = path
        self.source: str | None = None  # the absolute path, once the loader has kept it
        self.original: Model | None = None  # the model whose materials this one retunes
        self.borrowing: Borrowing | None = None
        self.parts, self._lights = tuple(parts), tuple(lights)
        self._lamps = [light for light in lights if light.kind != "directional"]
        self._rig = Rig(skeleton, animations, morphs or {}, visibility or {})
        self._clip_numbers: dict[str, list[int]] = {}
        for number, clip in enumerate(animations):
            self._clip_numbers.setdefault(clip.name, []).append(number)
        self._bounds: dict[tuple[Any, ...], Bounds3D] = {}
        self._reaches: dict[tuple[int, ...], Reach] = {}
        self._choose_forms(skins)
        self._meshes = tuple(dict.fromkeys(form.mesh for form in self._forms))
        self._materials = tuple(dict.fromkeys(part.material for part in self.parts))

    def _choose_forms(self, further: Sequence[Skin]) -> None:
        """Give a one-joint skin to each rigid part that can shear.

        Those that shear only when the whole model is stretched unevenly get theirs on demand.
        """
        parts = self.parts
        rigid = [i for i, part in enumerate(parts) if part.skin is None]
        tilted, sheared = self._rig.slants if rigid else ((), ())
        numbers = {skin: n for n, skin in enumerate({p.skin: 0 for p in parts if p.skin})}
        self._forms = [Form(p.mesh, None if p.skin is None else numbers[p.skin]) for p in parts]
        skins, unmoved = [*numbers, *further], np.eye(4)[None, :3]
        joint_of: dict[int, int] = {}

        def one_joint(i: int) -> int:
            if parts[i].node not in joint_of:
                joint_of[parts[i].node] = len(skins)
                skins.append(Skin(np.array([parts[i].node]), unmoved))
            return joint_of[parts[i].node]

        for i in rigid:
            if sheared[parts[i].node]:
                self._forms[i] = Form(on_one_joint(parts[i].mesh), one_joint(i))
        self._own_skins = len(skins)
        self._tilted = {
            i: one_joint(i) for i in rigid if tilted[parts[i].node] and not sheared[parts[i].node]
        }
        anchors = [
            p.node if f.skin is None else -1 for p, f in zip(parts, self._forms, strict=True)
        ]
        self._batch = PoseBatch(self._rig, skins, anchors + [lamp.node for lamp in self._lamps])

    def __repr__(self) -> str:
        return f"<Model {self.path!r}: {len(self.parts)} primitives, {self.animation_count} clips>"

    @property
    def path(self) -> str:
        """The path that was first given to `load`."""
        return self._path

    @property
    def animations(self) -> tuple[Animation, ...]:
        """The clips in file order. One without a name is called `animation_<index>`."""
        return self._rig.clips

    @property
    def animation_count(self) -> int:
        return len(self._rig.clips)

    @property
    def node_names(self) -> tuple[str, ...]:
        """The name of each node and joint, parents first; "" for one that has none."""
        return self._rig.skeleton.names

    @property
    def node_parents(self) -> tuple[int, ...]:
        """For each of `node_names`, its parent's place among them; -1 for a root."""
        return tuple(map(int, self._rig.skeleton.parents))

    @property
    def mesh_names(self) -> tuple[str, ...]:
        """The name of each node that shows a mesh, or else that mesh's own. Each comes once."""
        names = (next(filter(None, part.names), "") for part in self.parts)
        return tuple(dict.fromkeys(filter(None, names)))

    @property
    def lights(self) -> tuple[Light, ...]:
        """The file's lights. A `ModelNode` spawns all but the directional ones."""
        return self._lights

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        """Each distinct mesh, in the order of the primitives."""
        return self._meshes

    @property
    def materials(self) -> tuple[MeshMaterial, ...]:
        """Each distinct material, in the order of the primitives."""
        return self._materials

    def new_instance(self) -> "Instance":
        """Return a copy in the file's rest pose. It owns its pose and shares all else."""
        from ._instance import Instance

        return Instance(self)

    def with_clips(
        self,
        *models: "Model | Mapping[str, Model]",
        match_rest: bool = False,
        joints: Mapping[str, str] | None = None,
    ) -> "Model":
        """Return a model that also has the clips of others, which need no mesh. This is unchanged.

        Nodes match by name, ignoring case, separators and prefixes such as "mixamorig:". `joints`
        pairs the others, from the clips' names to this body's. Rotations are taken as they are;
        movement is scaled to this body's size, and its bones keep their lengths. A dictionary
        names the clips of files that hold one each. Use `match_rest` if the skeletons rest in the
        same pose but their joints have different axes.

        Raises ValueError for a model with no clips, or whose clips move no node that this one has.
        """
        donors = checked_donors(models, Model)
        made = Borrowing(self, donors, bool(match_rest), checked_joints(joints, self, donors))
        sources = tuple((donor.model.id, donor.name) for donor in donors)
        key = self.id, sources, made.match_rest, tuple(made.joints.items())
        other = _borrowers.get(key) if donors else self
        if other is None:
            rig = self._rig
            clips = borrowed_clips(self, donors, made.match_rest, made.joints)
            blinking = {
                c.node: True for clip in clips for c in clip.channels if c.path == "visibility"
            }
            other = _borrowers[key] = Model(
                rig.skeleton,
                [*rig.clips, *clips],
                parts=self.parts,
                morphs=rig.morphs,
                lights=self._lights,
                path=self._path,
                visibility={**blinking, **rig.visibility},
            )
            other.source, other.borrowing = self.source, made
        return other

    def animation_index(self, name: str) -> int | None:
        """Return a clip's index, or None. Raises ValueError if several clips have the name."""
        numbers = self._clip_numbers.get(name)
        if numbers is not None and len(numbers) > 1:
            raise ValueError(
                f"{name!r} is ambiguous: clips {numbers} of {self.path} have that name"
            )
        return None if numbers is None else numbers[0]

    def authored_positions(self, name: str) -> Array:
        """Return the read-only (n, 3) positions of a mesh, or of a node's mesh, as in the file.

        For a skinned mesh this is its bind space. Several primitives follow one another.
        Raises ValueError if nothing has the name.
        """
        named = self._named(name)
        if not named:
            raise ValueError(f"{self.path} has no mesh or mesh node named {name!r}")
        positions = np.concatenate(
            [part.mesh.positions if part.authored is None else part.authored for part in named]
        )
        positions.flags.writeable = False
        return positions

    def joint_names(self, name: str) -> tuple[str, ...]:
        """Return the joints of a skinned mesh, in the order in which a `SkinBinding` numbers them.

        Raises ValueError if no skinned mesh, or node of one, has the name.
        """
        named = self._named(name)
        if not named or named[0].skin is None:
            raise ValueError(f"{self.path} has no skinned mesh named {name!r}")
        return tuple(self.node_names[joint] for joint in named[0].skin.joints)

    def _named(self, name: str) -> list[Part]:
        """Return the parts of the first node that has, or whose mesh has, a name. Skinned first."""
        matches = [part for part in self.parts if name and name in part.names]
        first = next((part for part in matches if part.skin), matches[0] if matches else None)
        return [p for p in matches if first and (p.node, p.skin) == (first.node, first.skin)]

    @cached_property
    def _joints(self) -> list[int]:
        skins = dict.fromkeys(part.skin for part in self.parts)
        return [joint for skin in skins if skin for joint in skin.joints.tolist()]

    @cached_property
    def _node_numbers(self) -> dict[str, int]:
        """The first node of each name; a joint wins over a node that is not one."""
        order = [*self._joints, *range(len(self.node_names))]
        return {self.node_names[n]: n for n in reversed(order) if self.node_names[n]}

    def _node_number(self, name: str) -> int:
        if name not in self._node_numbers:
            known = offer_names(name, reversed(self._node_numbers))
            raise ValueError(f"{self.path} has no joint or node named {name!r}. {known}")
        return self._node_numbers[name]

    @cached_property
    def _anchor_nodes(self) -> list[int]:
        """The node of each anchor: the parts, and then the lights that are spawned."""
        return [part.node for part in self.parts] + [lamp.node for lamp in self._lamps]

    @cached_property
    def _anchor_names(self) -> list[tuple[str, ...]]:
        """For each anchor, the names of its node and of its mesh or light."""
        lamps = [(self.node_names[lamp.node], lamp.name) for lamp in self._lamps]
        return [part.names or ("", "") for part in self.parts] + lamps

    @cached_property
    def _anchor_numbers(self) -> dict[tuple[Any, ...], int]:
        """The anchors by their names and a count of repeats, which outlasts changes to the file."""
        seen, numbers = Counter[tuple[str, ...]](), {}
        for anchor, names in enumerate(self._anchor_names):
            numbers[*names, seen[names]] = anchor
            seen[names] += 1
        return numbers

    @cached_property
    def _anchor_labels(self) -> list[tuple[Any, ...]]:
        return list(self._anchor_numbers)

    def _hidden_anchors(self, hidden: Array) -> Array:
        """Given rows of flags for the rig's `visibility`, return the anchors beneath those set."""
        flags = np.zeros((len(hidden), len(self.node_names)), bool)
        flags[:, list(self._rig.visibility)] = hidden
        return self._rig.skeleton.beneath(flags)[:, self._anchor_nodes]

    def _clip_number(self, clip: str | int) -> int:
        if isinstance(clip, str):
            number = self.animation_index(clip)
            if number is None:
                known = offer_names(clip, self._clip_numbers)
                raise ValueError(f"{self.path} has no clip {clip!r}. {known}")
            return number
        if isinstance(clip, bool) or not isinstance(clip, int | np.integer):
            raise TypeError(f"A clip is a name or an index, not {clip!r}")
        if not 0 <= clip < len(self._rig.clips):
            raise ValueError(f"{self.path} has {self.animation_count} clips, so no clip {clip}")
        return int(clip)

    def _form(self, index: int, stretched: bool) -> Form:
        if stretched and index in self._tilted:
            return Form(on_one_joint(self.parts[index].mesh), self._tilted[index])
        return self._forms[index]

    def _bounds_of(self, index: int, turned: tuple[int, ...] = ()) -> Bounds3D:
        """Return the shared sphere around a part's every pose, in the space of its transform."""
        (mesh, skin), morph = self._forms[index], self.parts[index].morph
        if (key := (mesh, skin, morph, turned)) not in self._bounds:
            with np.errstate(all="ignore"):
                if turned not in self._reaches:
                    self._reaches[turned] = Reach(self._rig, turned)
                reach = self._reaches[turned]
                self._bounds[key] = (
                    reach.rigid(mesh, morph)
                    if skin is None
                    else reach.skinned(mesh, morph, self._batch.skins[skin])
                )
        return self._bounds[key]

    def with_materials(self, replacements: Mapping[MeshMaterial, MeshMaterial]) -> "Model":
        """Return a model that shares everything else, its batch included."""
        other = copy.copy(self)
        other.id, other.original = next(_ids), self
        other.parts = tuple(p._replace(material=replacements[p.material]) for p in self.parts)
        other._materials = tuple(dict.fromkeys(part.material for part in other.parts))
        return other


def offer_names(asked: str, names: Iterable[str]) -> str:
    """Return the end of an error: the names that a model has, after the nearest to `asked`."""
    known = list(names)
    folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(str(asked).casefold(), folded, 1, 0.7)
    guess = f"Did you mean {folded[near[0]]!r}? " if near and folded[near[0]] != asked else ""
    listed = ", ".join(known[:100]) + (f" and {len(known) - 100} more" if len(known) > 100 else "")
    return f"{guess}It has: {listed or 'none'}"


_jointed: weakref.WeakKeyDictionary[Mesh, Mesh] = weakref.WeakKeyDictionary()


def one_joint_streams(count: int, joint: int) -> dict[str, Any]:
    """Return the `joints` and `weights` that tie `count` vertices to one joint."""
    joints, weights = np.zeros((count, 4), np.uint16), np.zeros((count, 4), np.float32)
    joints[:, 0], weights[:, 0] = joint, 1
    joints.flags.writeable = weights.flags.writeable = False
    return {"joints": joints, "weights": weights}


def on_one_joint(mesh: Mesh) -> Mesh:
    if mesh not in _jointed:
        _jointed[mesh] = dataclasses.replace(mesh, **one_joint_streams(len(mesh.positions), 0))
    return _jointed[mesh]


def rigid_original(mesh: Mesh) -> Mesh | None:
    """Return the mesh that `on_one_joint` made this one from, if it did."""
    return next((rigid for rigid, jointed in _jointed.items() if jointed is mesh), None)
