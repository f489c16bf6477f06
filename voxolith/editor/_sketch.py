"""Lines and a grid inside the scene that take no part in picks, framing, shadows or saves."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from panda3d import core as p3d

from tecs import App
from tecs.panda import plugins
from tecs.panda.plugins import Floats

Color = tuple[float, float, float, float]  # linear

_SHADERS = Path(__file__).parent / "shaders"
_GRID_RATIO = 8  # fine squares along a coarse one, which makes the first coarse square a brick
_QUAD = 6  # vertices
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


def box_edges(lo: ArrayLike, hi: ArrayLike) -> Floats:
    """Return the (12 n, 2, 3) edges of n boxes."""
    low, high = (np.reshape(corner, (-1, 1, 3)).astype(float) for corner in (lo, hi))
    return np.where(_CORNERS, high, low)[:, _EDGES].reshape(-1, 2, 3)


def sphere_rings(center: ArrayLike, radius: float) -> Floats:
    """Return the segments of three circles, one around each axis."""
    angles = np.linspace(0, math.tau, 41)
    ring = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) * radius
    ends = np.stack([ring[:-1], ring[1:]], axis=1)
    return np.concatenate([np.roll(ends, turn, axis=2) for turn in range(3)]) + np.asarray(center)


CROSS = np.stack([-np.eye(3), np.eye(3)], axis=1)  # three segments through the origin


def gaps_to(point: ArrayLike, segments: Floats) -> Floats:
    """Return how far a point of the picture is from each of (n, 2, 2) segments in it."""
    offsets, ways = np.asarray(point) - segments[:, 0], segments[:, 1] - segments[:, 0]
    shares = (offsets * ways).sum(axis=1) / ((ways * ways).sum(axis=1) + 1e-9)
    gaps: Floats = np.linalg.norm(offsets - ways * shares.clip(0, 1)[:, None], axis=1)
    return gaps


class DrawnKeys(dict[object, object]):
    """For each thing that is drawn, what it was last drawn from."""

    def changed(self, name: object, *key: object) -> bool:
        """Return whether a key differs from the last one of its name, and keep it."""
        last = self.get(name)
        self[name] = key
        return last != key


class Sketch(plugins.Layer):
    """Named sets of lines, which stay until they are replaced, and the ground grid."""

    def __init__(self, app: App) -> None:
        self.grid = False
        self.zoom = 1.0  # pixels to each unit of a line's width or a marker's size
        self._layers, self._stage = app.renderer.layers, app.renderer.stage
        self.root = root = self._stage.root.attach_new_node("sketch")
        root.hide(plugins.ALL_PASSES & ~plugins.COLOR_PASS)
        root.set_transparency(p3d.TransparencyAttrib.M_premultiplied_alpha)
        root.set_depth_write(False)
        root.set_two_sided(True)
        root.set_render_mode_filled()
        self._grid = self._quad(plugins.Program.of(_SHADERS / "grid.glsl", GRID_RATIO=_GRID_RATIO))
        self._grid.set_bin("fixed", 0)
        self._sets: dict[str, _Lines] = {}
        self._seen: tuple[plugins.View, float] | None = None
        self._layers.append(self)

    def _quad(self, program: plugins.Program) -> Any:
        node = plugins.geom_node(self.root, plugins.vertexless_geom(_QUAD))
        node.set_shader(program.shader())
        node.hide()
        return node

    def draw(
        self,
        name: str,
        segments: ArrayLike,
        color: ArrayLike,
        *,
        width: float = 1.5,
        on_top: bool = False,
        anchors: ArrayLike | None = None,
    ) -> None:
        """Show (n, 2, 3) world-space segments, with one colour or one each, in place of `name`.

        With (n, 3) `anchors`, each segment is an offset from its own, in pixels at any distance.
        """
        if name not in self._sets:
            self._sets[name] = _Lines(self._quad(plugins.Program.of(_SHADERS / "lines.glsl")))
        self._sets[name].set_on_top(on_top)
        ends = np.asarray(segments, float).reshape(-1, 2, 3)
        self._sets[name].replace(ends, color, width, anchors)

    def mark(self, name: str, points: ArrayLike, shape: Floats, color: ArrayLike) -> None:
        """Show (k, 2, 3) segments, in pixels, around each of some points and over everything."""
        anchors = np.repeat(np.reshape(points, (-1, 3)), len(shape), axis=0)
        segments = np.tile(shape, (len(anchors) // len(shape), 1, 1))
        self.draw(name, segments, color, width=2, on_top=True, anchors=anchors)

    def erase(self, name: str) -> None:
        if name in self._sets and len(self._sets[name].segments):
            self.draw(name, (), (0, 0, 0, 0))

    def cost(self) -> tuple[int, int]:
        """Return the draws and triangles that this adds to `app.stats`."""
        counts = [len(lines.segments) for lines in self._sets.values()] + [int(self.grid)]
        return sum(map(bool, counts)), 2 * sum(counts)

    def sync(self, view: plugins.View, *, settle: bool) -> None:
        origin = self._stage.origin
        for lines in self._sets.values():
            lines.upload(origin)
        (self._grid.show if self.grid else self._grid.hide)()
        if (view, self.zoom) == self._seen:
            return
        self._seen, (width, rows) = (view, self.zoom), np.divide(view.size, self.zoom)
        setback, slope = math.dist(view.eye, view.perspective.eye), 2 * view.tangents[1]
        self.root.set_shader_inputs(
            u_size=p3d.LVecBase2f(width, rows),
            u_lens=p3d.LVecBase3f(slope / rows, setback, slope * setback),
        )
        view = view.perspective
        height = max(abs(view.eye[1]), view.near * 20)
        level = math.log(height / 12, _GRID_RATIO)
        if height > 3:  # a world voxel stays the smallest square until the camera is very near
            level = max(level, 0)
        spacing = _GRID_RATIO ** math.floor(level)
        reach = min(height * 10 + spacing * 40, view.far * 0.7)
        self._grid.set_shader_inputs(
            u_grid=p3d.LVecBase4f(-origin[1], spacing, reach, 1 - level % 1 * 0.7),
            u_middle=p3d.LVecBase3f(*view.eye - origin),
            u_phase=p3d.LVecBase2f(*origin[::2] % (spacing * _GRID_RATIO)),
        )

    def extent(self) -> None:
        return None

    def cast(self, ray: plugins.Ray) -> None:
        return None

    def remove(self) -> None:
        self._layers.remove(self)
        self.root.remove_node()


class _Lines:
    def __init__(self, node: Any) -> None:
        self.segments: Floats = np.empty((0, 2, 3))
        self._node, self._buffer = node, plugins.Buffer(plugins.Uploads(), np.float32, 4)
        self._origin: Floats | None = None
        node.set_shader_input("u_segments", self._buffer.texture)

    def set_on_top(self, on_top: bool) -> None:
        self._node.set_bin("fixed", 2 if on_top else 1)
        self._node.set_depth_test(not on_top)

    def replace(
        self, segments: Floats, color: ArrayLike, width: float, anchors: ArrayLike | None
    ) -> None:
        self.segments, self._color, self._width, self._origin = segments, color, width, None
        self.anchors = None if anchors is None else np.asarray(anchors, float)

    def upload(self, origin: Floats) -> None:
        if origin is self._origin:
            return
        self._origin, count = origin, len(self.segments)
        if not count:
            self._node.hide()
            return
        texels = np.zeros((count, 4, 4), np.float32)
        texels[:, 0, 3], texels[:, 2] = self._width, self._color
        if self.anchors is None:
            texels[:, :2, :3] = self.segments - origin
        else:
            texels[:, :2, :3] = self.segments
            texels[:, 3, :3], texels[:, 3, 3] = self.anchors - origin, 1
        self._buffer.fill(texels.reshape(-1, 4))
        self._node.set_instance_count(count)
        self._node.show()
