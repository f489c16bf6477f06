"""The editor's UI time for a frame, with a small scene and a large one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import voxolith as vx
from tools.bench._harness import Row, at_most, race
from tools.dev import ROOT
from voxolith.editor import attach

_FEW, _MANY = 100, 10_000
_STATES = ("at rest", "orbiting", "all selected")


def _ui_times(count: int) -> list[float]:
    """Return the seconds for a frame in each of `_STATES`. Half of the items have no model."""
    lamp = f"[[instance]]\nsource = '{(ROOT / 'assets' / 'lamp.vox').as_posix()}'"
    kinds = (lamp, "[[marker]]", lamp, "[[sensor]]", lamp, "[[light]]")
    entries = (
        f"{kinds[i % len(kinds)]}\nposition = [{i % 100 * 8}, 0, {i // 100 * 8}]\n"
        for i in range(count)
    )
    with tempfile.TemporaryDirectory() as folder, vx.App(offscreen=True, quality="low") as app:
        path = Path(folder, "lamps.toml")
        path.write_text("version = 1\n" + "".join(entries), encoding="utf-8")
        editor = attach(app)
        editor.session.open(path)
        editor.session.select(editor.session.ids[0])
        for _ in range(5):
            editor.update(1 / 60)
        assert len(editor.session.ids) == count and not editor.session.messages
        assert f"Outliner/{editor.session.selection[0]}" in editor.ui.places

        def orbit() -> None:
            editor.navigator.turn(1, 0)
            editor.update(1 / 60)

        times = list(race(lambda: editor.update(1 / 60), orbit, calls=60))
        editor.session.select(*editor.session.ids)
        for _ in range(5):
            editor.update(1 / 60)
        return [*times, *race(orbit, calls=60)]


def rows() -> Iterator[Row]:
    few, many = _ui_times(_FEW), _ui_times(_MANY)
    for state, small, large in zip(_STATES, few, many, strict=True):
        yield at_most(f"Editor UI, {_MANY:,} items, {state}", large, f"{_FEW} items", small, 1.5)
