"""Runs a measurement on the release that some targets are ratios to, in a process of its own."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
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


def run_script(script: str, *arguments: object, release: bool) -> Any:
    """Run `peers/<script>` on the release or on this checkout. Return its last line, as JSON.

    The script may use only what both have, and cannot import `tools`.
    """
    checkout = release_checkout() if release else ROOT
    command = [sys.executable, ROOT / "tools" / "bench" / "peers" / script, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    done = subprocess.run(
        command, cwd=checkout, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{script} failed in {checkout}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])
