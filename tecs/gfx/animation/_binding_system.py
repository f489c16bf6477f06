"""Carries out `SkinBinding`s: gives each item a `BoundSkin` for as long as its binding holds."""

import dataclasses
import weakref
from collections import defaultdict
from typing import Any

import numpy as np

from ...ecs import Disabled, World
from ...support import log
from .._components import BoundSkin
from .._mesh import Mesh
from .._pose import POOL, MeshSkin
from ._binding import DropCode, SkinBinding, SkinBindingDropped
from ._instance import Instance
from ._model import Model, Part, one_joint_streams
from ._node_system import NodeSystem
from ._pose_batch import PoseBatch, kernels, new_skin
from ._rig import Array, Skin, pack_skins

Names = tuple[str, ...]
_HIDDEN = BoundSkin()
# Items with one mesh and one binding share the result, and so are drawn together.
_meshes: weakref.WeakValueDictionary[tuple[Any, ...], Mesh] = weakref.WeakValueDictionary()


class _Unfit(Exception):
    def __init__(self, code: DropCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


@dataclasses.dataclass
class _Item:
    binding: SkinBinding
    names: Names | None  # the joints that the binding's indices stand for
    vertices: int | None = None
    mesh: Mesh | None = None
    instance: Instance | None = None
    skin: Skin | None = None  # the model's, with the root added
    palette: MeshSkin | None = None


class _Group:
    """The palettes that follow one skin in several instances."""

    def __init__(self, batch: PoseBatch, skin: Skin, offsets: dict[int, int]) -> None:
        self.batch, self.seen = batch, -1
        _, self.joints, self.binds = pack_skins([skin], len(batch.rig.skeleton))
        self.firsts = np.array(list(offsets), np.int64) * batch.world.shape[1]
        self.offsets = np.array(list(offsets.values()), np.int64)


class Bindings:
    def __init__(self, world: World, nodes: NodeSystem) -> None:
        self._world, self._nodes = world, nodes
        self._query = world.new_query(SkinBinding, include_disabled=True)
        self._items: dict[int, _Item] = {}
        self._groups: list[_Group] = []
        self._seen = (-1, -1)
        self._skins: weakref.WeakKeyDictionary[Skin, Skin] = weakref.WeakKeyDictionary()
        self._palettes: weakref.WeakValueDictionary[tuple[Instance, Skin], MeshSkin]
        self._palettes = weakref.WeakValueDictionary()

    def forget(self) -> None:
        self._items.clear()
        self._seen = (-1, -1)

    def review(self) -> bool:
        """Bind, hide, drop or release whatever has changed. Returns whether anything had."""
        if self._seen == (counts := self._counts()):
            return False
        self._seen = counts
        world, old, self._items = self._world, self._items, {}
        dropped = []
        with world.defer():
            for entity in self._query.entities().tolist():
                binding, item = world.get(entity, SkinBinding), old.pop(entity, None)
                assert binding is not None
                if item is None or item.binding is not binding:
                    item = _Item(binding, binding._names)
                try:
                    self._review(entity, item)
                    self._items[entity] = item
                except _Unfit as fault:
                    world.remove(entity, SkinBinding)
                    world.remove(entity, BoundSkin)
                    dropped.append((entity, fault.code, str(fault), binding))
            for entity in old:
                world.remove(entity, BoundSkin)
            self._regroup()
        for entity, code, reason, binding in dropped:
            log.warning("Dropped the SkinBinding of entity %d (%s): %s", entity, code, reason)
            world.emit(SkinBindingDropped(entity, code, binding.node, binding.skeleton_of))
        return True

    def follow(self) -> None:
        """Bring the items' palettes to the pose of their models."""
        for group in self._groups:
            if group.seen != group.batch.posings:
                group.seen = group.batch.posings
                kernels.write_palettes(
                    group.batch.flat_world, group.firsts, group.offsets, group.joints, group.binds,
                    POOL.floats, POOL.doubles,
                )  # fmt: skip
                POOL.revision += 1

    def _counts(self) -> tuple[int, int]:
        writes = 0
        for archetype in self._query.archetypes:
            writes += archetype.write_count(SkinBinding)
            writes += archetype.write_count(Mesh) if archetype.has(Mesh) else 0
        return writes, self._nodes.revision

    def _review(self, entity: int, item: _Item) -> None:
        world, binding, mesh = self._world, item.binding, self._world.get(entity, Mesh)
        found = self._nodes.find(binding.node)
        instance = None if found is None or world.has(found[0], Disabled) else found[1]
        if mesh is item.mesh and instance is item.instance and item.vertices is not None:
            return
        if mesh is not None:
            count = len(mesh.positions)
            item.vertices = item.vertices or (
                count if binding.joints is None else len(binding.joints)
            )
            if item.vertices != count:
                reason = f"it is for {item.vertices} vertices, and the mesh has {count}"
                raise _Unfit("invalid-input", reason)
        item.mesh, item.instance, item.skin, item.palette = mesh, instance, None, None
        names, bound = None, _HIDDEN
        if mesh is not None and instance is not None:
            part = _skinned_part(instance.model, binding.skeleton_of)
            names = instance.model.joint_names(binding.skeleton_of)
            item.names = item.names or names
            key = mesh, binding.rigid_joint or binding, item.names, names
            if (skinned := _meshes.get(key)) is None:
                streams = _streams(binding, len(mesh.positions), item.names, names)
                skinned = _meshes[key] = dataclasses.replace(mesh, **streams)
            item.skin, item.palette = self._palette(instance, part)
            bound = BoundSkin(skinned, item.palette)
        if item.names not in (None, names) and binding._names is None and not binding.rigid_joint:
            item.binding = binding._numbered_by(item.names or ())  # so that a snapshot knows them
            world.set(entity, item.binding)
        if world.get(entity, BoundSkin) is not bound:
            world.set(entity, bound)

    def _palette(self, instance: Instance, part: Part) -> tuple[Skin, MeshSkin]:
        assert part.skin is not None
        if (skin := self._skins.get(part.skin)) is None:
            binds = np.concatenate([part.skin.inverse_binds, [_bind_matrix(instance.model, part)]])
            skin = self._skins[part.skin] = Skin(np.append(part.skin.joints, -1), binds)
        if (palette := self._palettes.get((instance, skin))) is None:
            palette = self._palettes[instance, skin] = new_skin(len(skin.joints))
        return skin, palette

    def _regroup(self) -> None:
        offsets: defaultdict[tuple[PoseBatch, Skin], dict[int, int]] = defaultdict(dict)
        for item in self._items.values():
            if item.instance and item.skin and item.palette is not None:
                offsets[item.instance._batch, item.skin][item.instance._index] = (
                    item.palette.pool_offset
                )
        self._groups = [_Group(*key, found) for key, found in offsets.items()]


def _skinned_part(model: Model, name: str) -> Part:
    named = model._named(name)
    if not named or named[0].skin is None:
        raise _Unfit("target-unmatched", f"{model.path} has no skinned mesh {name!r}")
    return named[0]


def _streams(binding: SkinBinding, count: int, old: Names, new: Names) -> dict[str, Any]:
    """Return joints and weights for the skeleton `new`, whose root follows its last joint."""
    numbers = {name: i for i, name in reversed(list(enumerate(new))) if name}
    if binding.joints is None or binding.weights is None:
        if binding.rigid_joint not in numbers:
            raise _Unfit("target-unmatched", f"the skeleton has no joint {binding.rigid_joint!r}")
        return one_joint_streams(count, numbers[binding.rigid_joint])
    if (highest := binding.joints.max()) >= len(old):
        raise _Unfit("invalid-input", f"joint {highest} lies past the skeleton's {len(old)} joints")
    table = np.arange(len(old)) if old == new else np.array([numbers.get(n, -1) for n in old])
    weights = binding.weights.astype(np.float64)
    joints = np.where(weights > 0, table[binding.joints], 0)
    if (joints < 0).any():
        name = old[binding.joints[joints < 0][0]]
        raise _Unfit("target-unmatched", f"the new skeleton has no joint {name!r}")
    loose = ~weights.any(axis=1)
    joints[loose, 0], weights[loose, 0] = len(new), 1
    weights /= weights.sum(axis=1, keepdims=True)
    streams: dict[str, Array] = {
        "joints": joints.astype(np.uint16),
        "weights": weights.astype(np.float32),
    }
    for array in streams.values():
        array.flags.writeable = False
    return streams


def _bind_matrix(model: Model, part: Part) -> Array:
    """Return the 3x4 matrix that takes a skin's bind space to the model's.

    glTF does not store it. A joint that rests as it was bound has it as its palette entry. So it is
    the mesh node's matrix, or else identity, if some joint bears that out; or else the top joint's.
    """
    assert part.skin is not None
    rest, skin = model._rig.skeleton.rest_matrices, part.skin
    palette = rest[skin.joints, :3, :3] @ skin.inverse_binds
    palette[..., 3] += rest[skin.joints, :3, 3]
    for candidate in (rest[part.node, :3], np.eye(4)[:3]):
        if (np.abs(palette - candidate).max(axis=(1, 2)) <= 1e-4 * np.abs(candidate).max()).any():
            return candidate
    return palette[skin.joints.argmin()]
