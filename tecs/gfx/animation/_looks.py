"""Which of an instance's meshes and lights are shown, and in what materials."""

from collections.abc import Sequence

import numpy as np

from ...ecs import Disabled, PerRow, World, identities
from .._material import MeshMaterial
from .._mesh import Bounds3D
from . import _layout as at
from ._mixer import Looks
from ._model import Model, offer_names
from ._rig import Array
from ._selection import Commit, Selection


def choose(chosen: Selection, names: Sequence[str], choice: int) -> Commit:
    anchors = [anchor for name in names for anchor in _anchors_named(chosen.model, name)]
    return lambda: set_chosen(chosen, anchors, choice)


def set_chosen(chosen: Selection, anchors: Sequence[int], choice: int) -> None:
    chosen.batch.use_looks().chosen[chosen.slots[:, None], np.array(anchors, np.intp)] = choice
    chosen.batch.restyles += 1


def set_material(
    chosen: Selection, name: str, material: MeshMaterial | None, replacing: str | None
) -> Commit:
    model = chosen.model
    parts = [i for i, part in enumerate(model.parts) if name and name in part.names]
    if not parts:
        raise ValueError(f"{model.path} has no mesh named {name!r}. {_known(model, name)}")
    if replacing is not None:
        known = ", ".join(dict.fromkeys(repr(model.parts[i].material.name) for i in parts))
        parts = [i for i in parts if model.parts[i].material.name == replacing]
        if not parts:
            raise ValueError(f"{name!r} has no material named {replacing!r}. It has: {known}")
    return lambda: set_materials(chosen, parts, material)


def set_materials(chosen: Selection, parts: Sequence[int], material: MeshMaterial | None) -> None:
    looks = chosen.batch.use_looks()
    for part in parts:
        looks.materials[chosen.slots, part] = material or chosen.model.parts[part].material
    chosen.batch.restyles += 1


def reset(chosen: Selection) -> Commit:
    def commit() -> None:
        if (looks := chosen.batch.looks) is not None:
            set_chosen(chosen, range(looks.chosen.shape[1]), Looks.AS_IN_FILE)
            swapped = np.not_equal(looks.materials[chosen.slots], None).any(axis=0)  # type: ignore[call-overload]
            set_materials(chosen, np.flatnonzero(swapped).tolist(), None)

    return commit


def _known(model: Model, asked: str) -> str:
    return offer_names(asked, model.mesh_names)


def _anchors_named(model: Model, name: str) -> list[int]:
    """Return the parts and lights that have a name, or lie beneath a node that has it."""
    beneath = model._rig.skeleton.beneath([bool(name) and n == name for n in model.node_names])
    labels = model._anchor_names
    found = [i for i, node in enumerate(model._anchor_nodes) if beneath[node] or name in labels[i]]
    if not name or not found:
        raise ValueError(
            f"{model.path} has no mesh or light at or beneath {name!r}. {_known(model, name)}"
        )
    return found


def hidden(model: Model, slots: Array) -> Array:
    """Return, for each of these instances, whether each part and then each light is hidden."""
    batch = model._batch
    if batch.looks is None:
        return np.zeros((len(slots), batch.bound.shape[1]), bool)
    chosen = batch.looks.chosen[slots]
    off = batch.shown[slots, batch.rig.morph_starts[-1] :] == 0
    in_file = model._hidden_anchors(off) if off.any() else False
    return np.where(chosen == Looks.AS_IN_FILE, in_file, chosen == Looks.HIDDEN)


def restyle(world: World, model: Model, slots: Array, *, disabled: bool) -> None:
    """Bring the entities bound to some instances up to date. Those of `disabled` ones stay so.

    Only what has changed is written, so a game may also change the entities by hand.
    """
    batch, looks = model._batch, model._batch.looks
    assert looks is not None
    bound = batch.bound[slots]
    alive = world.are_alive(bound.ravel()).reshape(bound.shape)
    wanted, worn = looks.materials[slots], looks.worn[slots]
    changed = (identities(wanted) != identities(worn)).reshape(bound.shape) & alive
    with world.defer():
        if changed.any():
            looks.worn[slots] = wanted
            world.batch_set(bound[changed], PerRow(MeshMaterial, wanted[changed].tolist()))
        if (outgrown := slots[looks.outgrown[slots]]).size:
            looks.outgrown[outgrown] = False
            _set_bounds(world, model, outgrown)
        if not disabled:
            now, before = hidden(model, slots), looks.disabled[slots]
            looks.disabled[slots] = now
            if len(going := bound[now & ~before & alive]):
                world.batch_set(going, Disabled)
            if len(coming := bound[before & ~now & alive]):
                world.batch_remove(coming, Disabled)


def _set_bounds(world: World, model: Model, slots: Array) -> None:
    """Give skinned parts the spheres that hold them however their instances' joints are turned."""
    batch, mixer = model._batch, model._batch.use_mixer()
    skinned = [index for index, form in enumerate(model._forms) if form.skin is not None]
    patterns = mixer.turns[slots, :, at.KIND] != 0
    _, firsts, groups = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
    for group, first in enumerate(firsts):
        turned = mixer.turned_nodes(slots[first])
        for index in skinned:
            parts = batch.bound[slots[groups.ravel() == group], index]
            sphere = model._bounds_of(index, turned)
            world.batch_set(parts[world.are_alive(parts)], Bounds3D(sphere.center, sphere.radius))


def forget_entities(model: Model, slots: Array | int, anchors: slice | int = slice(None)) -> None:
    """Note that these instances' parts are on entities that have been given nothing yet."""
    batch = model._batch
    if (looks := batch.looks) is not None:
        looks.disabled[slots, anchors], looks.worn[slots, anchors] = False, None
        if batch.mixer is not None:
            looks.outgrown[slots] = batch.mixer.turns[slots, :, at.KIND].any(axis=-1)
        batch.restyles += 1
