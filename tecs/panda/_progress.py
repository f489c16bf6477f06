"""A progress bar that needs no shader and no scene: three cleared parts of the window."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._display import Display

_LEFT, _RIGHT, _BOTTOM, _TOP = 0.25, 0.75, 0.49, 0.51
_COLORS = (0.07, 0.08, 0.1, 1), (0.2, 0.22, 0.26, 1), (0.45, 0.7, 1, 1)
_SORT = 10_000


@contextmanager
def progress_bar(display: Display) -> Iterator[Callable[[float], None]]:
    """Hide the scene, and yield a function that draws the bar filled to a fraction."""
    window, engine = display.win, display.graphics_engine
    hidden = [*window.active_display_regions]
    hidden += [other for other in engine.windows if other != window and other.active]
    for each in hidden:
        each.active = False
    sides = (0, 1, 0, 1), (_LEFT, _RIGHT, _BOTTOM, _TOP), (_LEFT, _RIGHT, _BOTTOM, _TOP)
    regions = [window.make_display_region(*part) for part in sides]
    for order, (region, color) in enumerate(zip(regions, _COLORS, strict=True)):
        region.sort = _SORT + order
        region.set_clear_color_active(True)
        region.set_clear_color(color)

    def show(fraction: float) -> None:
        regions[-1].set_dimensions(_LEFT, _LEFT + (_RIGHT - _LEFT) * fraction, _BOTTOM, _TOP)
        engine.render_frame()
        engine.flip_frame()  # now, and not after the next long wait

    try:
        yield show
    finally:
        for region in regions:
            window.remove_display_region(region)
        for each in hidden:
            each.active = True
