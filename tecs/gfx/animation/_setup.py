"""All that the controls have done to an instance, as plain values that go by name.

This is what a snapshot stores, what a copy starts from, and what carries over to another rig. The
base's clip and clock are not in it: `Playback` has those. docs/animation.md lists the keys.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._material import MeshMaterial
from . import _layout as at
from . import _looks, _players
from ._controls import check_blend
from ._mixer import Looks
from ._model import Model
from ._rig import Array

if TYPE_CHECKING:
    from ._instance import Instance

Setup = dict[str, Any]
_LAYER_FIELDS = {"level": (at.LEVEL, 1), "goal": (at.GOAL, 1), "ease": (at.EASE, math.inf)}


def describe(instance: "Instance") -> Setup | None:
    """Return None for an instance that has only been given a clip."""
    model, batch, slot = instance.model, instance._batch, instance._index
    setup: Setup = {}
    if value := batch.state.item(slot, at.VALUE):
        setup["value"] = value
    at_start = batch.state.item(slot, at.HEARD) == 0  # a marker at 0 must not be passed again
    if at_start or batch.state.item(slot, at.FADE):
        setup["base"] = _describe_player(model, batch.state[slot], batch.held[slot])
    if batch.mixer is not None:
        setup["layers"] = list(_describe_layers(model, slot))
        setup["turns"] = list(_describe_turns(model, slot))
    if batch.markers is not None:
        setup["markers"] = [
            [clip_label(model, clip), time, batch.markers.names.values[name]]
            for name, clip, time in batch.markers.marks[slot].tolist()
            if name
        ]
    if batch.looks is not None:
        labels, chosen = model._anchor_labels, batch.looks.chosen[slot]
        setup["hidden"] = [labels[i] for i in np.flatnonzero(chosen == Looks.HIDDEN)]
        setup["shown"] = [labels[i] for i in np.flatnonzero(chosen == Looks.SHOWN)]
        worn = zip(labels, model.parts, batch.looks.materials[slot], strict=False)
        setup["materials"] = [[k, m] for k, part, m in worn if m not in (None, part.material)]
    return {key: value for key, value in setup.items() if value} or None


def restore(instance: "Instance", setup: Setup) -> None:
    """Apply a description to an instance that has its base clip. Every number is checked."""
    model, batch, chosen = instance.model, instance._batch, instance._selection
    if "value" in setup:
        instance.set_blend(setup["value"])
    if "base" in setup:
        _restore_player(
            model, batch.state[instance._index], batch.held[instance._index], setup["base"]
        )
    for layer in setup.get("layers", ()):
        _restore_layer(instance, layer)
    for turn in setup.get("turns", ()):
        (instance.look_at if "target" in turn else instance.turn_joint)(**turn)
    for clip, time, name in setup.get("markers", ()):
        instance.mark(labeled_clip(model, clip), time, name)
    for key, choice in (("hidden", Looks.HIDDEN), ("shown", Looks.SHOWN)):
        if key in setup:
            _looks.set_chosen(chosen, [_anchor(model, label) for label in setup[key]], choice)
    for label, material in setup.get("materials", ()):
        if not isinstance(material, MeshMaterial) or _anchor(model, label) >= len(model.parts):
            raise ValueError(f"The material of {label!r:.60} is damaged")
        _looks.set_materials(chosen, [_anchor(model, label)], material)
    chosen.touch()


def clip_label(model: Model, clip: int) -> list[Any]:
    return [clip, model.animations[clip].name]


def labeled_clip(model: Model, label: list[Any]) -> int:
    """Go by the index, unless the file has changed and the name is now elsewhere."""
    index, name = label
    return model._clip_number(index if index in model._clip_numbers.get(name, ()) else name)


def _anchor(model: Model, label: Any) -> int:
    number = model._anchor_numbers.get(tuple(label))
    if number is None:
        raise ValueError(f"{model.path} no longer has the mesh or light {label[0] or label[1]!r}")
    return number


def _number(value: Any, high: float = math.inf, low: float = 0) -> float:
    if not (low <= value <= high and math.isfinite(value)):
        raise ValueError(f"The saved playback holds {value!r:.40}, which is out of range")
    return float(value)


def _describe_track(model: Model, track: Array, held: Array) -> Setup:
    code = int(track[at.CLIP])
    found: Setup = dict(zip(("time", "speed", "loop", "value"), track[1:].tolist(), strict=False))
    if code >= 0:
        found["clip"] = clip_label(model, code)
    elif code == at.HELD_POSE:
        found["pose"] = held.tolist()
    elif code != at.NO_CLIP:
        points = model._batch.use_mixer().points_of(code)
        found["blend"] = [[clip_label(model, clip), value] for clip, value in points]
    return found


def _restore_track(model: Model, track: Array, held: Array, saved: Setup) -> None:
    code, length = at.NO_CLIP, 0.0
    if "clip" in saved:
        code = labeled_clip(model, saved["clip"])
        length = model.animations[code].duration
    elif "blend" in saved:
        blend = {labeled_clip(model, clip): value for clip, value in saved["blend"]}
        check_blend(blend)
        code, length = _players.code_of(model._batch, _players.resolved(model, blend)), 1.0
    elif len(saved.get("pose", ())) == len(held):  # or else the skeleton has changed
        held[:] = [_number(number, low=-math.inf) for number in saved.get("pose", ())]
        code = at.HELD_POSE
    time, loop = min(_number(saved["time"]), length), _number(saved["loop"], 1, at.REFUSED)
    value = _number(saved["value"], low=-math.inf)
    track[: at.TRACK] = code, time, _number(saved["speed"]), loop, value


def _describe_player(model: Model, player: Array, held: Array) -> Setup:
    found: Setup = {"ended": bool(player[at.PLAYING] == at.ENDED)}
    found["begun"] = bool(player[at.HEARD] != at.NOT_BEGUN)
    if player[at.FADE]:
        found["fade"], found["faded"] = player[[at.FADE, at.FADED]].tolist()
        found["old"] = _describe_track(model, player[at.OLD :], held)
    return found


def _restore_player(model: Model, player: Array, held: Array, saved: Setup) -> None:
    if saved["ended"] and player[at.PLAYING] == at.PAUSED:
        player[at.PLAYING] = at.ENDED
    player[at.HEARD] = player[at.TIME] if saved["begun"] else at.NOT_BEGUN
    if "old" in saved:
        _restore_track(model, player[at.OLD :], held, saved["old"])
        fade = _number(saved["fade"])
        player[at.FADE], player[at.FADED] = fade, _number(saved["faded"], fade)


def _describe_layers(model: Model, slot: int) -> Iterator[Setup]:
    mixer = model._batch.use_mixer()
    for layer, held in zip(mixer.layers[slot], mixer.held[slot], strict=True):
        if layer[at.NAME]:
            mask = mixer.masks.values[int(layer[at.MASK])]
            yield {
                "name": mixer.names.values[int(layer[at.NAME])],
                "joints": None if mask is None else dict(mask),
                "weight": float(layer[at.WEIGHT]),
                "hold": bool(layer[at.HOLD]),
                "playing": bool(layer[at.PLAYING] == at.RUNNING),
                "track": _describe_track(model, layer, held),
                **{name: float(layer[column]) for name, (column, _) in _LAYER_FIELDS.items()},
                **_describe_player(model, layer, held),
            }


def _restore_layer(instance: "Instance", saved: Setup) -> None:
    instance.add_layer(saved["name"], saved["joints"], weight=saved["weight"], hold=saved["hold"])
    table, (row,) = instance._selection.players(saved["name"])
    layer, held = table[row], instance._batch.use_mixer().held_rows[row]
    _restore_track(instance.model, layer, held, saved["track"])
    if layer[at.CLIP] == at.HELD_POSE:
        layer[at.CLIP] = at.NO_CLIP  # only a track that fades out holds a pose
    layer[at.PLAYING] = at.RUNNING if saved["playing"] else at.PAUSED
    for name, (column, high) in _LAYER_FIELDS.items():
        layer[column] = _number(saved[name], high)
    layer[at.GOAL] = bool(layer[at.GOAL])
    _restore_player(instance.model, layer, held, saved)


def _describe_turns(model: Model, slot: int) -> Iterator[Setup]:
    """Yield the arguments of each `turn_joint` and `look_at`."""
    mixer = model._batch.use_mixer()
    for node in mixer.turned_nodes(slot):
        turn = mixer.turns[slot, mixer.turn_columns[node]].tolist()
        if turn[at.KIND] == at.TURNED:
            yield {"joint": model.node_names[node], "rotation": turn[at.AIM : at.AIM + 4]}
        else:
            yield {
                "joint": model.node_names[node],
                "target": turn[at.AIM : at.AIM + 3],
                "forward": turn[at.FORWARD :],
                "limit": turn[at.LIMIT],
                "weight": turn[at.SHARE],
            }
