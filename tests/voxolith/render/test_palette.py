"""Changes to single roles reach the picture."""

import sys

import numpy as np
import pytest

import voxolith as vx
from tests.drawing import look
from tests.voxolith.render.voxel_views import UNLIT

pytestmark = pytest.mark.voxolith(size=(128, 48), quality="low")


def role(color, **options):
    return vx.Role("any", np.divide(color, 255), material=UNLIT, **options)


def test_each_cell_shows_its_role_after_any_changes(voxolith_app):
    app, palette, rng = voxolith_app, voxolith_app.voxels.palette, np.random.default_rng(0)
    values, shown = [1, 2, 300, 301, 303, 700], {}
    for color in rng.integers(0, 256, (300, 3)):
        shown[palette.add_distinct(role(color))] = color
    app.voxels.write((-3, 0, 0), np.reshape(values, (-1, 1, 1)))
    camera = look(app, (0, 0.5, 4), (0, 0.5, 0))
    pixels = [camera.at((x + 0.5, 0.5, 1)) for x in range(-3, 3)]
    no_role = app.capture().color[pixels[-1]]
    for turn in range(14):
        value, color = int(rng.choice([v for v in values if v in shown])), rng.integers(0, 256, 3)
        if turn in (2, 3, 4):
            value = palette.add_distinct(role(color))
        elif turn % 4 == 1:
            palette.set_role(value, role((255,) * 3, texture=color.reshape(1, 1, 3)))
        else:
            palette.set_role(value, role((9, 9, 9)))
            palette.set_color(value, color / 255)
        shown[value] = color
        for i in range(5000 if turn == 8 else 0):  # more changes than the palette remembers
            palette.set_color(7, (i % 2, 0, 0))
        picture = app.capture().color.astype(int)
        for value, pixel in zip(values, pixels, strict=True):
            assert np.abs(picture[pixel] - shown.get(value, no_role)).max() <= 1, (turn, value)


def test_it_glows_for_as_long_as_any_role_does(voxolith_app):
    app, palette = voxolith_app, voxolith_app.voxels.palette
    app.voxels.set(0, 0, 0, palette.add("#111"))
    palette.add("#222")
    app.step()
    for value, emission, glows in [(1, 2, True), (2, 1, True), (1, 0, True), (2, 0, False)]:
        palette.set_role(value, vx.Role("a", "#fff", material=vx.RoleMaterial(emission=emission)))
        app.step()
        assert any(layer.glows for layer in app.renderer.layers) == glows


def test_a_change_takes_as_many_calls_in_a_large_palette_as_in_a_small_one(voxolith_app):
    app, palette = voxolith_app, voxolith_app.voxels.palette
    app.voxels.set(0, 0, 0, palette.add("#111"))

    def lines_run():
        app.capture()
        lines, before = [], sys.gettrace()
        sys.settrace(trace := lambda *_: lines.append(1) or trace)
        try:
            palette.set_color(1, (len(palette) / 9999, 0, 0))
            app.world.refresh()
        finally:
            sys.settrace(before)
        return len(lines)

    small = lines_run()
    palette.allocate_run((role((1, 2, 3)),) * 9000)
    assert lines_run() < small * 1.2
