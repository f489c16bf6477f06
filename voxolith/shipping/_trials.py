"""Runs a fresh build once for each kind of processor, which compiles its kernels."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from ..launcher import TRIAL_VARIABLE, runnable_targets
from ._sources import ASSET_SUFFIXES

_NATIVE_CRASH = ("Fatal Python error", "Windows fatal exception")
_LINES_SHOWN = 5


def run_trials(program: Path, work: Path) -> list[str]:
    """Return warnings. Raises `ValueError` if the game lacks an asset or a package."""
    folders = [work / target for target in runnable_targets()]
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for folder in folders:
            processes.append(_start(program, folder))
        for process in processes:
            process.wait()
    finally:
        for process in processes:
            process.kill()
            process.wait()
    reports = [_report(*pair) for pair in zip(folders, processes, strict=True)]
    if missing := [line for report in reports for line in report["missing"]]:
        raise ValueError(missing[0])
    return list(dict.fromkeys(line for report in reports for line in report["warnings"]))


def _start(program: Path, folder: Path) -> subprocess.Popen[bytes]:
    """The game gets an empty folder for its saves, as on a player's first start."""
    folder.mkdir()
    request = {
        "target": folder.name,
        "report": str(folder / "report.json"),
        "suffixes": ASSET_SUFFIXES,
    }
    variables = {TRIAL_VARIABLE: json.dumps(request), "TECS_USER_FOLDER": str(folder)}
    with open(folder / "output.txt", "wb") as output:
        return subprocess.Popen(
            [program],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )


def _report(folder: Path, process: subprocess.Popen[bytes]) -> dict[str, Any]:
    file = folder / "report.json"
    report = json.loads(file.read_text()) if file.exists() else {}
    if "missing" not in report:
        said = report.get("failure") or (folder / "output.txt").read_text("utf-8", "replace")
        raise ValueError(_describe_stop(process.returncode, said))
    return report


def _describe_stop(status: int, said: str) -> str:
    """Python's report of a native crash has the cause first, and a traceback has it last."""
    lines = [line.strip() for line in said.splitlines() if line.strip()]
    fatal = [index for index, line in enumerate(lines) if line.startswith(_NATIVE_CRASH)]
    telling = lines[fatal[-1] :][:_LINES_SHOWN] if fatal else lines[-_LINES_SHOWN:]
    code = f"0x{status:08X}" if status > 255 else status  # as Windows lists its codes
    ending = " / ".join(telling) or "it printed nothing"
    return f"The built game stopped in its trial run with status {code}: {ending}"
