"""What the session has to say: for a while over the scene, and for good in a panel."""

from imgui_bundle import imgui

from .._widgets import DIM, ERROR, FLOATING, printable
from .._workbench import Workbench
from ..session import Message

_SECONDS = {False: 3.0, True: 10.0}  # by whether it is an error
_MOST_RECENT, _MOST_LISTED = 3, 100


class Messages:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._newest: Message | None = None
        self._recent: list[tuple[Message, float]] = []  # each with the time that it ends

    def draw(self) -> None:
        messages = self._editor.session.messages
        if not messages:
            self._editor.ui.text("No messages.", DIM)
        for message in reversed(messages[-_MOST_LISTED:]):
            self._editor.ui.text(message.text, ERROR if message.error else None)

    def draw_recent(self) -> None:
        now, fresh = imgui.get_time(), list[tuple[Message, float]]()
        for message in reversed(self._editor.session.messages[-_MOST_RECENT:]):
            if message is self._newest:
                break
            fresh.insert(0, (message, now + _SECONDS[message.error]))
        if fresh:
            self._newest = fresh[-1][0]
        self._recent = [entry for entry in self._recent + fresh if entry[1] > now][-_MOST_RECENT:]
        if not self._recent:
            return
        left, _, right, bottom = self._editor.area
        imgui.set_next_window_pos((left + 8, bottom - 8), imgui.Cond_.always, (0, 1))
        imgui.set_next_window_bg_alpha(0.9)
        imgui.begin("Recent messages", None, FLOATING | imgui.WindowFlags_.no_inputs)
        imgui.push_text_wrap_pos(max(right - left - 32, 100))
        for message, _ in self._recent:
            ink = ERROR if message.error else imgui.get_style_color_vec4(imgui.Col_.text)
            imgui.push_style_color(imgui.Col_.text, ink)
            imgui.text_unformatted(printable(self._editor.brief(message.text)))
            imgui.pop_style_color()
            self._editor.ui.mark("Error" if message.error else "Message")
        imgui.pop_text_wrap_pos()
        imgui.end()
