"""A pytest plugin for testing games offscreen. Installing Voxolith is enough to turn it on."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self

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
    config.addinivalue_line(
        "markers",
        "voxolith_network(delay, jitter, loss, seed, assets): the options of voxolith_network",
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


class Network:
    """A server and its clients in one process, on a simulated link with a fixed clock.

    A packet takes `delay` seconds each way and up to `jitter` more, and `loss` of them never
    arrive. `link` has those as attributes. Inside `with`, every `net.host` and `net.join` uses it.
    `assets` is the asset folder of the apps that it opens.
    """

    def __init__(
        self,
        *,
        delay: float = 0.05,
        jitter: float = 0.0,
        loss: float = 0.05,
        seed: int = 0,
        assets: str | os.PathLike[str] | None = None,
    ) -> None:
        from tecs.net import Link

        self.link = Link(delay=delay, jitter=jitter, loss=loss, seed=seed)
        self.apps: list[App] = []  # those that `step` steps, in order
        self._address: tuple[str, int] | None = None
        self._assets = assets
        self._joins = 0
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        self._opened.enter_context(self.link)
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    def app(self, **options: Any) -> "App":
        """Open an app that is stepped with the others. It draws only if given `offscreen=True`."""
        from .app import App

        options.setdefault("size", (320, 180))
        options.setdefault("headless", not options.get("offscreen"))
        options.setdefault("assets", self._assets)
        app = App(**options)
        self.apps.append(self._opened.enter_context(app))
        return app

    def host(
        self, build: Callable[["App"], object] | None = None, *, plays: bool = False, **options: Any
    ) -> "App":
        """Open a server, and `build` it. It is a dedicated one unless its host `plays` too.

        The options are those of `net.host`, which is called unless `build` has.
        """
        from . import net

        app = self.app()
        if not plays:
            app.world.resources.add(net.Dedicated())
        if build is not None:
            build(app)
        server = net.server_of(app)
        assert server is not None
        if options or not server.listening:
            net.host(app, **options)
        if plays:
            net.client_of(app)
        self._address = server.address
        return app

    def join(
        self,
        build: Callable[["App"], object] | None = None,
        *,
        app: "App | None" = None,
        wait: bool = True,
        **options: Any,
    ) -> "App":
        """Have a new app, or `app`, join the last `host`, and `build` it.

        The options are those of `net.join`. With `wait`, it runs until the client is connected,
        and fails the test if it is refused.
        """
        from . import net

        if self._address is None:
            raise RuntimeError("There is no server to join: call host first")
        app = app or self.app()
        self._joins += 1
        options.setdefault("name", f"player{self._joins}")
        client = net.join(app, self._address, **options)
        if build is not None:
            build(app)
        if wait:
            self.run_until(lambda: client.connected or client.error, 30)
            if client.error:
                pytest.fail(f"The client could not join: {client.error}")
        return app

    def step(self, count: int = 1, dt: float = 1 / 60) -> None:
        """Advance the link, and step each open app, so many times."""
        for _ in range(count):
            self.link.advance(dt)
            for app in list(self.apps):
                if app.running:
                    app.step(dt)

    def run(self, seconds: float) -> None:
        """Step for so many seconds of the link's time."""
        self.step(round(seconds * 60))

    def run_until(self, condition: Callable[[], object], seconds: float = 10) -> None:
        """Step until a condition holds. Fail the test if it does not within `seconds`."""
        for _ in range(round(seconds * 60)):
            if condition():
                return
            self.step()
        if not condition():
            pytest.fail(f"The condition did not hold within {seconds} simulated seconds")

    def freeze(self, app: "App") -> None:
        """Stop stepping an app, as if its process had hung or died. It tells nobody."""
        self.apps.remove(app)


@pytest.fixture
def voxolith_network(request: pytest.FixtureRequest) -> Iterator[Network]:
    """A `Network` with a round trip of 100 ms, which loses 5% of the packets each way.

    Give it other options with `@pytest.mark.voxolith_network(delay=0, loss=0)`.
    """
    options: dict[str, Any] = {}
    for marker in reversed(list(request.node.iter_markers("voxolith_network"))):
        options |= marker.kwargs
    with Network(**options) as network:
        yield network
