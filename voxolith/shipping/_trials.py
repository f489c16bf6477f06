"""Runs a fresh build once for each kind of processor, which compiles its kernels."""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from ..launcher import TRIAL_VARIABLE, runnable_targets
from ._sources import ASSET_SUFFIXES

_NATIVE_CRASH = ("Fatal Python error", "Windows fatal exception")
_LINES_SHOWN = 5


def run_trials(program: Path, work: Path) -> list[str]:
    """Return warnings. Raises `ValueError` if the game lacks an asset or a package."""
    with ExitStack() as stack:
        trials = []
        for target in runnable_targets():
            # Not in `work`: a program that the game starts may keep it open, and Windows would
            # then refuse to remove that folder.
            output = stack.enter_context(tempfile.TemporaryFile())
            process = _start(program, work / target, output)
            stack.callback(process.wait)
            stack.callback(process.kill)
            trials.append((work / target, process, output))
        reports = [_report(folder, process.wait(), output) for folder, process, output in trials]
    if missing := [line for report in reports for line in report["missing"]]:
        raise ValueError(missing[0])
    return list(dict.fromkeys(line for report in reports for line in report["warnings"]))


def _start(program: Path, folder: Path, output: IO[bytes]) -> subprocess.Popen[bytes]:
    """The game gets an empty folder for its saves, as on a player's first start."""
    folder.mkdir()
    request = {
        "target": folder.name,
        "report": str(folder / "report.json"),
        "suffixes": ASSET_SUFFIXES,
    }
    variables = {TRIAL_VARIABLE: json.dumps(request), "TECS_USER_FOLDER": str(folder)}
    return subprocess.Popen(
        [program],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
    )


def _report(folder: Path, status: int, output: IO[bytes]) -> dict[str, Any]:
    file = folder / "report.json"
    report = json.loads(file.read_text()) if file.exists() else {}
    if "missing" not in report:
        output.seek(0)
        said = report.get("failure") or output.read().decode("utf-8", "replace")
        raise ValueError(_describe_stop(status, said))
    return report


def _describe_stop(status: int, said: str) -> str:
    """Python's report of a native crash has the cause first, and a traceback has it last."""
    lines = [line.strip() for line in said.splitlines() if line.strip()]
    fatal = [index for index, line in enumerate(lines) if line.startswith(_NATIVE_CRASH)]
    telling = lines[fatal[-1] :][:_LINES_SHOWN] if fatal else lines[-_LINES_SHOWN:]
    code = f"0x{status:08X}" if status > 255 else status  # as Windows lists its codes
    ending = " / ".join(telling) or "it printed nothing"
    return f"The built game stopped in its trial run with status {code}: {ending}"
