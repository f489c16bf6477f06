"""Materials with a vertex and a surface function of the game's own. See docs/shaders.md."""

import dataclasses
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ..support import log
from ._authoring import check_name, finite_number, new_material, read_maps, replace_material
from ._glsl import Glsl, code_of, glsl_lines, read_glsl
from ._material import Filter, MaterialShader, MeshMaterial
from ._shader_uniforms import SAMPLER, Declared, ShaderUniforms, declared_uniforms

GlslSource = str | os.PathLike[str] | None
MapPaths = Mapping[str, str | os.PathLike[str]] | None


def new_shader_material(
    *,
    name: str,
    vertex: GlslSource = None,
    surface: GlslSource = None,
    reach: float | None = None,
    uniforms: Mapping[str, ArrayLike] | None = None,
    textures: MapPaths = None,
    data_textures: MapPaths = None,
    filter: Filter = "linear",
    mipmaps: bool | None = None,
    **options: Any,
) -> MeshMaterial:
    """Make a material that runs your GLSL, and keeps the engine's light, shadows, fog and ids.

    `vertex` defines `void vertex(inout Vertex v)` and `surface` defines
    `void surface(inout Surface s)`. Each is GLSL text or the path of a file; one may be left out.
    `vertex` needs `reach`: the furthest that it moves a vertex, in world units. Culling allows for
    that much, and a longer move is cut to it.

    Each uniform that the GLSL declares takes its first value from `uniforms`, and later ones from
    `material.uniforms[name] = value`. A `sampler2D` takes an image's path from `textures` (sRGB
    colours) or `data_textures` (linear). The other options are those of `new_material`, and make
    the surface that your function starts from.

    Raises `ValueError` or `TypeError` for a bad option or a uniform that does not match its
    declaration, and `AssetError` for a file that cannot be read. GLSL that the driver rejects
    raises `GraphicsError`, with its line, from the first frame in which an entity has the material.
    """
    check_name(name)
    if vertex is None and surface is None:
        raise TypeError("a shader material needs a vertex function, a surface function or both")
    if vertex is not None and reach is None:
        raise TypeError("vertex needs reach: the furthest that it moves a vertex, in world units")
    if reach is not None and finite_number("reach", reach) < 0:
        raise ValueError(f"reach must be zero or more, not {reach}")
    stages = _function("vertex", vertex, name), _function("surface", surface, name)
    declared = declared_uniforms(*stages)
    values = _named("uniforms", uniforms)
    colors, data = _named("textures", textures), _named("data_textures", data_textures)
    if twice := sorted(colors.keys() & data.keys()):
        raise ValueError(f"{twice[0]} is in both textures and data_textures")
    samplers = {key: uniform for key, uniform in declared.items() if uniform.type == SAMPLER}
    numbers = {key: uniform for key, uniform in declared.items() if uniform.type != SAMPLER}
    _match("uniforms", numbers, values)
    _match("textures or data_textures", samplers, colors | data)
    shader = MaterialShader(
        name,
        *stages,
        reach=float(reach or 0),
        uniforms=ShaderUniforms(numbers, values),
        color_maps=read_maps(colors, filter, mipmaps),
        data_maps=read_maps(data, filter, mipmaps),
    )
    material = new_material(name=name, filter=filter, mipmaps=mipmaps, **options)
    if material.alpha_mode == "opaque" and _sets_alpha_in_vain(stages[1]):
        log.warning(
            'The surface function of %r sets an alpha, which needs alpha_mode="blend" or "mask"',
            name,
        )
    return replace_material(dataclasses.replace(material, shader=shader))


def _function(function: str, source: GlslSource, material: str) -> Glsl:
    if source is None:
        return ()
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"{function} must be GLSL text or a path, not {type(source).__name__}")
    if isinstance(source, str) and (not source or re.search(r"[\n{;]", source)):
        where = f"the {function} text of {material!r}"
        lines = glsl_lines(source, where)
    else:
        where = os.fspath(source)
        lines = read_glsl(Path(source))
    struct = function.title()
    signature = rf"\bvoid\s+{function}\s*\(\s*inout\s+{struct}\s+\w+\s*\)"
    if not re.search(signature, code_of(lines)):
        raise ValueError(f"{where} must define `void {function}(inout {struct} {function[0]})`")
    return lines


def _sets_alpha_in_vain(surface: Glsl) -> bool:
    code = code_of(surface)
    return bool(re.search(r"\.color\.[aw]\s*[-+*/]?=(?!=)", code)) and "discard" not in code


def _named(option: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TypeError(f"{option} must be a dictionary by name, not {type(given).__name__}")
    return {name: value for name, value in given.items() if value is not None}


def _match(option: str, declared: Mapping[str, Declared], given: Mapping[str, Any]) -> None:
    for name in given:
        if name not in declared:
            raise ValueError(
                f"{name!r} is in {option}, where the GLSL declares only {list(declared)}"
            )
    for name, uniform in declared.items():
        if name not in given:
            hint = " (the game's time is TIME)" if "time" in name.lower() else ""
            raise ValueError(f"{uniform.place}: {name} needs a value in {option}{hint}")
