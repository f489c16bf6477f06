"""Joining, being refused, leaving, and what a peer may cost."""

import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import tecs
from tecs import net
from tests.corpus import ROOT
from tests.tecs.net.sessions import Session


@net.message
class Say:
    text: str


def test_joining_and_leaving_are_told_on_both_sides():
    session, events = Session(delay=0.05, loss=0.05), []
    session.world.observe(net.PeerJoined, lambda event: events.append(event.peer.name))
    client = session.start("Ada", fingerprint=session.server.fingerprint.upper())
    client.world.observe(net.Connected, lambda event: events.append("in"))
    client.world.observe(net.Disconnected, lambda event: events.append(event.reason))
    session.until(lambda: client.connected)
    session.step(30)
    assert client.error is None and client.fingerprint == session.server.fingerprint
    assert 0.09 < client.rtt < 0.2 and 0.09 < session.peer(client).rtt < 0.2
    client.close()
    session.until(lambda: not session.server.peers, frames=10)
    assert events == ["Ada", "in", "You left."] and client.error is None
    assert [event.reason for event in session.left] == ["The player left."]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"password": "wrong"}, "password is wrong"),
        ({"password": None}, "needs a password"),
        ({"version": "2"}, "version '1' of the game, and this is version '2'"),
        ({"name": "x" * 33}, "from 1 to 32 characters"),
        ({"name": ""}, "from 1 to 32 characters"),
        ({"name": "a\x1b[2J"}, "printable"),
        ({"name": "FIRST"}, "already playing"),
        ({"fingerprint": "ab" * 32}, "posing as the server"),
    ],
)
def test_a_refusal_is_a_sentence_even_on_a_poor_link(options, words):
    session = Session(delay=0.02, loss=0.1, password="secret", version="1")
    first = session.join("first", password="secret", version="1")
    client = session.join(**{"name": "second", "password": "secret", "version": "1"} | options)
    assert words in client.error and client.error.endswith(".") and not client.connected
    assert first.connected and len(session.server.peers) == 1


def test_handshakes_survive_loss_and_reordering():
    session = Session(delay=0.05, jitter=0.04, loss=0.15)
    clients = [session.start() for _ in range(16)]
    session.until(lambda: all(c.connected or c.closed for c in clients), dt=1 / 30)
    assert [client.error for client in clients] == [None] * 16


def test_another_protocol_and_a_full_server_are_refused(monkeypatch):
    session = Session(max_peers=1)
    assert session.join().connected
    assert session.join().error == "The server is full."
    monkeypatch.setattr("tecs.net._client.write_hello", lambda *given: net.varint(7))
    assert "version 1 of the protocol, and this game 7" in session.join().error


def test_nothing_is_said_to_a_server_with_the_wrong_key(monkeypatch):
    session, said = Session(), []
    monkeypatch.setattr("tecs.net.quic.Connection.send_record", lambda *given: said.append(given))
    client = session.join(password="secret", fingerprint="ab" * 32)
    assert session.server.fingerprint in client.error and not said


def test_a_copied_certificate_is_no_use_without_its_key():
    real, poser = Session(), Session()
    certificate = real.server._listener._configuration.certificate
    poser.server._listener._configuration.certificate = certificate
    client = poser.join(fingerprint=real.server.fingerprint)
    assert "failed" in client.error and client.fingerprint is None and not poser.server.peers


def test_a_fingerprint_is_kept_and_remembered(tmp_path):
    def visit(key, **options):
        session = Session(port=4000, identity=tmp_path / key)
        return session.join("Ada", identity=tmp_path / "client", **options), session.server

    (first, server), (again, _), (third, other) = visit("a"), visit("a"), visit("b")
    assert first.connected and again.connected and again.fingerprint == server.fingerprint
    [known] = (tmp_path / "client").glob("known-*")
    assert not third.connected and str(known) in third.error
    assert visit("b", fingerprint=other.fingerprint)[0].connected and visit("b")[0].connected
    (tmp_path / "a" / "server.key").write_text("short")
    with pytest.raises(ValueError, match=r"server\.key is damaged"):
        visit("a")


def test_an_identity_is_its_owners_alone_and_differs_between_servers(tmp_path):
    def identity(session, name, folder):
        client = session.join(name, identity=folder)
        found = session.peer(client).identity
        client.close()
        session.step(3)
        return found

    session = Session()
    own = identity(session, "Ada", tmp_path / "ada")
    assert identity(session, "Ada", tmp_path / "ada") == own
    others = [identity(session, "Ada", folder) for folder in (tmp_path / "eve", None, None)]
    others += [
        identity(session, "Bo", tmp_path / "ada"),
        identity(Session(port=5), "Ada", tmp_path / "ada"),
    ]
    assert len({own, *others}) == 6


def test_a_player_who_returns_replaces_their_dead_connection(tmp_path):
    session = Session(max_peers=1)
    old, new = (session.join("Ada", identity=tmp_path) for _ in range(2))
    session.step(3)
    assert new.connected and "somewhere else" in old.error and len(session.server.peers) == 1


def test_guessing_the_password_is_rationed(monkeypatch):
    monkeypatch.setattr("tecs.net.quic._listener.network_of", lambda address: "one")
    session = Session(password="secret", limits=net.Limits(password_tries=2))
    errors = [session.join(password=guess).error for guess in ("a", "b", "c", "secret")]
    assert ["too many" in error for error in errors] == [False, False, True, True]
    session.step(11, dt=1)
    assert session.join(password="secret").connected


def test_a_subclass_exchanges_greetings_and_bytes():
    class Server(net.Server):
        def admit(self, peer, greeting):
            if greeting != b"friend":
                raise net.Refused("Speak, friend.")
            return b"enter"

    class Client(net.Client):
        def greeting(self):
            return b"friend"

        def welcomed(self, welcome):
            got.append(welcome)

    session, got = Session(kind=Server), []
    assert session.join().error == "Speak, friend."
    client = session.join(kind=Client)
    session.server.on_bytes(16, lambda peer, data: peer.send_bytes(17, data * 30_000, stream=1))
    client.on_bytes(17, got.append)
    client.send_datagram(16, b"abc")
    session.until(lambda: len(got) == 2)
    assert got == [b"enter", b"abc" * 30_000]


def test_a_kick_comes_after_what_was_sent():
    session, heard = Session(delay=0.03, loss=0.2), []
    client = session.join()
    client.on(Say, heard.append)
    session.server.send(Say("last words"))
    session.peer(client).kick("No cheating.")
    session.until(lambda: client.closed)
    assert heard == [Say("last words")] and client.error == "No cheating."


def test_silence_times_out_and_idleness_does_not():
    session = Session()
    idle, dead = session.join(), session.join()
    session.link.cut(dead.local_address)
    session.step(80, dt=0.25)
    assert idle.connected and dead.error == "The connection timed out."
    assert [event.reason for event in session.left] == ["The connection timed out."]
    session.world.shutdown()
    session.step(2)
    assert idle.error == "The server has closed."
    late = session.start()
    session.step(70, dt=0.25)
    assert late.error.startswith("No server answered at 127.0.0.1")


def _raw(client):
    return client._dialer.connection


@pytest.mark.parametrize(
    ("misdeed", "words"),
    [
        (lambda c: [c.send(Say("")) for _ in range(2500)], "too much, too fast"),
        (lambda c: [c.send(Say("x" * 200_000)) for _ in range(8)], "too much, too fast"),
        (lambda c: _raw(c).send_record(3, bytes(2**18 + 1)), "larger than 262144 bytes"),
        (lambda c: _raw(c).send_record(3, b"\3Say"), "ends too soon"),
        (lambda c: _raw(c).send_record(4, b""), "unknown kind 4"),
        (lambda c: _raw(c).send_datagram(b""), "no kind"),
        (lambda c: _raw(c)._quic.send_stream_data(0, b"x"), "stream"),
        (lambda c: _raw(c)._quic._core.send_crypto(3, 0, b"\xff" * 200_000), "TLS message"),
        (lambda c: c.send(Say("crash")), "failed on the message Say"),
    ],
)
def test_a_bad_client_is_dropped_and_the_others_play_on(misdeed, words):
    session, heard = Session(), []

    def hear(peer, message):
        if message.text == "crash":
            raise KeyError(message.text)
        heard.append((peer.name, message.text))

    session.server.on(Say, hear)
    good, bad = session.join("good"), session.join("bad")
    misdeed(bad)
    session.until(lambda: bad.closed)
    good.send(Say("still here"))
    session.step(3)
    assert words in bad.error and heard[-1] == ("good", "still here")
    assert [peer.name for peer in session.server.peers] == ["good"]


def test_a_slow_client_cannot_grow_the_server():
    session = Session(limits=net.Limits(backlog=100_000))
    crowd = session.world.batch_spawn(300, tecs.Transform3D, net.Replicated)
    good, slow = session.join(), session.join()
    good.on(Say, lambda message: None)
    good.on_bytes(16, len)
    peer, random = session.peer(slow), np.random.default_rng(0)
    session.link.cut(slow.local_address)
    for _ in range(100):
        session.world.batch_set(crowd, tecs.Transform3D(random.random((300, 3))))
        peer.send_datagram(16, bytes(1000))
        session.step(dt=1 / 30)
    connection = peer._connection
    assert peer.connected and len(connection._queue.single) <= 64
    assert connection._quic._core.bytes_in_flight < 3 * connection._quic._core.congestion_window
    assert len(peer._view.frames.unconfirmed) <= 32
    for _ in range(20):
        session.server.send(Say("x" * 10_000))
        session.step(2)
        assert peer.backlog() < 120_000
    assert "too slow" in session.left[0].reason and good.connected


def test_half_open_connections_are_few_and_brief(monkeypatch):
    session = Session(limits=net.Limits(handshakes=4))
    with monkeypatch.context() as patch:
        patch.setattr(net.Client, "_say_hello", lambda self, connection: None)
        mute = [session.start() for _ in range(6)]
        session.step(10)
        assert len(session.server._listener.waiting) == 4
        session.clients.clear()
    session.step(12, dt=1)
    assert not session.server._listener._routes and not any(c.connected for c in mute)
    assert session.join().connected


def test_stray_packets_leave_nothing_behind():
    session, random = Session(), np.random.default_rng(1)
    client, stray = session.join(), session.link.open()
    initial = b"\xc0\0\0\0\1\x08" + bytes(8) + b"\0"
    for head in (b"", b"\x40", b"\xc0", initial + b"\0\x44\x9e", initial + b"\x20") * 20:
        stray.send([(head + random.bytes(size), session.server.address) for size in (0, 1200)])
    session.step(2)
    assert client.connected and len(session.server._listener._routed) == 1
    assert max(len(data) for data, _ in stray.receive()) < 100


def _has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


def _run(worlds, done):
    deadline = time.monotonic() + 20
    while not done():
        assert time.monotonic() < deadline
        for world in worlds:
            world.update(1 / 60)
        time.sleep(0.001)


@pytest.mark.parametrize(("bind", "text"), [(None, "localhost:{}"), ("::1", "[::1]:{}")])
def test_real_sockets(bind, text):
    if bind and not _has_ipv6():
        pytest.skip("This machine has no IPv6")
    here, there, heard = tecs.World(), tecs.World(), []
    with net.Server(here, bind=bind) as server:
        assert server.address[0] == (bind or "127.0.0.1")
        with pytest.raises(OSError, match="Cannot listen"):
            net.Server(tecs.World(), bind=bind, port=server.address[1])
        server.on(Say, lambda peer, message: heard.append(message))
        client = net.Client(there, text.format(server.address[1]), name="Ada")
        client.send(Say("early"))
        _run([here, there], lambda: heard)
    _run([there], lambda: client.closed)
    assert heard == [Say("early")] and client.error == "The server has closed."


def test_a_slow_look_up_holds_no_frame(monkeypatch):
    answer = threading.Event()

    def resolve(*given, **options):
        answer.wait(20)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    world = tecs.World()
    client = net.Client(world, ("game.invalid", 4000), name="Ada")
    world.update(1 / 60)
    assert not client.closed
    answer.set()
    _run([world], lambda: client.closed)
    assert client.error == "The name game.invalid could not be found."


def test_a_world_joins_again_but_not_twice_at_once():
    session = Session()
    first = session.join("Ada")
    with pytest.raises(RuntimeError, match="already has a Client"):
        session.start(world=first.world)
    first.close()
    with session.link:
        second = net.Client(first.world, session.server.address, name="Bo")
    session.until(lambda: second.connected)
    assert first.world.resources[net.Client] is second


@pytest.mark.parametrize(
    "make",
    [
        lambda world: net.Server(world, port=70000),
        lambda world: net.Server(world, bind="example"),
        lambda world: net.Server(world, password=""),
        lambda world: net.Server(world, send_rate=0),
        lambda world: net.Server(world, replicate=[int]),
        lambda world: net.Server(world, replicate=tecs.TTL),
        lambda world: net.Server(world, precision={tecs.Transform3D: {"size": 1}}),
        lambda world: net.Client(world, "no port", name="Ada"),
        lambda world: net.Client(world, "127.0.0.1:1", name="Ada", fingerprint="abc"),
        lambda world: net.Limits(timeout=0),
        lambda world: net.Link(loss=2),
    ],
)
def test_bad_arguments_raise_at_the_call(make):
    world = tecs.World()
    with net.Link(), pytest.raises((TypeError, ValueError)):
        make(world)
    assert net.Server not in world.resources and net.Client not in world.resources


def test_qh3_is_needed_only_to_connect():
    code = """
import sys
sys.modules["qh3"] = None
import tecs, tecs.net
assert "numba" not in sys.modules
try:
    tecs.net.Server(tecs.World())
except ImportError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert 'Install the extra "net"' in done.stdout, done.stderr
