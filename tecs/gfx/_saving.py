"""How poses, copies, shaders and the lighting go into a snapshot. See docs/file-formats.md."""

import dataclasses
from typing import Any

from ..ecs import on_snapshot_accepted, register_codec
from ..support import AssetError, log
from ._authoring import named_material
from ._instances import MeshInstances
from ._lighting import Fog, Lighting
from ._material import MaterialShader
from ._pose import MeshMorph, MeshSkin
from ._sky import Clouds, Moon, Stars

_COPY_ARRAYS = ("position", "rotation", "scale", "tint")


def _save_copies(copies: MeshInstances) -> dict[str, Any]:
    saved = {name: getattr(copies, name) for name in _COPY_ARRAYS}
    if copies.has_values:
        saved["value"] = copies.value
    return saved


def _load_copies(saved: dict[str, Any]) -> MeshInstances:
    copies = MeshInstances(len(saved["position"]))
    for name in _COPY_ARRAYS:
        setattr(copies, name, saved[name])
    if "value" in saved:
        copies.value = saved["value"]
    return copies


def _save_shader(shader: MaterialShader) -> dict[str, Any]:
    """The GLSL is the game's code, so a file names it and never holds it."""
    latest = named_material(shader.name)
    if latest is not None and latest.shader is not shader:
        log.warning(
            "A shader material is saved by its name, and %r now names another, which a load will "
            "put in its place. Give each its own name.",
            shader.name,
        )
        return {"name": shader.name, "uniforms": {}}
    return {"name": shader.name, "uniforms": dict(shader.uniforms.arrays)}


def _load_shader(saved: dict[str, Any]) -> MaterialShader:
    name = saved["name"]
    material = named_material(name)
    if material is None or material.shader is None:
        raise AssetError(
            f"{name!r:.80} is not registered: call models.new_shader_material before loading"
        )
    uniforms, values, misfits = material.uniforms, {}, []
    for key, value in saved["uniforms"].items():
        try:
            values[key] = uniforms.checked(key, value)
        except (KeyError, TypeError, ValueError):
            misfits.append(key)

    def restore() -> None:
        for key, value in values.items():
            uniforms[key] = value
        if misfits:
            log.warning("The material %r no longer takes the saved uniforms %s", name, misfits)

    on_snapshot_accepted(restore)
    return material.shader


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
register_codec(
    MaterialShader, serialize=_save_shader, deserialize=_load_shader, name="tecs.MaterialShader"
)
register_codec(Fog, name="tecs.Fog")
register_codec(Stars, name="tecs.Stars")
register_codec(Moon, name="tecs.Moon")
register_codec(Clouds, name="tecs.Clouds")
register_codec(
    Lighting,
    serialize=_save_lighting,
    deserialize=_load_lighting,
    name="tecs.Lighting",
    resource=True,
)
