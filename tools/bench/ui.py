"""What a UI of 200 widgets adds to a frame, and the draws that it takes."""

import itertools
from collections.abc import Iterator

import numpy as np

import tecs
from tecs import ui
from tecs.input import window_of
from tecs.panda._capture import count_draws
from tools.bench._harness import Row, at_most, race, show

_ROWS = 40  # of five widgets
_UPDATES = 1000


def _fill(app: tecs.App) -> ui.Bar:
    icons = np.random.default_rng(0).integers(0, 256, (_ROWS, 16, 16, 3), np.uint8)
    widgets = [
        widget
        for n, icon in enumerate(icons)
        for widget in (
            ui.Label(f"Item {n}"),
            ui.Slot(icon, n + 1, width=36),
            ui.Button("Use"),
            ui.Toggle(value=n % 2 == 0),
            ui.Bar(n / _ROWS, width=60, name="bar"),
        )
    ]
    app.ui.show(ui.Panel(ui.Grid(*widgets, columns=15)))
    app.world.update(0)
    assert len(widgets) == 200 and all(widget.rect.bottom <= app.size[1] for widget in widgets)
    return app.ui.find("bar")


def rows() -> Iterator[Row]:
    with tecs.App(headless=True) as bare, tecs.App(headless=True) as full:
        _fill(full)
        updates = (lambda: bare.world.update(1 / 60), lambda: full.world.update(1 / 60))
        empty, still = race(*updates, calls=_UPDATES)
        yield at_most("A still UI of 200 widgets, headless", still, "an empty update", empty, 1.5)

    with tecs.App(offscreen=True, quality="low") as app:
        bar = _fill(app)
        app.step()

        def updates_with_ui() -> None:
            for _ in range(_UPDATES):
                app.world.update(1 / 60)

        def updates_without() -> None:  # only one app can draw at a time, so this one takes turns
            app.world.remove_system("tecs.ui")
            updates_with_ui()
            app.ui._add_system()

        empty, still = (seconds / _UPDATES for seconds in race(updates_without, updates_with_ui))
        yield at_most("A still UI of 200 widgets, drawn", still, "an empty update", empty, 1.5)
        draws = count_draws(window_of(app.world).canvas.region, 0).draw_calls
        yield Row("Its draws", f"{draws}; at most 3", 0 < draws <= 3)
        values = itertools.cycle(np.linspace(0, 1, 50).tolist())

        def change() -> None:
            bar.value = next(values)
            app.world.update(1 / 60)

        [changing] = race(change, calls=50)
        yield Row("An update in which one of them changes", show(changing))
