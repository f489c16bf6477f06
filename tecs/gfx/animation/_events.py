"""Events at a clip's end and at marked times, found from the step that each clock last took."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...support import log
from . import _layout as at
from ._mixer import Markers, grown
from ._players import leading
from ._pose_batch import PoseBatch
from ._rig import Array
from ._selection import Commit, Selection

_MAX_LAPS = 1000  # of one clip in one update; each is an event for every marker


@dataclass(frozen=True, eq=False)
class ClipEnded:
    """These entities have reached the end of a clip that does not loop. None is the base layer."""

    entities: Array
    clip: str
    layer: str | None


@dataclass(frozen=True, eq=False)
class MarkerReached:
    """These entities have passed the time in a clip that `mark` gave this name."""

    entities: Array
    name: str
    clip: str
    layer: str | None


Event = ClipEnded | MarkerReached


def mark(chosen: Selection, clip: str | int, time: float, name: str) -> Commit:
    number = chosen.model._clip_number(clip)
    animation = chosen.model.animations[number]
    if time > animation.duration * (1 + 1e-6):  # files hold their times as float32
        raise ValueError(
            f"{animation.name!r} ends at {animation.duration:g} s, before the marker at {time:g} s"
        )

    def commit() -> None:
        markers = chosen.batch.use_markers()
        entry = markers.names.of(name), number, min(time, animation.duration)
        new = np.array(entry, markers.marks.dtype)
        slots = chosen.slots[~(markers.marks[chosen.slots] == new).any(axis=1)]
        places = np.count_nonzero(markers.marks["name"][slots], axis=1)
        if places.max(initial=-1) == markers.marks.shape[1]:
            markers.marks = grown(markers.marks, 1, markers.marks.shape[1] + 1)
        markers.marks[slots, places] = new

    return commit


def unmark(chosen: Selection, name: str) -> Commit:
    markers = chosen.batch.markers
    number = 0 if markers is None else markers.names.numbers.get(name, 0)
    if markers is None or not number or number not in markers.marks["name"][chosen.slots]:
        raise ValueError(f"No marker of {chosen.model.path} is named {name!r}")

    def commit() -> None:
        marks = markers.marks[chosen.slots]
        marks[marks["name"] == number] = 0
        order = np.argsort(marks["name"] == 0, axis=1, kind="stable")
        markers.marks[chosen.slots] = np.take_along_axis(marks, order, axis=1)

    return commit


def events_of_step(
    batch: PoseBatch, slots: Array, entities: Array, wanted: Callable[[type], bool]
) -> list[Event]:
    """Return what happened in the step that `slots` have just taken, each player's in order."""
    ends = batch.counts[at.ENDS] > 0 and wanted(ClipEnded)
    markers = batch.markers if batch.markers is not None and wanted(MarkerReached) else None
    events: list[Event] = []
    for layer, players, rows in _each_layer(batch, slots) if ends or markers else ():
        clips, seconds = leading(batch, players)
        if markers is not None:
            for who, name, clip in _passed(markers, slots[rows], players, clips, seconds):
                clip_name = batch.rig.clips[clip].name
                events.append(MarkerReached(entities[rows[who]], name, clip_name, layer))
        if ends:
            ended = players[:, at.JUST_ENDED] > 0
            for clip in np.unique(clips[ended]).tolist():
                who = rows[ended & (clips == clip)]
                events.append(ClipEnded(entities[who], batch.rig.clips[clip].name, layer))
    return events


def _each_layer(batch: PoseBatch, slots: Array) -> Iterator[tuple[str | None, Array, Array]]:
    """Yield the base and each layer: its name, its players, and their places in `slots`."""
    yield None, batch.state[slots], np.arange(len(slots))
    if (mixer := batch.mixer) is not None:
        for place in range(mixer.layers.shape[1]):
            names = mixer.layers[slots, place, at.NAME].astype(np.int64)
            numbers = np.flatnonzero(np.bincount(names)[1:]) + 1
            for number in sorted(numbers.tolist(), key=mixer.names.values.__getitem__):
                rows = np.flatnonzero(names == number)
                yield mixer.names.values[number], mixer.layers[slots[rows], place], rows


def _passed(
    markers: Markers, slots: Array, players: Array, clips: Array, seconds: Array
) -> Iterator[tuple[Array, str, int]]:
    """Yield the players that passed a marker together, with its name and its clip.

    A step starts exactly where the last one stopped, and takes in its end but not its start. So
    each pass belongs to one step, however the frames fall.
    """
    marks = markers.marks[slots]
    times = marks["time"] / np.where(seconds > 0, seconds, 1)[:, None]
    first_lap = players[:, at.WAS, None] >= times
    passes = players[:, at.LAPS, None] + (players[:, at.HEARD, None] >= times) - first_lap
    who, which = np.nonzero((passes > 0) & (marks["name"] > 0) & (marks["clip"] == clips[:, None]))
    if not len(who):
        return
    if passes[who, which].max() > _MAX_LAPS:
        log.warning("A clip looped over %d times in one update; later markers are lost", _MAX_LAPS)
    counts = np.minimum(passes[who, which], _MAX_LAPS).astype(np.int64)
    who, which = who.repeat(counts), which.repeat(counts)
    laps = first_lap[who, which] + np.arange(len(who)) - (counts.cumsum() - counts).repeat(counts)
    met = marks[who, which]
    keys = np.array([met["name"], met["clip"], which, met["time"], laps])
    order = np.lexsort(keys)
    breaks = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
    for run in np.split(order, breaks):
        yield who[run], markers.names.values[met["name"][run[0]]], int(met["clip"][run[0]])
