"""How poses, sets of copies and the lighting go into a snapshot. See docs/snapshots.md."""

import dataclasses
from typing import Any

from ..ecs import register_codec
from ._instances import MeshInstances
from ._lighting import Fog, Lighting
from ._pose import MeshMorph, MeshSkin

_COPY_ARRAYS = ("position", "rotation", "scale", "tint")


def _save_copies(copies: MeshInstances) -> dict[str, Any]:
    return {name: getattr(copies, name) for name in _COPY_ARRAYS}


def _load_copies(saved: dict[str, Any]) -> MeshInstances:
    copies = MeshInstances(len(saved["position"]))
    for name in _COPY_ARRAYS:
        setattr(copies, name, saved[name])
    return copies


def _save_lighting(lighting: Lighting) -> dict[str, Any]:
    fields = {field.name: getattr(lighting, field.name) for field in dataclasses.fields(lighting)}
    return fields | {"time_of_day": lighting.time_of_day}


def _load_lighting(saved: dict[str, Any]) -> Lighting:
    lighting = Lighting()
    if saved.get("time_of_day") is not None:
        lighting.time_of_day = saved["time_of_day"]  # first: colours may have been set since
    for name in (field.name for field in dataclasses.fields(lighting) if field.name in saved):
        setattr(lighting, name, saved[name])
    return lighting


register_codec(MeshSkin, serialize=lambda skin: skin.matrices, deserialize=MeshSkin)
register_codec(MeshMorph, serialize=lambda morph: morph.weights, deserialize=MeshMorph)
register_codec(MeshInstances, serialize=_save_copies, deserialize=_load_copies)
register_codec(Fog, name="tecs.Fog")
register_codec(
    Lighting,
    serialize=_save_lighting,
    deserialize=_load_lighting,
    name="tecs.Lighting",
    resource=True,
)
