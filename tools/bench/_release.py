"""Runs a measurement on the release that some targets are ratios to, in a process of its own."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools.dev import ROOT

RELEASE = "feaffb3"


def release_checkout() -> Path:
    """Return a folder with the release's files. It is kept, so its kernels compile only once.

    VOXOLITH_RELEASE may name a checkout to use.
    """
    if given := os.environ.get("VOXOLITH_RELEASE"):
        if not Path(given, "voxolith").is_dir():
            raise RuntimeError(f"VOXOLITH_RELEASE is {given}, which is not a checkout")
        return Path(given)
    folder = ROOT / "build" / f"release-{RELEASE}"
    if not folder.is_dir():
        command = ["git", "archive", RELEASE]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(f"git cannot read the release:\n{done.stderr.decode()}")
        folder.parent.mkdir(exist_ok=True)
        unpacked = tempfile.mkdtemp(dir=folder.parent)
        with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
            archive.extractall(unpacked, filter="data")
        os.rename(unpacked, folder)
    return folder


def _start(script: str, arguments: tuple[object, ...], release: bool) -> subprocess.Popen[str]:
    checkout = release_checkout() if release else ROOT
    command = [sys.executable, ROOT / "tools" / "bench" / "peers" / script, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, cwd=checkout, env=environment, stdin=pipe, stdout=pipe, text=True
    )


def run_script(script: str, *arguments: object, release: bool) -> Any:
    """Run `peers/<script>` on the release or on this checkout. Return its last line, as JSON.

    The script may use only what both have, and cannot import `tools`.
    """
    with _start(script, arguments, release) as process:
        output, _ = process.communicate()
    if process.returncode:
        raise RuntimeError(f"{script} failed, with release={release}")
    return json.loads(output.splitlines()[-1])


@contextmanager
def conversation(script: str, *arguments: object, release: bool) -> Iterator[Callable[[str], Any]]:
    """Like `run_script`, for one that answers each line with one of JSON. Two can take turns."""
    with _start(script, arguments, release) as process:

        def ask(question: str) -> Any:
            assert process.stdin and process.stdout
            print(question, file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RuntimeError(f"{script} failed, with release={release}")
            return json.loads(answer)

        yield ask
