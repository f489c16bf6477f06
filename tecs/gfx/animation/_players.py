"""Starts, stops and adjusts the clips of a selection, on its base or on a layer."""

import operator
from collections.abc import Mapping

import numpy as np

from . import _layout as at
from ._mixer import Mask, Points
from ._model import Model
from ._pose_batch import PoseBatch
from ._rig import Array
from ._selection import Commit, Selection

Blend = Mapping[str, float] | Mapping[int, float] | Mapping[str | int, float]


def resolved(model: Model, clip: str | int | Blend) -> int | Points:
    """Return a clip's number, or a blend's clips in the order of their values."""
    if not isinstance(clip, Mapping):
        return model._clip_number(clip)
    points = [(model._clip_number(name), float(value)) for name, value in clip.items()]
    if len(dict(points)) < len(points):
        raise ValueError(f"The blend {clip!r:.80} has one clip twice")
    return tuple(sorted(points, key=operator.itemgetter(1)))


def code_of(batch: PoseBatch, clip: int | Points) -> int:
    """Return what stands for a clip or a blend in the CLIP column."""
    return clip if isinstance(clip, int) else batch.use_mixer().blend_code(clip)


def loop_code(model: Model, clip: int | Points, loop: bool) -> int:
    return at.REFUSED if loop and clip in model.played_once else int(loop)


def leading(batch: PoseBatch, players: Array) -> tuple[Array, Array]:
    """Return each player's clip, or its blend's strongest, and the seconds to a unit of TIME."""
    clips, seconds = players[:, at.CLIP].astype(np.int64), np.ones(len(players))
    if batch.mixer is not None and (blended := clips <= at.FIRST_BLEND).any():
        for code in np.unique(clips[blended]).tolist():
            numbers, values = np.array(batch.mixer.points_of(code)).T
            rows = players[:, at.CLIP] == code
            middles = (values[1:] + values[:-1]) / 2
            clips[rows] = numbers[middles.searchsorted(players[rows, at.VALUE], "right")]
        seconds[blended] = batch.rig.durations[clips[blended]]
    return clips, seconds


def play(
    chosen: Selection,
    clip: str | int | Blend,
    speed: Array,
    loop: bool,
    playing: bool,
    fade: float,
    layer: str | None,
) -> Commit:
    found = resolved(chosen.model, clip)
    chosen.players(layer)

    def commit() -> None:
        code = code_of(chosen.batch, found)
        table, rows = chosen.players(layer)
        fading = np.full(len(rows), fade > 0)
        if layer is not None:
            fading &= table[rows, at.LEVEL] > 0  # one that shows nothing has no pose to fade from
        table[rows[~fading], at.FADE] = 0
        if fading.any():
            _fade_out(chosen.batch, chosen.slots[fading], table, rows[fading], fade)
        players = table[rows]
        players[:, at.CLIP], players[:, at.TIME], players[:, at.SPEED] = code, 0, speed
        players[:, at.LOOP] = loop_code(chosen.model, found, loop)
        players[:, at.PLAYING] = at.RUNNING if playing else at.PAUSED
        players[:, at.HEARD] = at.NOT_BEGUN
        table[rows] = players
        if layer is not None:
            _head_for(table, rows, 1, fade)
        chosen.touch()

    return commit


def _fade_out(batch: PoseBatch, slots: Array, table: Array, rows: Array, fade: float) -> None:
    """Make what is playing the old track. A fade that is cut short leaves the pose it reached."""
    interrupted = table[rows, at.FADE] > 0
    if interrupted.any():
        table[rows[interrupted], at.KEEP] = 1
        batch.pose_again(slots[interrupted])
    players = table[rows]
    players[:, at.OLD : at.OLD + at.TRACK] = players[:, : at.TRACK]
    players[interrupted, at.OLD + at.CLIP] = at.HELD_POSE
    still = (players[:, at.PLAYING] != at.RUNNING) | (players[:, at.SPEED] < 0)
    players[still, at.OLD + at.SPEED] = 0
    players[:, at.FADE], players[:, at.FADED] = fade, 0
    table[rows] = players


def _head_for(layers: Array, rows: Array, goal: int, fade: float) -> None:
    layers[rows, at.GOAL], layers[rows, at.EASE] = goal, fade
    if not fade:
        layers[rows, at.LEVEL] = goal


def stop(chosen: Selection, layer: str, fade: float) -> Commit:
    chosen.players(layer)

    def commit() -> None:
        _head_for(*chosen.players(layer), 0, fade)
        chosen.touch()

    return commit


def set_column(chosen: Selection, column: int, values: Array, layer: str | None) -> Commit:
    table, rows = chosen.players(layer)

    def commit() -> None:
        if (changed := table[rows, column] != values).any():
            table[rows, column] = values
            Selection(chosen.model, chosen.slots[changed], chosen.places[changed]).touch()

    return commit


def set_time(chosen: Selection, times: Array, layer: str | None) -> Commit:
    table, rows = chosen.players(layer)

    def commit() -> None:
        clips = table[rows, at.CLIP].astype(np.int64)
        lengths = np.where(clips <= at.FIRST_BLEND, 1.0, 0.0)
        lengths[clips >= 0] = chosen.batch.rig.durations[clips[clips >= 0]]
        wraps = (table[rows, at.LOOP] > 0) & (lengths > 0)
        now = np.where(wraps, times % np.where(wraps, lengths, 1), np.minimum(times, lengths))
        table[rows, at.TIME], table[rows, at.FADE] = now, 0
        table[rows, at.HEARD] = np.where(now > 0, now, at.NOT_BEGUN)
        chosen.touch()

    return commit


def are_playing(chosen: Selection, clip: str | int | Blend | None, layer: str | None) -> Array:
    table, rows = chosen.players(layer)
    players = table[rows]
    playing = (players[:, at.PLAYING] == at.RUNNING) & (players[:, at.CLIP] != at.NO_CLIP)
    if layer is not None:
        playing &= players[:, at.GOAL] > 0
    if clip is not None:
        found = resolved(chosen.model, clip)
        if isinstance(found, int) or chosen.batch.mixer is not None:
            return playing & (players[:, at.CLIP] == code_of(chosen.batch, found))
        playing[:] = False  # no blend has ever been played
    return playing


def add_layer(chosen: Selection, name: str, mask: Mask, weights: Array, hold: bool) -> Commit:
    row = _mask_row(chosen.model, mask)

    def commit() -> None:
        mixer, slots = chosen.batch.use_mixer(), chosen.slots
        places = chosen.layer_places(name)
        new = places < 0
        places[new] = np.count_nonzero(mixer.layers[slots[new], :, at.NAME], axis=1)
        mixer.have_layers(places.max() + 1)
        layers = mixer.layers[slots, places]
        layers[new, at.CLIP], layers[new, at.OLD + at.CLIP] = at.NO_CLIP, at.NO_CLIP
        layers[:, at.NAME], layers[:, at.MASK] = mixer.names.of(name), mixer.mask_number(mask, row)
        layers[:, at.WEIGHT], layers[:, at.HOLD] = weights, hold
        mixer.layers[slots, places] = layers
        chosen.touch()

    return commit


def _mask_row(model: Model, mask: Mask) -> Array:
    """Return a weight for each number of a pose. A joint takes the nearest named one's above."""
    rig = model._rig
    if not len(rig.skeleton):
        raise ValueError(f"{model.path} has no joints for a layer to move")
    if mask is None:
        return np.ones(len(rig.rest))
    named = {model._node_number(joint): weight for joint, weight in mask}
    weights = np.zeros(len(rig.skeleton) + 1)  # the last is above the roots
    for node, parent in enumerate(rig.skeleton.parents.tolist()):
        weights[node] = named.get(node, weights[parent])
    return weights[rig.owners]
