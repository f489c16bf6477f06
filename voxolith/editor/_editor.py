"""`Editor`: joins a session, the viewport's tools and the panels, once a frame."""

import contextlib
import logging
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from imgui_bundle import imgui

from tecs import AssetError, Phase

from .. import App
from . import _actions
from ._files import Files
from ._navigator import Navigator, Rect
from ._overlays import Overlays
from ._viewport import Viewport
from ._widgets import Widgets
from .gui import Gui
from .panels import Panels
from .session import Session

T = TypeVar("T")

_EXPECTED = (ValueError, TypeError, AssetError, OSError)
_AFTER_EVENTS = 10  # among Panda3D's tasks
_EMPTY_LOT = np.array([(-40.0, 0.0, -40.0), (40.0, 36.0, 40.0)])  # what an empty scene frames
_log = logging.getLogger("voxolith")


class Editor:
    """The editor on one app. `session` holds the scene and its commands; `close` removes it all.

    It runs as a Panda3D task, so its commands never fall inside a system or a query.
    """

    def __init__(self, app: App, session: Session) -> None:
        if imgui.get_current_context() is not None:
            raise RuntimeError("An editor, or another ImGui context, is open: close it first")
        self.app = app
        self.session: Session = session
        self.visible = True  # when false, the game has the whole picture and all input
        self.seconds = 0.0  # that the last frame's UI took
        self.entity: int | None = None  # one that is being inspected and is not a scene item
        self._in_gesture = False
        self._later: list[Callable[[], object]] = []
        self._has_played, self._frames_to_play = False, 0
        self._faults: set[str] = set()
        self.gui, self.ui = Gui(app), Widgets()
        self.navigator: Navigator = Navigator(app)
        self.navigator.find_pivot()
        self.overlays: Overlays = Overlays(self)
        self.viewport: Viewport = Viewport(self)
        self.files: Files = Files(self)
        self.panels: Panels = Panels(self)
        self._task = app.base.task_mgr.add(self._run, "editor", sort=_AFTER_EVENTS)
        app.world.add_system(self._shut_down, phase=Phase.SHUTDOWN, name="voxolith.editor")

    def close(self) -> None:
        """Take the panels away, and leave the scene as it is."""
        if self._task is not None:
            self.app.world.remove_system("voxolith.editor")
            self._shut_down(0.0)

    def _shut_down(self, dt: float) -> None:
        self._task.remove()
        self._task = None
        self.viewport.rest()
        self.overlays.close()
        self.files.close()
        self.gui.close()
        self.app.input.mouse_taken = self.app.input.keyboard_taken = False

    @property
    def editing(self) -> bool:
        return self.visible and not self.session.playing

    @property
    def area(self) -> Rect:
        """The part of the picture that no panel covers."""
        return self.panels.free_area() if self.editing else (0, 0, *self.app.size)

    def attempt(self, command: Callable[..., T], /, *arguments: Any, **options: Any) -> T | None:
        """Run a command. If it fails, say why and return None."""
        try:
            return command(*arguments, **options)
        except _EXPECTED as error:
            self._report(str(error))
        except Exception as error:
            self._report_fault(error)
        return None

    def change(
        self, label: str, command: Callable[..., object], /, *arguments: Any, **options: Any
    ) -> None:
        """Run a command as part of a drag or of typing, all of which is one undo step."""
        if not self._in_gesture:
            self.session.begin(label)
            self._in_gesture = True
        self.attempt(command, *arguments, **options)

    def later(self, command: Callable[[], object]) -> None:
        """Run a command after this frame's widgets, which may still show what it removes."""
        self._later.append(command)

    def cancel_gesture(self) -> None:
        if self._in_gesture:
            self._in_gesture = False
            self.session.cancel()

    def _end_gesture(self) -> None:
        if self._in_gesture:
            self._in_gesture = False
            self.attempt(self.session.end)

    def brief(self, text: str) -> str:
        """Return a message with its paths as short as the folders in use allow."""
        scene = [self.session.path.parent] if self.session.path else []
        for folder in (*scene, self.files.folder, self.panels.assets.folder):
            if folder.parent != folder:
                text = re.sub(rf"(?<![^\s'\"(]){re.escape(str(folder))}[/\\]", "", text)
        return text

    def _report(self, text: str) -> None:
        if not (self._in_gesture and [m.text for m in self.session.messages[-1:]] == [text]):
            self.session.report(text, error=True)

    def _report_fault(self, error: Exception, *, once: bool = False) -> None:
        text = f"Unexpected {type(error).__name__}: {error}"
        if text not in self._faults:
            _log.error("The editor met an error and carried on", exc_info=error)
        elif once:
            return
        self._faults.add(text)
        self._report(text)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Let the rest of the frame go on if this part of it fails."""
        try:
            with self.gui.recovering():
                yield
        except Exception as error:
            self._report_fault(error, once=True)

    def _run(self, task: Any) -> Any:
        self.update(self.app.base.real_dt)
        return task.cont

    def update(self, dt: float) -> None:
        """Make one frame of the UI. `app.step` does this."""
        started, io = time.perf_counter(), self.gui.io
        self.attempt(self.session.update, dt)
        if self._frames_to_play:
            self._frames_to_play -= 1
            if not self._frames_to_play:
                self.later(self.session.play)
        self.ui.places = {}
        with self.gui.frame(dt):
            self.navigator.look()
            for part in (self._shortcuts, self.viewport.update, self.panels.draw, self.files.draw):
                with self.guarded():
                    part()
            if self._later or not (imgui.is_any_item_active() or io.mouse_down[0]):
                self._end_gesture()
        while self._later:
            self.attempt(self._later.pop(0))
        try:
            self.overlays.update(idle=not self._in_gesture)
        except Exception as error:
            self._report_fault(error, once=True)
        self.app.input.mouse_taken = self.editing or io.want_capture_mouse
        self.app.input.keyboard_taken = self.editing or io.want_capture_keyboard
        self.seconds = time.perf_counter() - started

    def _shortcuts(self) -> None:
        busy = imgui.is_any_item_active() or any(self.gui.io.mouse_down)
        modal = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        if modal and self.files.dialog is None and imgui.is_key_pressed(imgui.Key.escape, False):
            imgui.internal.close_popups_except_modals()
        if not modal and (self.session.playing or not busy):
            _actions.run_pressed(self)

    def frame_all(self) -> None:
        self.viewport.rest()
        self.app.frame_all()
        self.navigator.look()
        if (extent := self.app.renderer.extent()) is not None:
            self.navigator.frame(extent.lo, extent.hi, self.area)
        else:
            self.navigator.face(30, 30)
            self.navigator.frame(_EMPTY_LOT[0], _EMPTY_LOT[1], self.area)

    def frame_selection(self) -> None:
        """Fill the free area with the selection, or with everything if there is none."""
        selection = self.session.selection
        if selection and (bounds := self.session.bounds(*selection)) is not None:
            self.navigator.frame(*bounds, self.area)
        else:
            self.frame_all()

    def toggle_play(self) -> None:
        self.viewport.rest()
        if self.session.playing:
            self.session.stop()
            self.app.input.pointer_captured = False
        elif self._has_played:
            self.session.play()
        else:  # its first step compiles, so a frame that says so is drawn before it
            self.session.report("Preparing...")
            self._has_played, self._frames_to_play = True, 2
