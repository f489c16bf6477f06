"""From a located item to what shows it, checked in full before anything is changed."""

import math
from dataclasses import dataclass, field
from typing import Any

from tecs import Disabled, Name, World
from tecs.ecs import info_of
from tecs.gfx import Extent, ModelNode, PointLight3D, SpotLight3D, models

from ..components import VoxelInstance
from ..physics import Collider, Sensor
from ..world import check_box
from . import _components
from ._assets import clip_number
from ._checks import REACH
from ._colors import Looks
from ._entry import Entry
from ._library import Library, placeholder
from ._located import Located, UnreadFile
from ._problems import Mistake, Mistakes, suggestion
from ._schema import Values
from ._settings import linear
from ._stamps import Stamp

_PLAYBACK = ("clip", "time", "speed", "loop", "playing")


@dataclass(slots=True)
class Shown:
    """An item made ready: a stamp, or the components of an entity."""

    place: Located
    problems: list[Mistake]
    stamp: Stamp | None = None
    parts: dict[type, Any] = field(default_factory=dict)
    morphs: list[tuple[int, int, float]] = field(default_factory=list)  # primitive, target, weight
    withheld: dict[str, Any] = field(default_factory=dict)  # components that wait for play
    entity: int | None = None
    preview: Values | None = None  # how its model plays for now, whatever its entry says
    box: Extent | None = None  # in the world, once it has been asked for

    @property
    def entry(self) -> Entry:
        return self.place.entry

    @property
    def playback(self) -> Values:
        return self.preview or playback_of(self.entry)


def playback_of(entry: Entry) -> Values:
    return {key: entry.get(key) for key in _PLAYBACK}


def prepare(
    place: Located, library: Library, looks: Looks, *, still: bool, preview: Values | None = None
) -> Shown:
    """Never raises: what is wrong is left out, and listed."""
    entry, shown = place.entry, Shown(place, list(place.problems), preview=preview)
    if entry.get("edits") is not None and place.asset is not placeholder():
        cause = f"the scene's edits file has nothing called {entry['edits']!r}"
        shown.problems.append(UnreadFile("edits", cause))
    if entry.kind == "stamp" and place.asset is not placeholder():
        shown.stamp = place.stamp()
        if shown.stamp and entry.patch:
            try:
                check_box(shown.stamp.box)
            except ValueError as error:
                shown.problems.append(Mistake("edits", error))
                shown.stamp = shown.stamp._replace(patch=None)
        return shown
    parts: list[Any] = []
    if place.asset is not None:
        parts.append(_model(shown, library, looks))
    elif entry.kind == "light":
        parts.append(_light(entry))
    elif entry.kind == "sensor" and not still:  # its transform's scale is its size
        parts += Collider.box() if entry["shape"] == "box" else Collider.sphere(), Sensor()
    parts.append(place.transform())
    if entry["name"]:
        parts.append(Name(entry["name"]))
    if place.hidden:
        parts.append(Disabled())
    own = _possible(shown, _own_components(shown), parts) if "components" in entry.values else {}
    for name, part in own.items():
        if still and _components.waits_for_play(part):
            shown.withheld[name] = part
        else:
            parts.append(part)
    shown.parts = {type(part): part for part in parts}
    return shown


def _own_components(shown: Shown) -> dict[str, Any]:
    """Return those that an item's table gives it, by their registered names."""
    found = {}
    for name, fields in shown.entry.values.get("components", {}).items():
        try:
            part = _components.build(name, fields)
            if (known := info_of(part).name) in found:
                raise Mistake("components", f"{known} is given twice, in two spellings", name)
            found[known] = part
        except Mistake as mistake:
            shown.problems.append(mistake)
        except Mistakes as several:
            shown.problems += several.found
    return found


def _possible(shown: Shown, own: dict[str, Any], parts: list[Any]) -> dict[str, Any]:
    """Return those of an item's own components that can be spawned with its other parts."""
    given, found = {type(part) for part in (*parts, *own.values())}, {}
    for name, part in own.items():
        if lacking := _components.unmet_requirement(part, given):
            cause = f"{name} needs {lacking}, whose fields must be set: add that first"
            shown.problems.append(Mistake("components", cause, name))
        elif _components.moves_itself(part) and max(map(abs, shown.place.pose().position)) > REACH:
            cause = f"{name} cannot be more than {REACH:,} cells from the origin"
            shown.problems.append(Mistake("components", cause, name))
        else:
            found[name] = part
    return found


def _light(entry: Entry) -> PointLight3D | SpotLight3D:
    common = linear(entry["color"]), entry["intensity"], entry["range"]
    if entry["type"] == "point":
        return PointLight3D(*common, occluded=entry["occluded"])
    outer = math.radians(entry["outer_degrees"])
    inner = min(math.radians(entry["inner_degrees"]), outer)
    return SpotLight3D(*common, inner, outer, occluded=entry["occluded"])


def _model(shown: Shown, library: Library, looks: Looks) -> ModelNode | VoxelInstance:
    entry, asset = shown.entry, shown.place.asset
    playback, morphs = dict(shown.playback), entry.values.get("morphs", {})
    clip = playback.pop("clip")
    if asset is placeholder():
        return VoxelInstance(placeholder())
    clips = [a.name for a in asset.animations] if isinstance(asset, models.Model) else []
    number = None if clip is None else clip_number(clips, clip)
    if clip is not None and number is None:
        cause = f"{entry['source'].name} has no clip {clip!r}; {suggestion(str(clip), clips)}"
        shown.problems.append(Mistake("clip", cause))
    known = library.morphs(asset) if morphs and isinstance(asset, models.Model) else {}
    for name, weight in morphs.items():
        shown.morphs += [(*place, weight) for place in known.get(name, ())]
        if name not in known:
            cause = f"{entry['source'].name} has no morph {name!r}; {suggestion(name, known)}"
            shown.problems.append(Mistake("morphs", cause, name))
    if isinstance(asset, models.Model):
        return ModelNode(asset, number, **playback)
    assert asset is not None
    return VoxelInstance(library.tinted(library.edited(asset, entry.patch), looks))


def show(world: World, old: Shown | None, new: Shown | None) -> None:
    """Replace one item's entity by another's, keeping its id and its clock where that can be."""
    entity = old.entity if old and old.entity and world.is_alive(old.entity) else None
    were_hidden: tuple[str, ...] = ()
    if old and entity and new and new.parts.keys() == old.parts.keys():
        parts = dict(new.parts)
        if ModelNode in parts and _plays_on(old, new):
            del parts[ModelNode]
            were_hidden = old.place.hidden_meshes
        world.set(entity, *parts.values())
        new.entity = entity
    else:
        if entity:
            world.despawn(entity)
        if new and new.parts:
            new.entity = world.spawn(*new.parts.values())
    if new and new.entity and (new.morphs or new.place.hidden_meshes != were_hidden):
        _pose_model(world.get(new.entity, ModelNode) or new.parts[ModelNode], new, were_hidden)


def _pose_model(node: ModelNode, shown: Shown, were_hidden: tuple[str, ...]) -> None:
    if shown.place.hidden_meshes != were_hidden:
        node.instance.reset_meshes()
        node.instance.hide(*shown.place.hidden_meshes)
    for primitive, target, weight in shown.morphs:
        morph = node.instance.primitives[primitive].morph
        weights = morph.weights.copy()
        weights[target] = weight
        morph.weights = weights


def _plays_on(old: Shown, new: Shown) -> bool:
    return (
        old.place.asset is new.place.asset
        and old.playback == new.playback
        and old.preview is new.preview
        and old.entry["morphs"].keys() <= new.entry["morphs"].keys()
    )
