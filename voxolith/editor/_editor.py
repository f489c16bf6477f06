"""`Editor`: joins a session, the viewport's tools and the panels, once a frame."""

import time
from typing import Any

from imgui_bundle import imgui

from tecs import Phase

from ..app import App
from . import _actions
from ._workbench import Workbench
from .panels import Panels
from .session import Session

_AFTER_EVENTS = 10  # among Panda3D's tasks


class Editor(Workbench):
    """The editor on one app. `session` holds the scene and its commands; `close` removes it all.

    It runs as a Panda3D task, so its commands never fall inside a system or a query.
    """

    def __init__(self, app: App, session: Session) -> None:
        if imgui.get_current_context() is not None:
            raise RuntimeError("An editor, or another ImGui context, is open: close it first")
        super().__init__(app, session)
        self.panels = Panels(self)
        self.free_area = self.panels.free_area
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
        self.navigator.close()
        self.assets.close()
        self.files.close()
        self.gui.close()
        self.app.input.mouse_taken = self.app.input.keyboard_taken = False

    def _run(self, task: Any) -> Any:
        self.update(self.app.base.real_dt)
        return task.cont

    def update(self, dt: float) -> None:
        """Make one frame of the UI. `app.step` does this."""
        started, io = time.perf_counter(), self.gui.io
        self.attempt(self.session.update, dt)
        self.viewport.start_play_if_due()
        self.ui.places = {}
        with self.gui.frame(dt):
            self.navigator.look()
            self.assets.update()
            for part in (self._shortcuts, self.viewport.update, self.panels.draw, self.files.draw):
                with self.guarded():
                    part()
            if self._later or not (imgui.is_any_item_active() or io.mouse_down[0]):
                self._end_gesture()
        while self._later:
            self.attempt(self._later.pop(0))
        self.navigator.suspended = not self.editing
        self.navigator.look()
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
            for action in _actions.pressed(self):
                action.trigger(self)
        elif self.files.dialog is None and not any(self.gui.io.mouse_down):
            for action in _actions.pressed(self):
                if action.while_typing:
                    imgui.internal.clear_active_id()  # the field then hands over what was typed
                    action.trigger(self)
