"""A picture with no sky in it.

The scene is drawn before black and before gray. A pixel is as transparent as it differs between the
two, which holds for smoothed edges and for glass alike. The sky still lights it and is mirrored.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from tecs.panda.plugins import ALL_PASSES, COLOR_PASS, Program, geom_node, vertexless_geom
from tecs.support import linear_to_srgb, srgb_to_linear

from ..app import App

_PROGRAM = Program(Path(__file__).parent / "shaders" / "background.glsl")
_GRAY = 0.25  # linear, and so far below the knee of tone mapping that sums stay sums
_BEHIND_BLENDED = 26  # the sky is drawn at 25


def capture_rgba(app: App) -> NDArray[np.uint8]:
    """Return (height, width, 4) sRGB pixels, whose colors are not multiplied by their alpha."""
    (black, _), (gray, depth) = (_capture_on_gray(app, level) for level in (0.0, _GRAY))
    shown_gray = srgb_to_linear(np.round(linear_to_srgb(np.array(_GRAY)) * 255) / 255)
    alpha = 1 - np.clip((gray - black).max(axis=2) / shown_gray, 0, 1)
    alpha[_surrounded(np.isfinite(depth))] = 1
    alpha = np.maximum(alpha, black.max(axis=2))  # a glow covers nothing, and needs some to show
    colors = linear_to_srgb(black / np.maximum(alpha, 1e-6)[..., None])
    pixels: NDArray[np.uint8] = np.round(np.dstack([colors, alpha]) * 255).astype(np.uint8)
    pixels[pixels[..., 3] == 0] = 0  # a glow too faint for any alpha has been divided into noise
    return pixels


def _capture_on_gray(app: App, level: float) -> tuple[NDArray[np.floating], NDArray[np.float32]]:
    """Return the linear colors and the depths of the scene before a gray."""
    stage = app.renderer.stage
    node = geom_node(stage.root, vertexless_geom(3))
    stage.assign_program(node, _PROGRAM)
    node.set_shader_input("u_gray", level)
    bins = p3d.CullBinManager.get_global_ptr()
    if bins.find_bin("background color") < 0:
        bins.add_bin("background color", p3d.CullBinManager.BT_fixed, _BEHIND_BLENDED)
    node.set_bin("background color", 0)
    node.set_depth_write(False)
    node.set_attrib(p3d.DepthTestAttrib.make(p3d.DepthTestAttrib.M_less_equal))
    node.hide(ALL_PASSES & ~COLOR_PASS)
    try:
        frame = app.capture()
    finally:
        node.remove_node()
    return srgb_to_linear(frame.color / 255), frame.depth


def _surrounded(covered: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return the covered pixels whose eight neighbors are covered too."""
    height, width = covered.shape
    padded = np.pad(covered, 1, mode="edge")
    shifted = [padded[y : y + height, x : x + width] for y, x in np.ndindex(3, 3)]
    return np.all(shifted, axis=0)
