"""`voxolith serve` and two clients, as real processes on loopback. Each is killed in its turn."""

import os
import queue
import re
import signal
import subprocess
import sys
import threading

import pytest

import voxolith as vx
from tecs import Transform3D
from tests.corpus import ROOT
from voxolith import cli, net
from voxolith.scene import import_game

PATIENCE = 240  # seconds for a line, which allows for compiling on a busy machine
GAME = '''
import sys
import voxolith as vx
from voxolith import net

@net.message
class Mark:
    x: int

def warm_up(progress=None):
    """Load the few kernels that this game uses, before anyone is kept waiting."""
    from voxolith.testing import Network

    with Network(delay=0, loss=0) as network:
        host = network.host(on_join=lambda peer: host.world.spawn(vx.Player))
        host.voxels.fill(vx.Box((-8, -1, -8), (8, 0, 8)), 1)
        network.join()
        host.voxels.set(0, 5, 0, 1)
        network.step(4)

def build(app):
    app.warm_up = warm_up
    stone = app.voxels.palette.add("#888888")
    if server := net.server_of(app):
        app.voxels.fill(vx.Box((-8, -1, -8), (8, 0, 8)), stone)
        server.on(Mark, lambda peer, mark: app.voxels.set(mark.x, 5, 0, stone))
        net.host(app, limits=net.Limits(timeout=4))

if __name__ == "__main__":
    import queue, threading

    orders, said = queue.Queue(), None
    threading.Thread(target=lambda: [orders.put(it) for it in sys.stdin], daemon=True).start()
    warm_up()
    app = vx.App(headless=True)
    client = None

    def obey(dt):
        global client, said
        while not orders.empty():
            order, number = orders.get().split()
            if order == "join":
                client = net.join(app, ("127.0.0.1", int(number)), name=sys.argv[1],
                                  identity=sys.argv[1], limits=net.Limits(timeout=4))
                build(app)
            else:
                client.send(Mark(int(number)))
        marks = [x for x in range(8) if app.voxels.get(x, 5, 0)]
        players = app.world.new_query(vx.Player).count()
        now = client and (f"error {client.error}" if client.error else
                          f"{client.connected} {players} {marks}")
        if now != said:
            print(said := now, flush=True)

    app.world.add_system(obey)
    app.run()
'''


class Process:
    def __init__(self, folder, *arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [sys.executable, *arguments]
        self.child = subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes)
        self.lines, self.seen = queue.Queue(), []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.child.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def tell(self, order):
        print(order, file=self.child.stdin, flush=True)

    def expect(self, pattern):
        while (line := self.lines.get(timeout=PATIENCE)) is not None:
            self.seen.append(line)
            if found := re.search(pattern, line):
                return found
        pytest.fail(f"It ended before saying {pattern!r}:\n{''.join(self.seen)}")


@pytest.fixture
def start(tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    started = []
    yield lambda *arguments: started.append(Process(tmp_path, *arguments)) or started[-1]
    for process in started:
        process.child.kill()
        process.child.wait()
        process.child.stdin.close()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signal that a process can catch")
def test_any_one_of_three_processes_may_be_killed(start, tmp_path):
    def serve():
        options = "--port", "0", "--data", "data", "--autosave", "0.5"
        server = start("-m", "voxolith", "serve", "game.py", *options)
        return server, server.expect(r"Listening on 127\.0\.0\.1:(\d+)")[1]

    ada, bob = start("game.py", "ada"), start("game.py", "bob")
    server, port = serve()
    for client in (ada, bob):
        client.tell(f"join {port}")
    ada.tell("mark 1")
    for client in (ada, bob):
        client.expect(r"True 2 \[1\]")

    bob.child.kill()
    ada.tell("mark 2")
    server.expect("'bob' left")
    ada.expect(r"True 1 \[1, 2\]")

    server.child.kill()
    server, port = serve()
    ada.expect(r"error \w.*\.")
    ada.tell(f"join {port}")
    server.expect("'ada' returned")
    ada.tell("mark 3")
    ada.expect(r"True 1 \[1, 2, 3\]")

    server.child.send_signal(signal.SIGTERM)
    ada.expect("error The server has stopped")
    assert server.child.wait(PATIENCE) == 0 and ada.child.poll() is None
    assert vx.load_world(tmp_path / "data" / "world.vxw").get(3, 5, 0)
    assert (tmp_path / "data" / "server.log").read_text().endswith("Saved and stopped\n")


@pytest.mark.voxolith_network(delay=0, loss=0)
def test_a_new_project_is_served_as_it_is(voxolith_network, tmp_path, monkeypatch, capsys):
    network, seen = voxolith_network, {}

    def run(host):
        app = network.app(assets="demo")
        import_game("demo/game.py").build(app)
        network.apps.append(host)
        client = net.join(app, net.server_of(host).address, password="sesame")
        network.run_until(lambda: client.connected)
        own = host.world.new_query(vx.Player, exclude=[net.Account]).entities()[0]
        seen["start"] = host.world.get(own, Transform3D).position.copy()
        seen["place"] = app.world.get(client.player, Transform3D).position.copy()
        seen["streams"] = app.streamer is not None
        raise RuntimeError("a bug in the game")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOXOLITH_PASSWORD", "sesame")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(vx.App, "warm_up", lambda app, progress: None)
    monkeypatch.setattr(vx.App, "run", run)
    assert cli.main(["new", "demo"]) == 0
    assert cli.main(["serve", "demo", "--data", "data"]) == 1
    assert seen["streams"] and seen["place"] == pytest.approx(seen["start"], abs=0.05)
    output = capsys.readouterr()
    assert "Listening on 127.0.0.1:24800" in output.out and "a bug in the game" in output.err
    assert (tmp_path / "data" / "world.vxw").exists()
