"""Runs one of the mods in `luanti/` on Luanti's server, which listens on the loopback only."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

_SETTINGS = """
bind_address = 127.0.0.1
port = {port}
ipv6_server = false
server_announce = false
serverlist_url =
update_information_url =
mg_name = singlenode
liquid_update = 0.001
server_unload_unused_data_timeout = 600
"""
_WORLD = """
gameid = bench
backend = dummy
player_backend = dummy
auth_backend = files
mod_storage_backend = files
"""


def find_server() -> str | None:
    """Return the server's program, or None. What Debian puts on the path is only a wrapper."""
    return shutil.which("minetestserver", path="/usr/lib/minetest")


def run_mod(server: str, name: str) -> Any:
    """Run a game of that one mod until it shuts down, and return the JSON that it wrote."""
    with tempfile.TemporaryDirectory() as home:
        world, settings = Path(home, "world"), Path(home, "server.conf")
        mod = world / "game" / "mods" / "bench"
        mod.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("luanti") / f"{name}.lua", mod / "init.lua")
        (mod / "mod.conf").write_text("name = bench\n", "utf-8")
        (world / "game" / "game.conf").write_text("title = bench\n", "utf-8")
        (world / "world.mt").write_text(_WORLD, "utf-8")
        settings.write_text(_SETTINGS.format(port=_free_port()), "utf-8")
        command = [server, "--config", str(settings), "--world", str(world)]
        done = subprocess.run(
            command, env=os.environ | {"HOME": home}, capture_output=True, text=True, timeout=120
        )
        if not (world / "result.json").exists():
            raise RuntimeError(f"{name}.lua gave no result:\n{done.stdout}{done.stderr}")
        return json.loads((world / "result.json").read_text("utf-8"))


def _free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
