"""What every tool and panel shares: the session, the view, and safe ways to run a command."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from tecs import AssetError
from tecs.panda.plugins import Hit

from ..app import App
from ._navigator import Navigator, Rect
from ._widgets import Widgets
from .gui import Gui
from .session import Item, Session

T = TypeVar("T")

_EXPECTED = (ValueError, TypeError, AssetError, OSError)
_log = logging.getLogger("voxolith")


class Context:
    def __init__(self, app: App, session: Session) -> None:
        self.app = app
        self.session: Session = session
        self.visible = True  # when false, the game has the whole picture and all input
        self.seconds = 0.0  # that the last frame's UI took
        self.entity: int | None = None  # one that is being inspected and is not a scene item
        self.cell: tuple[int, int, int] | None = None  # that was clicked, to inspect its block
        self._in_gesture = False
        self._later: list[Callable[[], object]] = []
        self._faults: set[str] = set()
        self._listed: tuple[int, list[Item]] = (-1, [])
        self.gui, self.ui = Gui(app), Widgets()
        self.navigator = Navigator(app, self.gui)
        self.navigator.find_pivot()
        # The panels replace it.
        self.free_area: Callable[[], Rect] = lambda: (0, 0, *self.gui.size)

    @property
    def editing(self) -> bool:
        return self.visible and not self.session.playing

    @property
    def area(self) -> Rect:
        """The part of the picture that no panel covers."""
        return self.free_area() if self.editing else (0, 0, *self.gui.size)

    @property
    def items(self) -> list[Item]:
        """Every item, as it was when the list last changed: their places are not up to date."""
        session = self.session
        if self._listed[0] != session.list_revision:
            self._listed = session.list_revision, [session.item(id) for id in session.ids]
        return self._listed[1]

    def ancestors(self, id: int) -> list[int]:
        """Return an item's parent, and so on up to the top."""
        found: list[int] = []
        while (parent := self.session.item(found[-1] if found else id).parent) is not None:
            found.append(parent)
        return found

    def pick(self, x: float, y: float) -> Hit | None:
        """Return what is drawn at a point of the UI."""
        return self.app.pick(x * self.gui.zoom, y * self.gui.zoom)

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
