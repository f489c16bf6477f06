"""`voxolith serve`: a game's `build(app)` as a server with no graphics."""

import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..app import App
    from ..net import Peer, Server

DEFAULT_PORT = 24800
_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_LOG_BYTES = 10 * 2**20  # in each of two files

_log = logging.getLogger("voxolith.serve")


def serve(given: Namespace) -> None:
    from tecs.support import user_folder

    from .. import net
    from ..app import App
    from ..scene import import_game

    game = given.game.absolute()
    game = game / "game.py" if game.is_dir() else game
    if given.port is not None and not 0 <= given.port < 65536:
        raise ValueError(f"--port is from 0 to 65535, not {given.port}")
    module = import_game(game)
    name = game.resolve().parent.name if game.name == "game.py" else game.stem
    folder = (given.data or user_folder(name) / "server").absolute()
    folder.mkdir(parents=True, exist_ok=True)
    options = {
        "port": given.port,
        "bind": given.bind,
        "password": given.password or os.environ.get("VOXOLITH_PASSWORD") or None,
        "max_peers": given.max_players,
    }
    dedicated = net.Dedicated(
        {option: value for option, value in options.items() if value is not None},
        {"port": DEFAULT_PORT, "identity": folder / "identity"},
    )
    with _logging_to(folder / "server.log"), _stop_signals() as is_stopping:
        with App(headless=True, assets=given.assets or game.parent) as app:
            app.world.resources.add(dedicated)
            _log.info("Starting %s", game)
            with _failure_logged("The game's build(app) failed"):
                module.build(app)
            _run(app, given, folder, is_stopping)
        _log.info("Saved and stopped")


def _run(app: "App", given: Namespace, folder: Path, is_stopping: Callable[[], bool]) -> None:
    from tecs import Phase

    from .. import net, saving

    server = net.server_of(app)
    assert server is not None
    if server.on_join is None:
        server.on_join = _default_on_join(app)
    save = None
    if given.save or saving.Autosave not in app.world.resources:  # or the game has its own
        save = (given.save or folder / "world.vxw").absolute()
        if save.exists():
            app.load(save, remap=True)
            _log.info("Loaded %s", save)
    if not server.listening:
        net.host(app)
    app.warm_up(lambda fraction: sys.exit(0) if is_stopping() else None)
    if save is not None:
        app.autosave(save, given.autosave)
        _log.info("Saving to %s every %g seconds", save, given.autosave)
    _report(app, server)
    app.world.add_system(lambda dt: app.quit(), phase=Phase.LAST, run_if=is_stopping)
    with _failure_logged("The game failed, and will be saved as it is"):
        app.run()
    _log.info("Stopping")
    server.close("The server has stopped.")


def _default_on_join(app: "App") -> Callable[["Peer"], int]:
    """For a game that was written for one: others start as its own player does."""
    from tecs import Transform3D

    from ..physics.characters import Player

    world = app.world
    start, player = Transform3D((0.5, 0, 0.5)), Player()  # a character rises out of the ground
    for own in world.new_query(Player, Transform3D).entities()[:1].tolist():
        start, player = world.gather([own], Transform3D), world.gather([own], Player)
    return lambda peer: int(world.batch_spawn(1, player, start)[0])


def _report(app: "App", server: "Server") -> None:
    from .. import net

    def joined(event: net.PeerJoined) -> None:
        verb = "returned" if event.returning else "joined"
        _log.info("%r %s (%d playing)", event.peer.name, verb, len(server.peers))

    def left(event: net.PeerLeft) -> None:
        _log.info("%r left (%d playing): %r", event.peer.name, len(server.peers), event.reason)

    app.world.observe(net.PeerJoined, joined)
    app.world.observe(net.PeerLeft, left)
    host, port = server.address
    _log.info("Fingerprint %s", server.fingerprint)
    _log.info("Listening on %s:%d", f"[{host}]" if ":" in host else host, port)


@contextmanager
def _failure_logged(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _log.exception(what)
        raise ValueError(f"{what}: {error}") from None


@contextmanager
def _stop_signals() -> Iterator[Callable[[], bool]]:
    """A signal only asks, so that the frame ends and the save is whole. `nohup` still holds."""
    received: list[int] = []
    before = {}
    for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)):
        if number != getattr(signal, "SIGHUP", None) or signal.getsignal(number) != signal.SIG_IGN:
            before[number] = signal.signal(number, lambda number, frame: received.append(number))
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _logging_to(file: Path) -> Iterator[None]:
    """Write the server's news, and everyone's warnings, to standard output and to a file."""
    from logging.handlers import RotatingFileHandler

    root, engine = logging.getLogger(), logging.getLogger("tecs")
    before, level = root.handlers, engine.level
    to_file = RotatingFileHandler(file, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
    handlers: list[logging.Handler] = [logging.StreamHandler(sys.stdout), to_file]
    for handler in handlers:
        handler.setFormatter(
            logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        )
    root.handlers = handlers
    engine.setLevel(logging.INFO)
    _log.setLevel(logging.INFO)
    try:
        yield
    finally:
        root.handlers = before
        engine.setLevel(level)
        to_file.close()
