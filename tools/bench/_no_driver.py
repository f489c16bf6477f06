"""Frames with all of the engine's and Panda3D's work in them, and none of the driver's."""

import os

import tecs


def leave_out_the_driver() -> None:
    """Have Mesa take every call and draw nothing. Call it before the process opens an app."""
    os.environ["GALLIUM_NOOP"] = "1"


def driver_note(app: tecs.App) -> str:
    """Return what the times of this app's frames hold. Only Mesa can be told to do nothing."""
    is_left_out = app.base.win.get_gsg().driver_renderer == "NOOP"
    return "without the driver" if is_left_out else "with the driver"
