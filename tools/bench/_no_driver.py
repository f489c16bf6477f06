"""Frames with all of the engine's and Panda3D's work in them, and none of the driver's."""

import ctypes
import os

import tecs

# Told to draw nothing, Mesa still checks its state for each draw. It also copies each upload into
# new memory, which it never frees.
_STILL_COSTLY = (
    *("glBufferData", "glBufferSubData", "glClear", "glBlitFramebuffer"),
    *("glDrawArrays", "glDrawArraysInstanced"),
    *("glDrawElements", "glDrawElementsInstanced", "glDrawRangeElements"),
)


def leave_out_the_driver() -> None:
    """Have Mesa take every call and draw nothing. Call it before the process opens an app."""
    os.environ["GALLIUM_NOOP"] = "1"


def silence_driver(app: tecs.App) -> str:
    """Have an open app's draws and uploads return at once. Returns what its times then hold.

    Only Mesa can be told to do nothing, and only one with a `libglapi` to return at once.
    """
    if app.base.win.get_gsg().driver_renderer != "NOOP":
        return "with the driver"
    app.step(0)  # so that the context is the current one
    try:
        glapi = ctypes.CDLL("libglapi.so.0", os.RTLD_NOLOAD)
    except OSError:
        return "without the driver's drawing, but with its uploads"
    glapi._glapi_get_dispatch.restype = ctypes.POINTER(ctypes.c_void_p)
    functions = glapi._glapi_get_dispatch()
    harmless = ctypes.cast(ctypes.CDLL(None).abs, ctypes.c_void_p)
    for name in _STILL_COSTLY:
        if (number := glapi._glapi_get_proc_offset(name.encode())) < 0:
            raise RuntimeError(f"Mesa has no {name}")
        functions[number] = harmless
    return "without the driver"
