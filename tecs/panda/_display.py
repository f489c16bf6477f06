"""Opens the window or the offscreen buffer, with an OpenGL 3.3 core context behind it.

Offscreen apps in one process share one context, kept alive by a one-pixel buffer, so that shaders
are compiled and assets uploaded once however many apps a test suite opens.
"""

import os
import sys
from collections.abc import Callable
from typing import Any

from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

from ..support import GraphicsError, trim_heap
from ._buffers import close_target
from ._compiling import check_shaders
from ._driver import is_modern, no_opengl, open_pipe
from ._window_icon import set_window_icon

_CONFIG = """
gl-version 3 3
gl-cube-map-seamless true
gl-force-fbo-color false
textures-power-2 none
print-pipe-types false
want-render2dp false
notify-level-device fatal
notify-level-egldisplay fatal
notify-level-x11display fatal
notify-level-glxdisplay fatal
"""
# Panda3D poses an Actor again only when the clock has moved, so every drawn frame moves it.
_LEAST_TICK = 1e-9
_STATE_SWEEP_PERIOD = 4  # frames; a sweep visits every render state, and few change

p3d.load_prc_file_data("tecs", _CONFIG)
_shared_host: Any = None


def has_display() -> bool:
    """Return whether there is a desktop that a window could open on."""
    return not sys.platform.startswith("linux") or bool(os.environ.get("DISPLAY"))


def size_of(window: Any) -> tuple[int, int]:
    return max(window.get_x_size(), 1), max(window.get_y_size(), 1)


def _color_buffer() -> Any:
    wanted = p3d.FrameBufferProperties()
    wanted.rgb_color = True
    wanted.set_rgba_bits(8, 8, 8, 0)
    return wanted


def _offscreen_host() -> Any:
    global _shared_host
    if _shared_host is not None and _shared_host.is_valid():
        return _shared_host
    engine = p3d.GraphicsEngine.get_global_ptr()
    modules = ["p3headlessgl"] if sys.platform.startswith("linux") else []
    if has_display():
        modules.append("pandagl")
    tried = []
    for module in modules:
        if pipe := open_pipe(module):
            size, flags = p3d.WindowProperties.size(1, 1), p3d.GraphicsPipe.BF_refuse_window
            _shared_host = engine.make_output(pipe, "context", 0, _color_buffer(), size, flags)
            engine.open_windows()
            if is_modern(_shared_host):
                _shared_host.active = False
                return _shared_host
            _drop_offscreen_host()
            tried.append(pipe)
    raise no_opengl(tried)


def _drop_offscreen_host() -> None:
    global _shared_host
    if _shared_host is not None:
        p3d.GraphicsEngine.get_global_ptr().remove_window(_shared_host)
        _shared_host = None


class Display(ShowBase):
    """A `ShowBase` whose clock and drawing follow the app's steps."""

    def __init__(self, size: tuple[int, int], offscreen: bool, title: str) -> None:
        if not offscreen and not has_display():
            raise GraphicsError("There is no display for a window. Pass offscreen=True.")
        super().__init__(fStartDirect=False, windowType="none")
        self.closed_by_user = False
        self.real_dt = 0.0  # the clock's `dt` before the game's time scale
        self.before_draw: Callable[[], None] | None = None
        self._host: Any = None
        self._clock_mode = self.clock.mode
        self.clock.mode = p3d.ClockObject.M_slave
        self._tasks_before = set(self.task_mgr.getAllTasks())
        notices = p3d.Notify.ptr().get_category("display")
        severity, notices.severity = notices.severity, p3d.NS_fatal
        try:
            self._open(size, offscreen, title)
        except BaseException:
            self.destroy()
            raise
        finally:
            notices.severity = severity
        self.task_mgr.remove("igLoop")
        self.task_mgr.remove("garbageCollectStates")
        self.disable_mouse()

    def _open(self, size: tuple[int, int], offscreen: bool, title: str) -> None:
        wanted = _color_buffer()
        wanted.depth_bits = 24
        if offscreen:
            self._host = _offscreen_host()
            self.pipe = self._host.pipe
            limit = self._host.get_gsg().max_texture_dimension
            if max(size) > limit:
                raise ValueError(f"This driver draws at most {limit} pixels a side, not {size}")
        else:
            _drop_offscreen_host()  # a thread cannot hold an EGL and a GLX context at once
            self.pipe = open_pipe("pandagl")
            wanted.back_buffers = 1
        if self.pipe is None:
            raise GraphicsError("The display cannot be opened. Pass offscreen=True to do without.")
        self.open_window(
            props=p3d.WindowProperties(size=size, title=title),
            fbprops=wanted,
            pipe=self.pipe,
            host=self._host,
            type="offscreen" if offscreen else "onscreen",
            requireWindow=False,
        )
        if not is_modern(self.win):
            raise no_opengl([self.pipe])
        if not offscreen:
            self.setup_mouse(self.win)
            set_window_icon(self.win)
        self.make_camera2d(self.win)
        self.adjustWindowAspectRatio(size[0] / size[1])
        self.pixel2d.set_scale(2 / size[0], 1, 2 / size[1])

    def createBaseAudioManagers(self) -> None:
        """Open the sound device when the first sound is loaded: it is slow, and noisy if absent."""

        def starting_audio(load: Any) -> Any:
            def start_and_load(*arguments: Any, **options: Any) -> Any:
                self.start_audio()
                return load(*arguments, **options)

            return start_and_load

        self.loader.loadSfx = self.loader.load_sfx = starting_audio(self.loader.loadSfx)
        self.loader.loadMusic = self.loader.load_music = starting_audio(self.loader.loadMusic)

    def start_audio(self) -> None:
        if not self.sfxManagerList:
            super().createBaseAudioManagers()

    def finalizeExit(self) -> None:
        self.closed_by_user = True

    def advance(self, real_dt: float, scale: float = 1.0) -> None:
        """Move Panda3D's clock and run its tasks: devices, events, intervals and sound."""
        self.real_dt = real_dt
        self.clock.frame_time += real_dt * scale
        self.clock.dt = real_dt * scale
        # Not `task_mgr.step`, which swaps the SIGINT handler in and out each time.
        self.task_mgr.mgr.poll()

    def draw(self) -> None:
        if self.before_draw is not None:
            self.before_draw()
        self.clock.frame_time += _LEAST_TICK
        self.clock.frame_count += 1
        self.graphics_engine.render_frame()
        p3d.TransformState.garbage_collect()
        if not self.clock.frame_count % _STATE_SWEEP_PERIOD:
            p3d.RenderState.garbage_collect()
        check_shaders(self.win)

    def destroy(self) -> None:
        self.clock.mode = self._clock_mode
        self.before_draw = None
        for task in set(self.task_mgr.getAllTasks()) - self._tasks_before:
            task.remove()
        self._tasks_before = set()  # they hold this object, in a cycle that Python cannot see
        self.ignore_all()
        self.bufferViewer.ignore_all()
        self.transitions.noTransitions()
        if self._host is not None:
            for output in list(self.graphics_engine.windows):
                if output != self._host:
                    close_target(output)
            self.graphicsEngine = None  # or ShowBase would close the shared context too
        super().destroy()
        self.render.node().remove_all_children()
        trim_heap()  # of what a software driver's buffers took
