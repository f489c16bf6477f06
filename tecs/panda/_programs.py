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
from ._uniforms import FRAME_GLSL

SHADERS = Path(__file__).parent / "shaders"
_STAGES = (("VERTEX", "out"), ("FRAGMENT", "in"))
_TAG = "program"
_INCLUDE = re.compile(r'^#include "([\w.]+)"$', re.MULTILINE)

Defines = tuple[tuple[str, object], ...]


@dataclass(frozen=True)
class Program:
    """A file with `#ifdef VERTEX` and `#ifdef FRAGMENT` parts, and the macros to set for it.

    `#include "name.glsl"` looks beside the file, then among the engine's own shaders. Declare
    what passes between the parts as `VARYING`.
    """

    path: Path
    defines: Defines = ()

    @classmethod
    def of(cls, path: Path, **defines: object) -> "Program":
        """Leave out the macros that are False, so that `#ifdef` tests them."""
        kept = ((n, int(v) if v is True else v) for n, v in defines.items() if v is not False)
        return cls(path, tuple(sorted(kept)))

    def shader(self, more: Defines = ()) -> Any:
        return _shader(self.path, self.defines + more)


@cache
def _source(path: Path) -> str:
    def include(match: re.Match[str]) -> str:
        beside = path.with_name(match[1])
        return _source(
            beside if beside.exists() else SHADERS / SHADER_FILES.get(match[1], match[1])
        )

    return _INCLUDE.sub(include, path.read_text(encoding="utf-8"))


@cache
def _shader(path: Path, defines: Defines) -> Any:
    body = "".join(
        f"#define {name} {value}\n" for name, value in (*defines, *SHADER_MACROS.items())
    )
    body += FRAME_GLSL + _source(path)
    stages = (
        f"#version 330\n#define {stage}\n#define VARYING {way}\n{body}" for stage, way in _STAGES
    )
    return p3d.Shader.make(p3d.Shader.SL_GLSL, *stages)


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
        settings = (defines, 1000 if overrides else 0)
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
            self._variant(camera, program).prepare(prepared_objects)

    def forget_camera(self, camera: Any) -> None:
        self._cameras.pop(camera, None)

    def _variant(self, camera: Any, program: Program) -> Any:
        own = dict(program.defines)
        extras = tuple((macro, 1) for macro, beside in self._extras.items() if beside in own)
        return program.shader(self._cameras[camera][0] + extras)

    def _bind(self, camera: Any, program: Program) -> None:
        shader = p3d.ShaderAttrib.make(self._variant(camera, program), self._cameras[camera][1])
        camera.set_tag_state(self._tags[program], p3d.RenderState.make(shader))
