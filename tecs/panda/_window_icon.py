"""Gives an X11 window the icon of Panda3D's `icon-filename`, which it sets only elsewhere."""

import ctypes
import sys
from typing import Any

import numpy as np
from panda3d import core as p3d

from ..support import AssetError, log, read_image

_CARDINAL, _REPLACE = 6, 0
_LARGEST_SIDE = 128  # pixels; an X server need not take a longer request


def set_window_icon(window: Any) -> None:
    file = p3d.ConfigVariableFilename("icon-filename").get_value()
    if sys.platform != "linux" or file.empty():
        return
    try:
        pixels = read_image(file.to_os_specific())
    except AssetError as error:
        log.warning("The window has no icon: %s", error)
        return
    step = -(-max(pixels.shape[:2]) // _LARGEST_SIDE)
    red, green, blue, alpha = np.moveaxis(pixels[::step, ::step].astype(np.ulong), 2, 0)
    argb = alpha << 24 | red << 16 | green << 8 | blue
    words = np.concatenate([np.array(argb.shape[::-1], np.ulong), argb.ravel()])
    _set_property(window.get_window_handle().get_int_handle(), b"_NET_WM_ICON", words)


def _set_property(window: int, name: bytes, words: Any) -> None:
    xlib = ctypes.CDLL("libX11.so.6")
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    xlib.XInternAtom.restype = ctypes.c_ulong
    display = ctypes.c_void_p(xlib.XOpenDisplay(None))
    if not display:
        return
    atom = xlib.XInternAtom(display, name, False)
    ids = map(ctypes.c_ulong, (window, atom, _CARDINAL))
    data = words.ctypes.data_as(ctypes.c_void_p)
    xlib.XChangeProperty(display, *ids, 32, _REPLACE, data, len(words))
    xlib.XCloseDisplay(display)
