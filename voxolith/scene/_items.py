"""From an item's entry to what shows it, checked in full before anything is changed."""

import math
from dataclasses import dataclass, field
from typing import Any

from tecs import AssetError, Disabled, Name, World
from tecs.gfx import ModelNode, PointLight3D, SpotLight3D, models

from ..components import VoxelInstance
from ..model import Entity
from . import _components
from ._assets import Asset
from ._colors import Looks
from ._file import Entry
from ._library import Library, placeholder
from ._placing import transform_of
from ._schema import suggestion
from ._settings import linear
from ._stamps import Stamp

_PLAYBACK = ("clip", "time", "speed", "loop", "playing")


@dataclass(slots=True)
class Shown:
    """An item made ready: a stamp, or the components of an entity."""

    entry: Entry
    asset: Asset | None = None
    stamp: Stamp | None = None
    parts: dict[type, Any] = field(default_factory=dict)
    morphs: list[tuple[int, int, float]] = field(default_factory=list)  # primitive, target, weight
    problems: list[tuple[str, Exception]] = field(default_factory=list)  # each with its key
    withheld: dict[str, Any] = field(default_factory=dict)  # components that wait for play
    entity: int | None = None


def prepare(entry: Entry, library: Library, looks: Looks, *, still: bool) -> Shown:
    """Never raises: what is wrong is left out, or replaced by a placeholder, and listed."""
    shown = Shown(entry)
    if entry.kind == "light":
        parts = [_light(entry)]
    else:
        try:
            shown.asset = library.get(entry["source"], entry["anchor"], entry["kind"])
        except AssetError as error:
            shown.asset = placeholder()
            shown.problems.append(("source", AssetError(f"source: {error}")))
        is_read = not shown.problems
        if entry["edits"] is not None:
            cause = f"the scene's edits file has nothing called {entry['edits']!r}"
            shown.problems.append(("edits", AssetError(f"edits: {cause}")))
        if entry.kind == "stamp" and is_read:
            assert isinstance(shown.asset, Entity)
            if not entry["hidden"]:
                place = entry["origin"], entry["orientation"]
                shown.stamp = Stamp(entry.order, shown.asset, *place, entry.patch)
            return shown
        parts = [_model(shown, library, looks)]
    parts.append(transform_of(entry, shown.asset))
    if entry["name"]:
        parts.append(Name(entry["name"]))
    if entry["hidden"]:
        parts.append(Disabled())
    for name, fields in entry.values.get("components", {}).items():
        try:
            part = _components.build(name, fields)
            if still and _components.is_restless(name):
                shown.withheld[name] = part
            else:
                parts.append(part)
        except ValueError as error:
            shown.problems.append(("components", error))
    shown.parts = {type(part): part for part in parts}
    return shown


def _light(entry: Entry) -> Any:
    common = linear(entry["color"]), entry["intensity"], entry["range"]
    if entry["type"] == "point":
        return PointLight3D(*common, occluded=entry["occluded"])
    outer = math.radians(entry["outer_degrees"])
    inner = min(math.radians(entry["inner_degrees"]), outer)
    return SpotLight3D(*common, inner, outer, occluded=entry["occluded"])


def _model(shown: Shown, library: Library, looks: Looks) -> Any:
    entry, asset = shown.entry, shown.asset
    clip, morphs = entry.get("clip"), entry.values.get("morphs", {})
    if asset is placeholder():
        return VoxelInstance(placeholder())
    clips = [a.name for a in asset.animations] if isinstance(asset, models.Model) else []
    if clip is not None:
        if clip in clips or clip in range(len(clips)):
            clip = clips.index(clip) if isinstance(clip, str) else clip
        else:
            cause = f"{entry['source'].name} has no clip {clip!r}; {suggestion(str(clip), clips)}"
            shown.problems.append(("clip", ValueError(f"clip: {cause}")))
            clip = None
    known = library.morphs(asset) if morphs and isinstance(asset, models.Model) else {}
    for name, weight in morphs.items():
        shown.morphs += [(*place, weight) for place in known.get(name, ())]
        if name not in known:
            cause = f"{entry['source'].name} has no morph {name!r}; {suggestion(name, known)}"
            shown.problems.append(("morphs", ValueError(f"morphs: {cause}")))
    if isinstance(asset, models.Model):
        return ModelNode(asset, clip, **{key: entry[key] for key in _PLAYBACK[1:]})
    assert asset is not None
    return VoxelInstance(library.tinted(library.edited(asset, entry.patch), looks))


def show(world: World, old: Shown | None, new: Shown | None) -> None:
    """Replace one item's entity by another's, keeping its id and its clock where that can be."""
    entity = old.entity if old and old.entity and world.is_alive(old.entity) else None
    if old and entity and new and new.parts.keys() == old.parts.keys():
        parts = dict(new.parts)
        if ModelNode in parts and _plays_on(old, new):
            del parts[ModelNode]
        world.set(entity, *parts.values())
        new.entity = entity
    else:
        if entity:
            world.despawn(entity)
        if new and new.parts:
            new.entity = world.spawn(*new.parts.values())
    if new and new.entity and new.morphs:
        node = world.get(new.entity, ModelNode) or new.parts[ModelNode]
        for primitive, target, weight in new.morphs:
            morph = node.instance.primitives[primitive].morph
            weights = morph.weights.copy()
            weights[target] = weight
            morph.weights = weights


def _plays_on(old: Shown, new: Shown) -> bool:
    return (
        old.asset is new.asset
        and all(old.entry[key] == new.entry[key] for key in _PLAYBACK)
        and old.entry["morphs"].keys() <= new.entry["morphs"].keys()
    )
