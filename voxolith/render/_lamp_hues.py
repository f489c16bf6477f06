"""Tells the light volume which lamps the palette has, so that their light keeps its hue."""

from collections.abc import Callable

from tecs.gfx import Extent
from tecs.panda.plugins import Hit, Layer, LightVolume, Ray, View

from ..world import BrickWorld, Palette


class LampHues(Layer):
    """It does nothing while voxel light is off, or the palette stays as it is."""

    opaque = True

    def __init__(self, volume: LightVolume, voxels: Callable[[], BrickWorld]) -> None:
        self._volume, self._source = volume, voxels
        self._palette: Palette | None = None
        self._revision = 0

    def sync(self, view: View, *, settle: bool) -> None:
        voxels = self._source()
        light, palette = voxels.light, voxels.palette
        if light is None or (palette is self._palette and palette.revision == self._revision):
            return
        optics = light.optics
        self._volume.expect_lamps(optics.emission[:, 1:])
        self._palette, self._revision = palette, optics.palette_revision

    def extent(self) -> Extent | None:
        return None

    def cast(self, ray: Ray) -> Hit | None:
        return None
