"""Mistakes in `App.add_plugin`."""

import pytest

import tecs
import tecs.gfx


def test_a_plugin_that_raised_is_called_again():
    calls = []

    def plugin(app):
        calls.append(app)
        app.add_plugin(plugin)  # as two plugins that need each other do
        if len(calls) == 1:
            raise FileNotFoundError

    with tecs.App(headless=True) as app:
        with pytest.raises(FileNotFoundError):
            app.add_plugin(plugin)
        app.add_plugin(plugin)
        app.add_plugin(plugin)
    assert calls == [app, app]


@pytest.mark.parametrize("mistake", [None, tecs.gfx, "game.melting"])
def test_what_is_no_function_is_refused_each_time(mistake):
    with tecs.App(headless=True) as app:
        for _ in range(2):
            with pytest.raises(TypeError, match="A plugin is a function"):
                app.add_plugin(mistake)
