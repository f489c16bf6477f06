"""The plugin that draws: it watches a world, and gives its input, UI and sound their devices."""

import math
from collections.abc import Callable

from ..audio import Audio
from ..cameras import Eye, obstacles_of
from ..ecs import Phase, Time, World
from ..gfx import Frame, Lighting
from ..hud import Hud
from ..input import Input, Window
from . import _overlay, _ui_canvas
from ._devices import Devices
from ._display import Display, size_of
from ._progress import progress_bar
from ._renderer import Renderer
from ._speaker import Speaker
from ._window import PandaWindow

_KERNELS_SHARE = 0.9  # of the progress of `warm_up`; the rest is shaders


class Screen:
    """A window or an offscreen buffer. It is a resource of the world until it is closed."""

    def __init__(
        self, world: World, size: tuple[int, int], offscreen: bool, title: str, quality: str
    ) -> None:
        resources = world.resources
        self._world, self._offscreen = world, offscreen
        self._eye, self._time = resources[Eye], resources[Time]
        self._canvas: _overlay.Overlay | None = None
        self._speaker: Speaker | None = None
        self._closed = False
        self.display = display = Display(size, offscreen, title)
        try:
            self.renderer = Renderer(world, display, quality)
            self._devices = None if offscreen else Devices(display, resources[Input])
        except BaseException:
            display.destroy()
            raise
        self._eye.measure = self._measure
        self._window = PandaWindow(display, self.renderer.stage.uploads, offscreen)
        resources.add(self._window, Window)
        resources[Hud].open_canvas = self._open_canvas
        resources[Audio].open_device = self._open_speaker
        obstacles_of(world).cast = self.renderer.cast
        resources.add(self.renderer)
        resources.add(self)
        world.add_system(self._sync, phase=Phase.RENDER, name="tecs.sync", derived=True)
        world.add_system(self._count, phase=Phase.LAST, name="tecs.count", late=True)

    def begin_frame(self, dt: float) -> bool:
        """Run Panda3D's tasks and read the devices. Returns False if the window has been closed."""
        scale = self._time.scale if 0 <= self._time.scale < math.inf else 0.0  # the world raises
        self.display.advance(dt, scale)
        if self.display.closed_by_user:
            return False
        if self._devices is not None:
            self._devices.poll()
        return True

    def finish_work(self) -> None:
        """Bring the scene wholly up to date, background work included."""
        self.display.graphics_engine.open_windows()
        self._world.refresh(finish=True)

    def capture(self) -> Frame:
        self.finish_work()
        self.renderer.end_frame()
        return self.renderer.capture()

    def warm_up(self, progress: Callable[[float], object] | None) -> None:
        if progress is not None:
            self._world.warm_up(lambda fraction: progress(fraction * _KERNELS_SHARE))
        elif self._offscreen:
            self._world.warm_up()
        else:
            with progress_bar(self.display) as show:
                self._world.warm_up(show)
        self._world.refresh()
        self.renderer.prepare_shaders()
        for program in (_overlay.PROGRAM, _ui_canvas.PROGRAM):
            program.shader().prepare(self.display.win.get_gsg().prepared_objects)
        self.display.draw()
        if progress is not None:
            progress(1.0)

    def close(self) -> None:
        self._closed = True
        self._window.close()
        self._world.remove_system("tecs.sync")
        self._world.remove_system("tecs.count")
        del self._world.resources[Renderer]
        del self._world.resources[Screen]
        obstacles_of(self._world).cast = lambda ray: None
        self.renderer.close()

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("This App is closed")

    def _measure(self) -> tuple[int, int]:
        self._check_open()
        return size_of(self.display.win)

    def _open_canvas(self) -> _overlay.Overlay:
        self._check_open()
        if self._canvas is None:
            self._canvas = _overlay.Overlay(self.display.win)
        return self._canvas

    def _open_speaker(self) -> Speaker | None:
        self._check_open()
        if self._speaker is None and not self._offscreen:
            self._speaker = Speaker(self.display)
        return self._speaker

    def _sync(self, dt: float) -> None:
        world = self._world
        self.renderer.sync(self._eye.view(), world.resources[Lighting], settle=world.is_finishing)

    def _count(self, dt: float) -> None:
        self.renderer.end_frame()
