"""Assembles GLSL programs, and gives each camera its own variant of every one.

A node names its program in a tag. Each camera maps tags to shaders, so one scene graph serves the
colour, shadow and id passes, and a global change of variant touches no node.
"""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from panda3d import core as p3d

from ..aliases import SHADER_FILES, SHADER_MACROS
from ..gfx import Glsl, glsl_lines, read_glsl
from ._compiling import Sources, compile_early, make_shader
from ._uniforms import FRAME_GLSL

SHADERS = Path(__file__).parent / "shaders"
OVERRIDE = 1000  # the priority at which a camera's render state beats any node's own
_TAG = "program"
_VARYING_IF = re.compile(r"VARYING_IF\((.+?)\) (flat )?(\w+) (\w+);")

Defines = tuple[tuple[str, object], ...]


@dataclass(frozen=True)
class Program:
    """A file with `#ifdef VERTEX` and `#ifdef FRAGMENT` parts, and the macros to set for it.

    `#include "name.glsl"` looks beside the file, then among the engine's own shaders. Declare
    what passes between the parts as `VARYING`, or as `VARYING_IF(condition) vec3 name;` if only
    some variants read it. If the driver rejects a variant, each frame that draws with it raises
    `GraphicsError`.
    """

    path: Path
    defines: Defines = ()

    @classmethod
    def of(cls, path: Path, **defines: object) -> "Program":
        """Leave out the macros that are False, so that `#ifdef` tests them."""
        kept = ((n, int(v) if v is True else v) for n, v in defines.items() if v is not False)
        return cls(path, tuple(sorted(kept)))

    def shader(self, more: Defines = ()) -> Any:
        return _shader(self, more)

    def _sources(self, more: Defines) -> Sources:
        defines = self.defines + more
        macros = "".join(
            f"#define {name} {value}\n" for name, value in (*defines, *SHADER_MACROS.items())
        )

        def stage(name: str, way: str) -> Glsl:
            head = f"#version 330\n#define {name}\n#define VARYING {way}\n{macros}{FRAME_GLSL}"
            return glsl_lines(head, "the macros") + _source(self.path)

        variant = " ".join(name if value == 1 else f"{name}={value}" for name, value in defines)
        return Sources(str(self.path), variant, stage("VERTEX", "out"), stage("FRAGMENT", "in"))


@dataclass(frozen=True)
class ExtendedProgram(Program):
    """A program with more code at the end of each stage, where no mistake spills into the rest."""

    name: str = ""
    vertex: Glsl = ()
    fragment: Glsl = ()

    def _sources(self, more: Defines) -> Sources:
        _, variant, vertex, fragment = super()._sources(more)
        # The added code must not meet a name that is a macro for some meshes and not for others.
        undefined = glsl_lines(
            "".join(f"#undef {name}\n" for name, _ in self.defines), "the macros"
        )
        return Sources(
            self.name,
            variant,
            vertex + undefined + self.vertex,
            fragment + undefined + self.fragment,
        )


@cache
def _source(path: Path) -> Glsl:
    lines = read_glsl(path, lambda name: SHADERS / SHADER_FILES.get(name, name))
    return tuple(line._replace(text=text) for line in lines for text in _expanded(line.text))


def _expanded(line: str) -> list[str]:
    """Spell out `VARYING_IF`. Without its condition, it is a plain global of each stage."""
    if (match := _VARYING_IF.match(line)) is None:
        return [line]
    condition, flat, kind, name = match.groups("")
    passed, kept = f"{flat}VARYING {kind} {name};", f"{kind} {name} = {kind}(0);"
    return [f"#if {condition}", passed, "#else", kept, "#endif"]


@cache
def _shader(program: Program, more: Defines) -> Any:
    return make_shader(program._sources(more))


class Programs:
    """The programs in use, and the cameras that draw them."""

    def __init__(self) -> None:
        self._tags: dict[Program, str] = {}
        self._cameras: dict[Any, tuple[Defines, int]] = {}
        self._extras: dict[str, str] = {}

    def tag(self, node: Any, program: Program) -> None:
        """Draw `node`, and all beneath it, with `program`."""
        if program not in self._tags:
            self._tags[program] = str(len(self._tags))
            for camera in self._cameras:
                self._bind(camera, program)
        node.set_tag(_TAG, self._tags[program])

    def set_camera(self, camera: Any, defines: Defines, *, overrides: bool) -> None:
        """Give a camera its macros. With `overrides`, a node's own shader does not count."""
        settings = (defines, OVERRIDE if overrides else 0)
        if self._cameras.get(camera) != settings:
            self._cameras[camera] = settings
            camera.tag_state_key = _TAG
            for program in self._tags:
                self._bind(camera, program)

    def define(self, macro: str, *, beside: str) -> None:
        """From now on, set `macro` in every program that has the macro `beside`."""
        if macro not in self._extras:
            self._extras[macro] = beside
            for camera, program in itertools.product(self._cameras, self._tags):
                self._bind(camera, program)

    def prepare(self, more: Iterable[Program], prepared_objects: Any) -> None:
        """Queue each camera's variant of the programs in use, and of `more`, for compiling."""
        for program, camera in itertools.product({*self._tags, *more}, self._cameras):
            self.prepare_for(camera, program, prepared_objects)

    def prepare_for(self, camera: Any, program: Program, prepared_objects: Any) -> None:
        """Queue one camera's variant for compiling."""
        # A program need not compile for a shadow or id pass from which its nodes are hidden.
        overrides = self._cameras[camera][1] > 0
        compile_early(self._variant(camera, program), prepared_objects, optional=overrides)

    def forget_camera(self, camera: Any) -> None:
        self._cameras.pop(camera, None)

    def _variant(self, camera: Any, program: Program) -> Any:
        own = dict(program.defines)
        extras = tuple((macro, 1) for macro, beside in self._extras.items() if beside in own)
        return program.shader(self._cameras[camera][0] + extras)

    def _bind(self, camera: Any, program: Program) -> None:
        shader = p3d.ShaderAttrib.make(self._variant(camera, program), self._cameras[camera][1])
        camera.set_tag_state(self._tags[program], p3d.RenderState.make(shader))
