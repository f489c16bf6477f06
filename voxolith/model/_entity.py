"""The unit that is placed in a world, whether a file or a generator made it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._flipbook import Flipbook
from ._model import EntityModel
from ._rig import Clip, Rig


@dataclass(frozen=True, eq=False, init=False)
class Entity:
    """A model with its identity and provenance. It is an asset, not an ECS entity.

    `kind` is a dotted category such as "tree.conifer". A `rig` needs a model with `bones`, and
    `clips` need a rig that has their bones, or else must be `Flipbook`s; otherwise ValueError is
    raised. Entities compare and hash by identity, and `dataclasses.replace` makes a changed copy.
    """

    id: str
    kind: str
    model: EntityModel
    meta: dict[str, Any]
    rig: Rig | None
    clips: tuple[Clip, ...]

    def __init__(
        self,
        id: str,
        kind: str,
        model: EntityModel,
        meta: Mapping[str, Any] | None = None,
        rig: Rig | None = None,
        clips: Iterable[Clip] | None = (),
    ) -> None:
        if not isinstance(id, str) or not isinstance(kind, str):
            raise TypeError(f"An entity's id and kind are strings, not {id!r} and {kind!r}")
        if not isinstance(model, EntityModel):
            raise TypeError(f"An entity's model is an EntityModel, not {type(model).__name__}")
        vars(self).update(
            id=id, kind=kind, model=model, meta=dict(meta or {}), rig=rig, clips=tuple(clips or ())
        )
        if rig is not None:
            _check_rig(model, rig, self.clips)
        elif not all(isinstance(clip, Flipbook) for clip in self.clips):
            raise ValueError(f"{id!r} has clips and no rig")
        names = [clip.name for clip in self.clips]
        if len(set(names)) < len(names):
            raise ValueError(f"Two clips are called {max(names, key=names.count)!r}")

    def clip(self, name: str) -> Clip:
        """Return the clip with this name. Raises ValueError, listing those that there are."""
        for clip in self.clips:
            if clip.name == name:
                return clip
        names = ", ".join(clip.name for clip in self.clips) or "none"
        raise ValueError(f"{self.id!r} has no clip {name!r}; it has {names}")


def _check_rig(model: EntityModel, rig: Rig, clips: tuple[Clip, ...]) -> None:
    if not isinstance(rig, Rig):
        raise TypeError(f"An entity's rig is a Rig or None, not {type(rig).__name__}")
    if model.bones is None:
        raise ValueError("A rigged entity needs a model with bones")
    if (highest := int(model.bones.max(initial=0))) >= len(rig.bones):
        raise ValueError(f"A voxel follows bone {highest}, and the rig has {len(rig.bones)} bones")
    for clip in clips:
        if not isinstance(clip, Clip):
            raise TypeError(f"An entity's clips are Clip objects, not {clip!r}")
        if isinstance(clip, Flipbook):
            raise ValueError(f"The flipbook {clip.name!r} cannot be a clip of a rigged entity")
        for track in clip.tracks:
            rig.index(track.bone)
