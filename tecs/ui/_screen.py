"""A tree of widgets that is shown in the window."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from ._containers import Anchor
from ._painter import Atlases, PaintContext, Painter
from ._rect import Rect
from ._theme import Style
from ._widget import Widget, notify

if TYPE_CHECKING:
    from ._ui import Ui

_SMALLEST_SCALE = 0.3
_SCALE_STEP = 0.025


class Screen:
    """What `ui.show` returns. It can be used in `with`, which closes it."""

    def __init__(
        self,
        ui: "Ui",
        root: Anchor,
        *,
        modal: bool,
        pause: bool,
        close_on: tuple[str, ...],
        let_through: tuple[str, ...],
        on_close: Callable[[], object] | None,
    ) -> None:
        self._ui = ui
        self._root = root
        self._widget = root.children[0]
        self._modal, self._pause = modal, pause
        self._close_on, self._let_through, self._on_close = close_on, let_through, on_close
        self._open = True
        self._focused: Widget | None = None  # where the focus returns to from a screen above
        self._fitted_to: object = None
        self._style = ui._style(1.0)
        root._own_screen = self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def widget(self) -> Widget:
        """What was shown."""
        return self._widget

    @property
    def is_open(self) -> bool:
        """True until it is closed, by the game or by the player."""
        return self._open

    def close(self) -> None:
        """Take it away and call its `on_close`, if it is open. Its widgets can be shown again."""
        if self._open:
            self._open = False
            self._ui._remove(self)
            notify(self._on_close)

    def _lay_out(self) -> None:
        ui, root = self._ui, self._root
        size = ui._measure()
        wanted = ui._style(ui._scale_for(size))
        if root._arranged_in is None or (size, wanted) != self._fitted_to:
            self._style = self._fitting(wanted, size)
            root._place(self._style, Rect(0, 0, *size))
            self._fitted_to = size, wanted

    def _fitting(self, style: Style, size: tuple[int, int]) -> Style:
        """Return the style, made smaller if the window could not show everything otherwise."""
        root, (width, height) = self._root, size
        while style.scale > _SMALLEST_SCALE:
            needed = root._size(style, width)[0] / width
            if root._size(style, width)[1] > height:
                needed = max(needed, root._least_height(style, width) / height)
            if needed <= 1:
                break
            # Smaller text also wraps less, so it may shrink by much less than it overflows.
            steps = int(style.scale / min(needed, 1.25) / _SCALE_STEP - 1e-6)
            style = self._ui._style(max(steps * _SCALE_STEP, _SMALLEST_SCALE))
        return style

    def _paint_context(self, atlases: Atlases) -> PaintContext:
        return PaintContext(atlases, atlases.clearings, self._style, self._root._rect)

    def _paint(self, atlases: Atlases) -> bytes:
        context = self._paint_context(atlases)
        backdrop = Painter(context)
        if self is self._ui._top_modal():
            backdrop.box(context.clip, backdrop.theme.backdrop)
        return backdrop.finish() + self._root._paint(context)
