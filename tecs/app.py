"""`App`: a world, a window or offscreen buffer, and the loop that joins them."""

import atexit
import builtins
import math
import operator
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import cameras, gfx
from .audio import Audio
from .cameras import Eye
from .ecs import Phase, World
from .gfx import Extent, Floats, Frame, Hit, Lighting, Ray, Stats, View, checked_quality
from .hud import Hud
from .input import Input

if TYPE_CHECKING:
    from .panda import Renderer

__all__ = ["App"]

_LONGEST_STEP = 0.25  # seconds; after a stall the game slows instead of leaping
_MINIMIZED_PAUSE = 0.05  # seconds; nothing is drawn then, so nothing else paces the loop


def _checked_size(size: tuple[int, int]) -> tuple[int, int]:
    try:
        width, height = map(operator.index, size)
    except (TypeError, ValueError):
        raise TypeError(f"size is a width and a height in whole pixels, not {size!r}") from None
    if min(width, height) < 1:
        raise ValueError(f"size must be at least one pixel each way, not {size!r}")
    return width, height


class App:
    """Draws an ECS world with Panda3D. One can be open at a time; use it in `with`, or `close` it.

    Quality "low" has no shadows, antialiasing, tone mapping or bloom. Raises `GraphicsError`,
    saying what to install, when there is no OpenGL 3.3.
    """

    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        offscreen: bool = False,
        quality: str = "medium",
        title: str = "Voxolith",
    ) -> None:
        size, self._quality = _checked_size(size), checked_quality(quality)
        if hasattr(builtins, "base"):
            raise RuntimeError("Another App or ShowBase is open in this process: close it first")
        from .panda import Devices, Display, Renderer

        self.world = World()
        self.input = Input()
        self.hud, self.audio = Hud(self), Audio(self)
        self.offscreen = offscreen
        self._renderer: Renderer | None = None
        self._running = self._settling = False
        self._eye = Eye(self.world, orbits=not offscreen)
        self._plugins: list[Callable[[Any], object]] = []
        self.world.resources.add(Lighting())
        display = Display(size, offscreen, title)
        try:
            self._renderer = Renderer(self.world, display, quality)
            self._devices = None if offscreen else Devices(display, self.input)
            self.world.add_system(self._sync, phase=Phase.RENDER, name="tecs.sync", derived=True)
            self.world.add_system(self._count, phase=Phase.LAST, name="tecs.count", late=True)
            self._add_plugins()
        except BaseException:
            display.destroy()
            raise
        atexit.register(self.close)

    def _add_plugins(self) -> None:
        gfx.plugin(self.world)
        self.add_plugin(cameras.plugin)

    def add_plugin(self, plugin: Callable[[Self], object]) -> None:
        """Call `plugin(app)`, unless this app already has."""
        if plugin not in self._plugins:
            self._plugins.append(plugin)
            plugin(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Run the `SHUTDOWN` systems and free the window. Loaded assets stay usable."""
        if (renderer := self._renderer) is None:
            return
        atexit.unregister(self.close)
        try:
            self.world.shutdown()
        finally:
            self._renderer, self._running = None, False
            self.world.remove_system("tecs.sync")
            self.world.remove_system("tecs.count")
            renderer.close()

    @property
    def renderer(self) -> "Renderer":
        """The back end, for plugins (see `tecs.panda.plugins`). Provisional."""
        if self._renderer is None:
            raise RuntimeError("This App is closed")
        return self._renderer

    @property
    def base(self) -> Any:
        """Panda3D's `ShowBase`."""
        return self.renderer.display

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height in pixels. It follows the window."""
        width, height = self.base.win.size
        return max(width, 1), max(height, 1)

    @property
    def quality(self) -> str:
        """The preset: "low", "medium" or "high". It can be changed at any time."""
        return self._quality

    @quality.setter
    def quality(self, quality: str) -> None:
        if checked_quality(quality) != self._quality:
            self.renderer.set_quality(quality)
            self._quality = quality

    @property
    def lighting(self) -> Lighting:
        """The sun, ambient light, sky, fog and environment."""
        return self.world.resources[Lighting]

    @lighting.setter
    def lighting(self, lighting: Lighting) -> None:
        if not isinstance(lighting, Lighting):
            raise TypeError(f"lighting takes a Lighting, not {lighting!r}")
        self.world.resources.add(lighting)

    @property
    def camera(self) -> int:
        """The id of the entity that is looked through. If it is despawned, a new one is made."""
        return self._eye.find()

    @camera.setter
    def camera(self, entity: int) -> None:
        self._eye.choose(entity)

    @property
    def stats(self) -> Stats:
        """The draw calls, triangles and uploaded bytes of the last frame."""
        return self.renderer.stats()

    def run(self) -> None:
        """Step in real time until `quit` is called or the window is closed."""
        self._running, last = True, time.perf_counter()
        self.step(0.0)
        while self._running:
            now = time.perf_counter()
            self.step(min(now - last, _LONGEST_STEP))
            last = now
            if self._running and self.base.mainWinMinimized:
                time.sleep(_MINIMIZED_PAUSE)

    def quit(self) -> None:
        """End `run` after this frame."""
        self._running = False

    def step(self, dt: float = 1 / 60) -> None:
        """Read input, update the world by `dt` seconds and draw one frame."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a finite number of seconds, zero or more, not {dt}")
        display = self.renderer.display
        display.advance(dt)
        if display.closed_by_user:
            self.quit()
            return
        if self._devices is not None:
            self._devices.poll()
        self.input._begin_frame()
        self.world.update(dt)
        if self._renderer is not None:  # a system may have closed the app
            display.draw()

    def capture(self) -> Frame:
        """Draw the present state, once pending meshing has ended. No time passes."""
        self._settle()
        self.renderer.end_frame()
        return self.renderer.capture()

    def pick(self, x: float, y: float) -> Hit | None:
        """Return the nearest pickable thing drawn at the centre of pixel (x, y), or None."""
        if not math.isfinite(x + y):
            raise ValueError(f"pick needs a pixel, not ({x}, {y})")
        self.world.refresh()
        if not (0 <= x < self.size[0] and 0 <= y < self.size[1]):
            return None
        return self.renderer.cast(self._look().ray(math.floor(x) + 0.5, math.floor(y) + 0.5))

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, max_distance: float = math.inf
    ) -> Hit | None:
        """Return the nearest pickable thing along a ray, in full detail, seen or not."""
        start, way = np.array(origin, np.float64), np.array(direction, np.float64)
        if {start.shape, way.shape} != {(3,)} or not (np.isfinite(start + way).all() and way.any()):
            raise ValueError(f"A ray needs a finite point and direction, not {start} and {way}")
        if not max_distance >= 0:
            raise ValueError(f"max_distance must be zero or more, not {max_distance}")
        self.world.refresh()
        return self.renderer.cast(Ray(start, way / np.linalg.norm(way), 0.0, max_distance))

    def world_to_screen(self, points: ArrayLike) -> Floats:
        """Return (n, 2) pixel coordinates for (n, 3) points; NaN for those behind the camera.

        The top left pixel covers (0, 0) to (1, 1), so `int` of each gives the pixel.
        """
        if np.shape(points)[-1:] != (3,):
            raise ValueError(f"world_to_screen takes (n, 3) points, not shape {np.shape(points)}")
        self.world.refresh()
        return self._look().project(points)

    def frame_all(self) -> None:
        """Move the camera, still looking the same way, until everything just fits the picture."""
        self._settle()
        if (extent := self.renderer.extent()) is not None:
            self.frame(extent.lo, extent.hi)

    def frame(self, lo: ArrayLike, hi: ArrayLike) -> None:
        """Fit a box into the picture. The clip planes and shadow distance are set to suit it."""
        extent = Extent(np.minimum(lo, hi).astype(float), np.maximum(lo, hi).astype(float))
        if extent.lo.shape != (3,) or not np.isfinite(extent).all():
            raise ValueError(f"frame needs two finite corners, not {extent.lo} and {extent.hi}")
        if not extent.radius:
            extent = Extent(extent.lo - 0.5, extent.hi + 0.5)
        furthest = self._eye.frame(extent, self.size)
        if 0 < self.lighting.shadow_distance < furthest * 1.5:
            self.lighting.shadow_distance = furthest * 1.5

    def _settle(self) -> None:
        self.renderer.display.graphics_engine.open_windows()
        self._settling = True
        try:
            self.world.refresh()
        finally:
            self._settling = False

    def _look(self) -> View:
        return self._eye.view(self.size)

    def _sync(self, dt: float) -> None:
        self.renderer.sync(self._look(), self.lighting, settle=self._settling)

    def _count(self, dt: float) -> None:
        self.renderer.end_frame()
