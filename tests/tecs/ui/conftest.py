import pytest

import tecs


@pytest.fixture
def app():
    with tecs.App((800, 600), headless=True) as app:
        yield app


@pytest.fixture
def keys(app):
    """Taps each control in a frame of its own. "control+a" holds the first."""

    def tap(*chords):
        for chord in chords:
            *held, last = chord.split("+")
            for name in held:
                app.input.press(name)
            app.input.tap(last)
            for name in held:
                app.input.release(name)
            app.step()

    return tap
