"""What the graphics driver is and can do, and what to tell someone whose driver cannot draw."""

import ctypes
import sys
from pathlib import Path
from typing import Any, NamedTuple

from panda3d import core as p3d

from ..support import GraphicsError, hushed

_ADVICE = {
    "linux": "Install your graphics driver, or Mesa's software renderer. On Debian and Ubuntu: "
    "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri",
    "win32": "Install the current driver for your graphics card.",
    "darwin": "It needs a logged-in desktop session.",
}
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_OPENGL = {
    "linux": "libGL.so.1",
    "win32": "opengl32",
    "darwin": "/System/Library/Frameworks/OpenGL.framework/OpenGL",
}


class Limit(NamedTuple):
    name: str
    query: int  # for glGetIntegerv
    needed: int  # by the engine's own shaders; no more than OpenGL 3.3 promises


VERTEX_UNIFORMS = Limit("vertex uniform components", 0x8B4A, 1024)
LIMITS = (
    Limit("texture side", 0x0D33, 1024),
    Limit("buffer texels", 0x8C2B, 65536),
    VERTEX_UNIFORMS,
    Limit("fragment uniform components", 0x8B49, 1024),
    Limit("vertex textures", 0x8B4C, 16),
    Limit("fragment textures", 0x8872, 16),
    Limit("vertex attributes", 0x8869, 16),
    Limit("vertex output components", 0x9122, 64),
)


def opengl() -> Any:
    """Return the system's OpenGL library. Its calls go to the context that drew last."""
    name = _OPENGL.get(sys.platform, _OPENGL["linux"])
    if sys.platform == "win32":
        return ctypes.WinDLL(name)
    return ctypes.CDLL(name)


def read_limit(limit: Limit) -> int:
    """Ask the context that drew last, as Panda3D keeps few of these. With none, it is 0."""
    library, value = opengl(), ctypes.c_int(0)
    if sys.platform != "darwin" or library.CGLGetCurrentContext():  # there, the call would crash
        library.glGetIntegerv(limit.query, ctypes.byref(value))
    return value.value


def read_limits() -> dict[Limit, int]:
    return {limit: read_limit(limit) for limit in LIMITS}


def describe(output: Any) -> str:
    gsg = output.get_gsg()
    language = f"{gsg.driver_shader_version_major}.{gsg.driver_shader_version_minor}"
    return f"OpenGL {gsg.driver_version}, GLSL {language}, on {gsg.driver_renderer}"


def is_software(output: Any) -> bool:
    name = output.get_gsg().driver_renderer.lower()
    return any(word in name for word in _SOFTWARE)


def is_open(output: Any) -> bool:
    return output is not None and bool(output.is_valid())


def is_modern(output: Any) -> bool:
    if not is_open(output):
        return False
    gsg = output.get_gsg()
    version = gsg.driver_version_major, gsg.driver_version_minor
    language = gsg.driver_shader_version_major, gsg.driver_shader_version_minor
    return bool(version >= (3, 3) and language >= (3, 30))


def open_pipe(module: str) -> Any:
    """Return None if the system cannot serve it. Raises `GraphicsError` if Panda3D lacks it."""
    with hushed():
        pipe = p3d.GraphicsPipeSelection.get_global_ptr().make_module_pipe(module)
    if pipe is None and not any(Path(p3d.__file__).parent.glob(f"lib{module}.*")):
        raise GraphicsError(
            f"Panda3D's library lib{module} is missing from {Path(p3d.__file__).parent}. "
            "Install Panda3D again or, if this is a built game, bundle that library with it."
        )
    return pipe if is_open(pipe) else None


def no_opengl(pipes: list[Any]) -> GraphicsError:
    """Name the version that the driver does offer, if it has any."""
    advice = _ADVICE.get(sys.platform, _ADVICE["linux"])
    for pipe in pipes:
        if found := _any_version(pipe):
            return GraphicsError(f"OpenGL 3.3 is needed, and the driver has only {found}. {advice}")
    return GraphicsError(f"OpenGL 3.3 is not available. {advice}")


def _any_version(pipe: Any) -> str | None:
    engine = p3d.GraphicsEngine.get_global_ptr()
    page = p3d.load_prc_file_data("any version", "gl-version")
    wanted = p3d.FrameBufferProperties()
    wanted.rgb_color = True
    try:
        with hushed():
            output = engine.make_output(
                pipe, "probe", 0, wanted, p3d.WindowProperties.size(1, 1), 0
            )
            engine.open_windows()
        found = describe(output) if is_open(output) and not is_modern(output) else None
        if output is not None:
            engine.remove_window(output)
        return found
    finally:
        p3d.unload_prc_file(page)
