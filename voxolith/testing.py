"""A pytest plugin for testing games offscreen. Installing Voxolith is enough to turn it on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ._pictures import FrameChecker
    from .app import App


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("voxolith").addoption(
        "--voxolith-update",
        action="store_true",
        help="store the frames given to assert_frame in place of missing or different references",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "voxolith(size, quality, headless): the options of voxolith_app"
    )


@pytest.fixture
def voxolith_app(request: pytest.FixtureRequest) -> Iterator["App"]:
    """A new offscreen App of 320x180, whose time moves only by `step`.

    Give it other options with `@pytest.mark.voxolith(size=(64, 64), quality="low")`, or
    `@pytest.mark.voxolith(headless=True)` for one that needs no OpenGL.
    """
    from .app import App

    options = {"size": (320, 180)}
    for marker in reversed(list(request.node.iter_markers("voxolith"))):
        options |= marker.kwargs
    with App(offscreen=True, **options) as app:  # type: ignore[arg-type]
        yield app


@pytest.fixture
def assert_frame(request: pytest.FixtureRequest) -> "FrameChecker":
    """`assert_frame(frame, name)` compares a capture with `frames/<name>.png` beside the test.

    A failure writes the expected, actual and difference images to `frames/failed/`.
    """
    from ._pictures import FrameChecker

    return FrameChecker(
        request.path.parent / "frames", request.config.getoption("--voxolith-update")
    )
