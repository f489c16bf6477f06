"""Finds the liquid that the camera is in, and has the renderer fog the view with it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tecs.gfx import Extent
from tecs.panda import Medium, Renderer, Substance
from tecs.panda.plugins import Floats, Hit, Layer, Ray, View
from tecs.support import srgb_to_linear

from ..blocks import mean_color
from ..meshing import mesh_voxels
from ..model import PLAIN
from ..world import LIMIT, VALUES, Box, BrickWorld, Palette
from ._caves import cells_around
from ._cut_faces import opaque_cubes

_SHEET_CELLS = 14.0  # this much of a liquid hides as much as its surface does from outside
_MOST_DENSITY = 2.0
_LEAST_DENSITY = 1e-3
_FAR = 1e4
_DEEPEST = 256
_NEARBY_COLUMNS = ((8, 0), (-8, 0), (0, 8), (0, -8), (3, 3), (3, -3), (-3, 3), (-3, -3))
_PROBES = np.array([(0, 0), (0, -1), (-1, -1), (1, -1), (-1, 1), (1, 1)])  # on the near plane


def density_of(opacity: float) -> float:
    if opacity >= 1:
        return _MOST_DENSITY
    return min(max(-math.log1p(-opacity) / _SHEET_CELLS, _LEAST_DENSITY), _MOST_DENSITY)


class Liquids:
    """A palette's liquids by value, whether they are blocks or plain roles."""

    def __init__(self, palette: Palette) -> None:
        self.palette, self.revision = palette, palette.revision
        plain = ~palette.solid[:VALUES]
        plain[0] = False
        # The value whose look a cell's liquid has.
        self.held = np.where(plain, np.arange(VALUES), 0)
        self.height = plain.astype(float)
        self.is_block = np.zeros(VALUES, bool)
        if (tables := palette.block_tables) is not None:
            self.is_block = tables.block != 0
            self.held[self.is_block] = tables.liquids.liquid[self.is_block]
            self.height[self.is_block] = tables.liquids.height[self.is_block]
        self.stands = self.held != 0  # a fall adds no depth to the pool beneath it
        if tables is not None:
            self.stands &= ~tables.liquids.falling
        self.closes = opaque_cubes(palette)
        self.closes &= self.held == 0
        self.any = bool(self.held.any())
        self._substances: dict[int, Substance] = {}
        self._meshed: tuple[bytes, Floats] = b"", np.ones((2, 2))  # the last that was asked for

    def substance(self, value: int) -> Substance:
        held = int(self.held[value])
        if held not in self._substances:
            role = self.palette[held]
            red, green, blue = srgb_to_linear(mean_color(role) if role.texture else role.color)
            material = role.material or PLAIN
            self._substances[held] = Substance(
                (red, green, blue),
                density_of(material.opacity),
                material.emission,
                not material.unlit,
            )
        return self._substances[held]

    def top_over(self, voxels: BrickWorld, x: int, y: int, z: int) -> float:
        """Return the height of the open surface over a cell, or beside it if that is roofed."""
        top, is_open = self._top_of_column(voxels, x, y, z)
        if is_open:
            return top
        beside = (self._top_of_column(voxels, x + i, y, z + k) for i, k in _NEARBY_COLUMNS)
        return min((other for other, is_open in beside if is_open and other > y), default=top)

    def _top_of_column(self, voxels: BrickWorld, x: int, y: int, z: int) -> tuple[float, bool]:
        cells = voxels.read_cells((x, y, z), (1, _DEEPEST, 1), stampers=True).ravel()
        count = int(np.append(self.stands[cells], False).argmin())
        if count in (0, _DEEPEST):
            return y + count, True
        return y + count - 1 + self.height[cells[count - 1]], not self.closes[cells[count]]

    def corner_heights(self, around: NDArray[np.uint16]) -> Floats:
        """Return the surface's height at the middle cell's corners, by x and z, as it is drawn."""
        value, above = around[1, 1:, 1]
        if not self.is_block[value] or self.held[above] == self.held[value]:
            return np.ones((2, 2))
        if (cells := around.tobytes()) != self._meshed[0]:
            self._meshed = cells, _top_of_middle(around, self.palette)
        return self._meshed[1]


def _top_of_middle(around: NDArray[np.uint16], palette: Palette) -> Floats:
    faces = mesh_voxels(around, ambient_occlusion=False, palette=palette).unpack_faces()
    low, high = faces.corners.min(axis=1)[:, ::2], faces.corners.max(axis=1)[:, ::2]
    is_top = (faces.row < 0) & (faces.normals[:, 1] > 0) & (faces.cell[:, 1] == 1)
    heights = np.ones((2, 2))  # if it has none, it reaches a ceiling
    for corners in faces.corners[is_top & (low <= 1).all(axis=1) & (high >= 2).all(axis=1)]:
        for x, y, z in corners:
            heights[int(x > 1.5), int(z > 1.5)] = y - 1
    return heights


def _surface_over(corners: Floats, x: float, z: float) -> tuple[float, tuple[float, float]]:
    """Return the height and slope of whichever of the top's two triangles is over a point."""
    if x > z:
        slope = corners[1, 0] - corners[0, 0], corners[1, 1] - corners[1, 0]
    else:
        slope = corners[1, 1] - corners[0, 1], corners[0, 1] - corners[0, 0]
    return corners[0, 0] + slope[0] * x + slope[1] * z, slope


def _levels_at(voxels: BrickWorld, liquids: Liquids, point: Floats) -> Floats:
    """Blend the light of the open cells round a point. Sky light comes last."""
    first, share = np.divmod(point - 0.5, 1)
    corner = first.astype(int)
    box = Box(corner.tolist(), (corner + 2).tolist())
    x, y, z = np.stack([1 - share, share], axis=1)
    weights = x[:, None, None] * y[:, None] * z * ~liquids.closes[voxels.read(box)]
    levels = weights.ravel() @ voxels.read_light(box).reshape(8, 4) / weights.sum()
    return np.asarray(levels[[1, 2, 3, 0]])


def medium_at(voxels: BrickWorld, liquids: Liquids, point: Floats) -> Medium | None:
    """Return the liquid that a point is in, bounded by those of its cell's faces that are drawn."""
    x, y, z = map(math.floor, point)
    if not liquids.held[value := voxels.get(x, y, z)]:
        return None
    around = voxels.read_cells((x - 1, y - 1, z - 1), (3, 3, 3), stampers=True)
    cell = np.array((x, y, z), float)
    within = point - cell
    height, slope = _surface_over(liquids.corner_heights(around), within[0], within[2])
    if within[1] >= height:
        return None
    is_wet = liquids.held[around] != 0
    goes_on = is_wet | liquids.closes[around]
    lo = cell - _FAR * goes_on[(0, 1, 1), (1, 0, 1), (1, 1, 0)]
    hi = cell + 1 + _FAR * np.array([goes_on[2, 1, 1], True, goes_on[1, 1, 2]])
    if height >= 1 and goes_on[1, 2, 1]:
        above = around[1, 2, 1]
        # A wide near plane may reach the surface of the cell above.
        is_last = is_wet[1, 2, 1] and not liquids.held[voxels.get(x, y + 2, z)]
        height, slope = 1 + liquids.height[above] if is_last else _FAR, (0.0, 0.0)
    surface = np.array([point[0], y + height, point[2]])
    levels, top = _levels_at(voxels, liquids, point), liquids.top_over(voxels, x, y, z)
    return Medium(liquids.substance(value), levels, top, lo, hi, surface, slope)


def _may_be_wet(voxels: BrickWorld, liquids: Liquids, view: View) -> bool:
    """Return False if no liquid is in the few cells that the near plane can reach."""
    reach, eye = view.near * math.hypot(1, *view.tangents), view.eye.tolist()
    if reach > 0.5 or max(map(abs, eye)) >= LIMIT - 1:
        return True
    for cell in cells_around(eye, reach):
        if (value := voxels.get(*cell)) and liquids.held[value]:
            return True
    return False


class LiquidView(Layer):
    """It does nothing while voxel light is off, or the palette has no liquid."""

    opaque = True

    def __init__(self, renderer: Renderer, voxels: Callable[[], BrickWorld]) -> None:
        self._submersion, self._volume = renderer.submersion, renderer.stage.volume
        self._source = voxels
        self._liquids: Liquids | None = None
        self._view: View | None = None
        self._probes: list[Floats] = []

    def sync(self, view: View, *, settle: bool) -> None:
        voxels, submersion = self._source(), self._submersion
        liquids = self._liquids_of(voxels.palette) if self._volume.is_lit else None
        if (expected := liquids is not None and liquids.any) != bool(submersion.defines):
            submersion.expect(expected)
        if liquids is None or not expected:
            return
        for point in self._probes_of(view) if _may_be_wet(voxels, liquids, view) else ():
            if medium := medium_at(voxels, liquids, point):
                submersion.enter(medium, view)
                return
        submersion.leave()

    def _liquids_of(self, palette: Palette) -> Liquids:
        known = self._liquids
        if known is None or known.palette is not palette or known.revision != palette.revision:
            known = self._liquids = Liquids(palette)
        return known

    def _probes_of(self, view: View) -> list[Floats]:
        if view is not self._view:
            right, up, back = view.axes
            points = view.eye + view.near * (_PROBES * view.tangents @ (right, up) - back)
            self._view = view
            self._probes = list(points) if np.abs(points).max() < LIMIT - _DEEPEST else []
        return self._probes

    def extent(self) -> Extent | None:
        return None

    def cast(self, ray: Ray) -> Hit | None:
        return None
