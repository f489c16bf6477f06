"""Where a clip puts each bone at a time, worked out on the CPU."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs.support import quaternion

from ._entity import Entity
from ._rig import Clip, Rig, Track

Floats = NDArray[np.float64]
AT_REST = np.array([0.0, 0.0, 0.0, 1.0])


def bone_matrices(entity: Entity, clip: Clip | str, time: ArrayLike) -> Floats:
    """Return (bones, 4, 4) matrices that take points of the model's box from rest to the pose.

    They act on column vectors. `time` is in seconds; an array of times adds its axes in front.
    Raises ValueError for an entity with no rig, or an unknown clip or bone.
    """
    rig, clip = rig_and_clip(entity, clip)
    return compose(rig, *sample(rig, clip, time))


def rig_and_clip(entity: Entity, clip: Clip | str) -> tuple[Rig, Clip]:
    if not isinstance(entity, Entity) or not isinstance(clip, Clip | str):
        raise TypeError(f"Expected an Entity and a clip or its name, not {entity!r} and {clip!r}")
    if entity.rig is None:
        raise ValueError(f"{entity.id!r} has no rig")
    return entity.rig, entity.clip(clip) if isinstance(clip, str) else clip


def sample(rig: Rig, clip: Clip, time: ArrayLike) -> tuple[Floats, Floats]:
    """Return each bone's own rotation (..., bones, 4) and translation (..., bones, 3)."""
    when = np.asarray(time, np.float64)
    if not np.isfinite(when).all():
        raise ValueError(f"A time is a finite number of seconds, not {time!r}")
    if clip.loop and clip.duration:
        when = np.where(when == clip.duration, when, when % clip.duration)
    shape = (*when.shape, len(rig.bones))
    paths = {"rotation": np.tile(AT_REST, (*shape, 1)), "translation": np.zeros((*shape, 3))}
    for track in clip.tracks:
        paths[track.path][..., rig.index(track.bone), :] = _track_at(track, when)
    return paths["rotation"], paths["translation"]


def _track_at(track: Track, when: Floats) -> Floats:
    keys = len(track.times)
    before = np.maximum(track.times.searchsorted(when, "right") - 1, 0)
    if track.interpolation == "step":
        return track.values[before]
    share = (np.interp(when, track.times, np.arange(keys)) - before)[..., None]
    start, end = track.values[before], track.values[np.minimum(before + 1, keys - 1)]
    return slerp(start, end, share) if track.path == "rotation" else start + (end - start) * share


def slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """Glide between unit quaternions by the shorter arc. `share` has a last axis of 1."""
    cosine = (start * end).sum(-1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-9)
    end = np.where(cosine < 0, -end, end)
    return (np.sin((1 - share) * angle) * start + np.sin(share * angle) * end) / np.sin(angle)


def about(pivots: Floats, rotations: Floats, translations: Floats) -> Floats:
    """Return the matrices that turn about the pivots and then move."""
    matrices = np.asarray(quaternion.affine(pivots + translations, rotations, (1, 1, 1)), float)
    matrices[..., :3, 3] -= (matrices[..., :3, :3] @ pivots[..., None])[..., 0]
    return matrices


def compose(rig: Rig, rotations: Floats, translations: Floats) -> Floats:
    matrices = about(rig.pivots, rotations, translations)
    for bone, parent in enumerate(rig.parents.tolist()):
        if parent >= 0:
            matrices[..., bone, :, :] = matrices[..., parent, :, :] @ matrices[..., bone, :, :]
    return matrices
