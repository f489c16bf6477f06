"""Hands GLSL to the driver, and turns its refusal into a `GraphicsError`.

Panda3D compiles a shader when it first draws with it. On a failure it only sets a flag and logs the
driver's words, so each frame ends with a look at the flags of the shaders not yet known to be good.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from panda3d import core as p3d

from ..gfx import Glsl, code_of, line_at
from ..support import GraphicsError

_MOST_COMPLAINTS = 6  # later ones mostly follow from the first
# Panda3D's rewording of each family of drivers: "FILE:12(3): ", "FILE(12) : ", "ERROR: FILE:12: ".
_COMPLAINT = re.compile(r"created-shader(?::(\d+)(?:\(\d+\))?|\((\d+)\) ?): *(.*)")
_HEADING = re.compile(r"An error occurred while (?:compiling GLSL (\w+)|linking)")
_LOG_PREFIX = re.compile(r"^:display[\w:]*(\(\w+\))?: ")


class Sources(NamedTuple):
    """One variant of a program, as the driver is given it."""

    name: str
    variant: str
    vertex: Glsl
    fragment: Glsl


# Like the shaders themselves, these are shared by every app in the process.
_unproven: dict[Any, Sources] = {}
_optional: set[Any] = set()
_PRUNE_EVERY = 64  # frames


def make_shader(sources: Sources) -> Any:
    """Return a Panda3D shader that `check_shaders` watches."""
    stages = (sources.vertex, sources.fragment)
    codes = [code_of(lines) for lines in stages]
    for lines, code in zip(stages, codes, strict=True):
        if "/*" in code:
            place = line_at(lines, code, code.index("/*")).place
            raise GraphicsError(f"{place}: this comment is never closed")
    shader = p3d.Shader.make(p3d.Shader.SL_GLSL, *codes)
    if shader is None:
        raise GraphicsError(f"{sources.name} has a #pragma or #extension that cannot be read")
    _unproven[shader] = sources
    return shader


def compile_early(shader: Any, prepared_objects: Any, *, optional: bool) -> None:
    """Have the next frame compile a shader. An `optional` one may fail until it is drawn with."""
    shader.prepare(prepared_objects)
    if optional and shader in _unproven:
        _optional.add(shader)


def check_shaders(window: Any) -> None:
    """Raise `GraphicsError` if the frame just drawn needed a shader that the driver rejected."""
    prunes = p3d.ClockObject.get_global_clock().frame_count % _PRUNE_EVERY == 0
    if not (prunes or _optional or any(map(p3d.Shader.get_error_flag, _unproven))):
        return
    gsg = window.get_gsg()
    prepared = gsg.prepared_objects
    failed = []
    for shader in [shader for shader in _unproven if shader.is_prepared(prepared)]:
        if not shader.get_error_flag():
            del _unproven[shader]
        elif shader in _optional:
            shader.release(prepared)
        else:
            failed.append(shader)
    _optional.clear()
    if not failed:
        return

    def compile_again() -> None:
        failed[0].release(prepared)
        failed[0].prepare(prepared)
        window.engine.render_frame()

    log = _logged(compile_again)
    for shader in failed:  # so that the next frame to need one tries it again, and raises again
        shader.release(prepared)
    sources = _unproven[failed[0]]
    raise GraphicsError(
        f"The driver rejected the shader {sources.name}:\n{explain(log, sources)}\n"
        f"Variant: {sources.variant or 'no macros'}\n"
        f"Renderer: {gsg.driver_renderer}, OpenGL {gsg.driver_version}"
    )


def _logged(action: Callable[[], None]) -> str:
    """Return the errors that Panda3D logs during `action`."""
    notify = p3d.Notify.ptr()
    category = notify.get_category(":display:gsg:glgsg")
    severity, category.severity = category.severity, p3d.NS_error
    try:
        # Panda3D destroys the stream of its own log file when it is replaced, so read the file.
        if file := p3d.ConfigVariableFilename("notify-output").value.to_os_specific():
            start = Path(file).stat().st_size
            action()
            return Path(file).read_bytes()[start:].decode(errors="replace")
        usual, stream = notify.get_ostream_ptr(), p3d.StringStream()
        notify.set_ostream_ptr(stream, False)
        try:
            action()
        finally:
            notify.set_ostream_ptr(usual, False)
        return bytes(stream.data).decode(errors="replace")
    finally:
        category.severity = severity


def explain(log: str, sources: Sources) -> str:
    """Reword Panda3D's log with the file, line and text that each complaint is about."""
    lines, stage = sources.vertex, ""
    complaints: list[str] = []
    for entry in log.splitlines():
        if heading := _HEADING.search(entry):
            lines = sources.fragment if heading[1] == "fragment" else sources.vertex
            stage = f"{heading[1]} stage" if heading[1] else "linking"
        elif found := _COMPLAINT.search(entry):
            if found[3].startswith("warning") or entry.startswith("WARNING"):
                continue
            number = int(found[1] or found[2])
            line = lines[min(max(number, 1), len(lines)) - 1]
            complaints.append(f"  {line.place} ({stage}): {found[3]}\n      {line.text.strip()}")
        elif stage and (words := _LOG_PREFIX.sub("", entry).strip()):
            complaints.append(f"  ({stage}) {words}")
    return "\n".join(list(dict.fromkeys(complaints))[:_MOST_COMPLAINTS]) or "  It gave no reason."
