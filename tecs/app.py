"""`App`: a world, the plugins that every game has, and the loop that runs them."""

import atexit
import builtins
import functools
import gc
import math
import operator
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import audio, cameras, gfx, hud
from .audio import Audio
from .cameras import Eye
from .ecs import Time, World
from .gfx import Extent, Floats, Frame, Hit, Lighting, Ray, Stats, checked_quality
from .hud import Hud
from .input import Input
from .support import (
    AssetFolder,
    Assignable,
    GraphicsError,
    guard_interrupts,
    old_objects_spared,
    release_interrupts,
    uninterrupted,
)

if TYPE_CHECKING:
    from .panda import Renderer, Screen
    from .ui import Ui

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


@uninterrupted
def _begin_frame(screen: "Screen", dt: float) -> bool:
    """Panda3D ends a task that Ctrl-C cuts into, and may leave its messenger locked for good."""
    return screen.begin_frame(dt)


class _AppPlugin(functools.partial[object]):
    """A plugin with its app, which the world takes for one of its own."""

    def __call__(self, /, *world: object, **options: object) -> object:
        return super().__call__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _AppPlugin) and self.func == other.func

    __hash__ = functools.partial.__hash__


class App:
    """Runs an ECS world and draws it with Panda3D. Use it in `with`, or `close` it.

    Quality "low" has no shadows, antialiasing, tone mapping or bloom. Raises `GraphicsError`,
    saying what to install, when there is no OpenGL 3.3. One app that draws can be open at a time.
    A `headless` one needs no OpenGL and shows nothing, and any number of those can be open.
    """

    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        *,
        offscreen: bool = False,
        quality: str = "medium",
        title: str = "Voxolith",
        headless: bool = False,
        assets: str | os.PathLike[str] | None = None,
    ) -> None:
        size = _checked_size(size)
        self._quality = checked_quality(quality)
        if not headless and hasattr(builtins, "base"):
            raise RuntimeError("Another App or ShowBase is open in this process: close it first")
        self.world = world = World()
        world.resources.add(AssetFolder(assets))
        self.offscreen = offscreen or headless
        self._headless = bool(headless)
        self._open = self._running = True
        self._eye = world.resources.add(Eye(world, size, orbits=not self.offscreen))
        world.resources.add(Lighting())
        for plugin in (gfx.plugin, gfx.particles.plugin, cameras.plugin, hud.plugin, audio.plugin):
            plugin(world)
        self.input = world.resources[Input]
        self.hud = world.resources[Hud]
        self.audio = world.resources[Audio]
        self._screen: Screen | None = None
        if not headless:
            from . import panda

            self._screen = panda.Screen(world, size, offscreen, title, quality)
        atexit.register(self.close)
        guard_interrupts(self)

    def add_plugin(self, plugin: Callable[[Self], object], *, name: str | None = None) -> None:
        """Call `plugin(app)`, unless this app already has.

        `name` is what the components that need it give as their `plugin`.
        """
        if not callable(plugin):
            raise TypeError(f"A plugin is a function that takes the app, not {plugin!r}")
        self.world.add_plugin(_AppPlugin(plugin, self), name=name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Run the `SHUTDOWN` systems and free the window. Loaded assets stay usable."""
        if not self._open:
            return
        atexit.unregister(self.close)
        try:
            self.world.shutdown()
        finally:
            self._release()

    @Assignable
    def running(self) -> bool:
        """True from the app's opening until `quit`, or until it or its window is closed."""
        return self._running

    @Assignable
    def assets(self) -> Path:
        """The folder that saves and sounds name files from. Unless given, the working folder."""
        return self.world.resources[AssetFolder].path

    @Assignable
    def headless(self) -> bool:
        """Whether it was opened with no graphics."""
        return self._headless

    @Assignable
    def ui(self) -> "Ui":
        """Menus, hotbars and other screens of widgets. It is set up when it is first used."""
        from .ui import ui_of

        return ui_of(self.world)

    @property
    def renderer(self) -> "Renderer":
        """The back end, for plugins that draw. Raises `GraphicsError` in a headless app."""
        return self._drawing("renderer").renderer

    @property
    def base(self) -> Any:
        """Panda3D's `ShowBase`. Raises `GraphicsError` in a headless app."""
        return self._drawing("base").display

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height in pixels. It follows the window."""
        return self._eye.measure()

    @property
    def quality(self) -> str:
        """The preset: "low", "medium" or "high". It can be changed at any time."""
        return self._quality

    @quality.setter
    def quality(self, quality: str) -> None:
        if checked_quality(quality) != self._quality:
            if not self._headless:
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
        """The draw calls, triangles and uploaded bytes of the last frame. Headless, all are 0."""
        return Stats(0, 0, 0) if self._headless else self.renderer.stats()

    def warm_up(self, progress: Callable[[float], object] | None = None) -> None:
        """Compile or load every kernel and shader now, so that none interrupts the game.

        `progress` gets a fraction up to 1. With none, a window shows a bar.
        """
        if progress is not None and not callable(progress):
            raise TypeError(f"progress is a function of one fraction, not {progress!r}")
        if self._headless:
            self.world.warm_up(progress)
        else:
            self._drawing("warm_up").warm_up(progress)
        gc.collect()  # so many objects are new that Python would soon stop a frame to do it

    def run(self) -> None:
        """Step in real time until `quit` is called or the window is closed.

        A headless app sleeps until each fixed step is due.
        """
        self._check_open()
        guard_interrupts(self)  # the game may have set handlers of its own by now
        self._running, last = True, time.perf_counter()
        self.step(0.0)
        with old_objects_spared():
            while self._running:
                now = time.perf_counter()
                self.step(min(now - last, _LONGEST_STEP))
                last = now
                if self._running and self._headless:
                    time.sleep(max(now + self._until_next_step() - time.perf_counter(), 0.0))
                elif self._running and self.base.mainWinMinimized:
                    time.sleep(_MINIMIZED_PAUSE)

    def quit(self) -> None:
        """End `run` after this frame."""
        self._running = False

    def step(self, dt: float = 1 / 60) -> None:
        """Read input, update the world by `dt` seconds and draw one frame."""
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be a finite number of seconds, zero or more, not {dt}")
        self._check_open()
        if self._screen is not None and not _begin_frame(self._screen, dt):
            self.quit()
            return
        self.input.begin_frame()
        self.world.update(dt)
        if self._screen is not None:  # a system may have closed the app
            self._screen.display.draw()

    def capture(self) -> Frame:
        """Draw the present state, once pending meshing has ended. No time passes."""
        return self._drawing("capture").capture()

    def pick(self, x: float, y: float) -> Hit | None:
        """Return the nearest pickable thing drawn at the centre of pixel (x, y), or None."""
        renderer = self._drawing("pick").renderer
        if not math.isfinite(x + y):
            raise ValueError(f"pick needs a pixel, not ({x}, {y})")
        self.world.refresh()
        if not (0 <= x < self.size[0] and 0 <= y < self.size[1]):
            return None
        return renderer.cast(self._eye.view().ray(math.floor(x) + 0.5, math.floor(y) + 0.5))

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, max_distance: float = math.inf
    ) -> Hit | None:
        """Return the nearest pickable thing along a ray, in full detail, seen or not."""
        renderer = self._drawing("raycast").renderer
        start, way = np.array(origin, np.float64), np.array(direction, np.float64)
        if {start.shape, way.shape} != {(3,)} or not (np.isfinite(start + way).all() and way.any()):
            raise ValueError(f"A ray needs a finite point and direction, not {start} and {way}")
        if not max_distance >= 0:
            raise ValueError(f"max_distance must be zero or more, not {max_distance}")
        self.world.refresh()
        return renderer.cast(Ray(start, way / np.linalg.norm(way), 0.0, max_distance))

    def world_to_screen(self, points: ArrayLike) -> Floats:
        """Return (n, 2) pixel coordinates for (n, 3) points; NaN for those behind the camera.

        The top left pixel covers (0, 0) to (1, 1), so `int` of each gives the pixel.
        """
        if np.shape(points)[-1:] != (3,):
            raise ValueError(f"world_to_screen takes (n, 3) points, not shape {np.shape(points)}")
        return cameras.current_view(self.world).project(points)

    def frame_all(self) -> None:
        """Move the camera, still looking the same way, until everything just fits the picture."""
        if self._headless:
            self.world.refresh(finish=True)
            extent = gfx.extents_of(self.world).of(self.world)
        else:
            self._drawing("frame_all").finish_work()
            extent = self.renderer.extent()
        if extent is not None:
            self.frame(extent.lo, extent.hi)

    def frame(self, lo: ArrayLike, hi: ArrayLike) -> None:
        """Fit a box into the picture. The clip planes and shadow distance are set to suit it."""
        extent = Extent(np.minimum(lo, hi).astype(float), np.maximum(lo, hi).astype(float))
        if extent.lo.shape != (3,) or not np.isfinite(extent).all():
            raise ValueError(f"frame needs two finite corners, not {extent.lo} and {extent.hi}")
        if not extent.radius:
            extent = Extent(extent.lo - 0.5, extent.hi + 0.5)
        furthest = self._eye.frame(extent)
        if 0 < self.lighting.shadow_distance < furthest * 1.5:
            self.lighting.shadow_distance = furthest * 1.5

    @uninterrupted
    def _release(self) -> None:
        screen, self._screen = self._screen, None
        self._open = self._running = False
        try:
            if screen is not None:
                screen.close()
        finally:
            release_interrupts(self)

    def _check_open(self) -> None:
        if not self._open:
            raise RuntimeError("This App is closed")

    def _drawing(self, what: str) -> "Screen":
        self._check_open()
        if self._screen is None:
            raise GraphicsError(
                f"{what} needs the renderer, and this App is headless. "
                "To draw with no window, pass offscreen=True instead."
            )
        return self._screen

    def _until_next_step(self) -> float:
        clock = self.world.resources[Time]
        if not clock.scale > 0:
            return clock.fixed_step
        return min((1 - clock.fraction) * clock.fixed_step / clock.scale, _LONGEST_STEP / 2)
