"""Fuzz one reader with atheris (`pip install atheris`, Linux), under a memory cap and a timeout.

Each distinct fault is printed once and kept in the folder; `--replay` runs it again. Kernels check
their indices, so they are compiled anew into that folder.
"""

import argparse
import logging
import os
import resource
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random

from tools.dev import ROOT

from .cases import Case, mutated

_MEGABYTES, _SECONDS_EACH, _LARGEST_CASE = 3072, 30, 256 << 10


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz", description=__doc__)
    parser.add_argument(
        "reader", choices=["vox", "gltf", "snapshot", "world", "scene", "net", "multiplayer"]
    )
    parser.add_argument("--seconds", type=float, default=240)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "voxolith-fuzz"))
    parser.add_argument("--replay", type=lambda path: Path(path).read_bytes(), metavar="FAULT")
    return parser.parse_args()


def _public_files(reader: str) -> list[Case]:
    from . import formats

    known = {"vox": ("*.vox", formats.vox_case), "gltf": ("*.glb", formats.glb_case)}
    if reader not in known:
        return []
    pattern, take_apart = known[reader]
    paths = sorted((ROOT.parent / "shared" / "corpus" / reader).rglob(pattern))
    return [take_apart(p.read_bytes()) for p in paths if p.stat().st_size < _LARGEST_CASE // 8]


class _Run:
    def __init__(self, reader: str, seconds: float) -> None:
        self._reader = reader
        self._seconds = seconds
        self._start = 0.0
        self._outcomes: Counter[str] = Counter()
        self._faults: set[str] = set()
        self._open()

    def _open(self) -> None:
        from .readers import Trials, open_app

        self._app = open_app()
        self.trials = Trials(self._reader, self._app)

    def mutate(self, data: bytes, limit: int, seed: int) -> bytes:
        rng = Random(seed)
        # Most faults end the reading, so a sound file is the best start half of the time.
        fresh = len(data) < 2 or rng.random() < 0.5
        new = mutated(rng.choice(self.trials.samples) if fresh else Case.unpack(data), rng).pack()
        return new if len(new) <= limit else data

    def test(self, data: bytes) -> None:
        self._start = self._start or time.monotonic()
        if len(data) > 1:
            self._outcomes[self._outcome(data)] += 1
        if (spent := time.monotonic() - self._start) > self._seconds:
            counts = f"{self._outcomes.total()} inputs {dict(self._outcomes)}"
            print(f"{self._reader}: {spent:.0f} s, {counts}, {len(self._faults)} distinct faults")
            sys.stdout.flush()
            os._exit(1 if self._faults else 0)  # libFuzzer never returns

    def _outcome(self, data: bytes) -> str:
        try:
            cause = self.trials.attempt(Case.unpack(data))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            name = f"fault-{Path(ours.filename).stem}-{ours.lineno}-{type(error).__name__}"
            if name not in self._faults:
                self._faults.add(name)
                Path(name).write_bytes(data)
                print(name, "".join(traceback.format_exception(error, limit=-4)), flush=True)
            self._app.close()
            self._open()
            return "fault"
        return {None: "used", "unwritable": "unwritable"}.get(cause, "refused")


def main() -> None:
    options = _options()
    folder = options.folder.resolve()
    inputs = folder / options.reader / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    os.chdir(inputs.parent)
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(folder / "kernels")}
    logging.getLogger("tecs").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    # libFuzzer polls the resident size. This stops what would outrun that.
    resource.setrlimit(resource.RLIMIT_DATA, (2 * _MEGABYTES << 20,) * 2)
    if options.replay:
        print(_Run(options.reader, 0).trials.attempt(Case.unpack(options.replay)) or "used")
        return

    import atheris

    run = _Run(options.reader, options.seconds)
    for index, case in enumerate(run.trials.samples + _public_files(options.reader)):
        run.trials.attempt(case)  # imports and compiles, outside the timeout
        (inputs / f"sample{index}").write_bytes(case.pack())
    _instrument(atheris)
    limits = f"-rss_limit_mb={_MEGABYTES} -timeout={_SECONDS_EACH} -max_len={_LARGEST_CASE}"
    arguments = [sys.argv[0], str(inputs), "-verbosity=0", *limits.split()]
    atheris.Setup(arguments, run.test, custom_mutator=run.mutate)
    atheris.Fuzz()


def _instrument(atheris) -> None:
    """Trace the readers' functions. Kernels are left alone, as numba cannot compile traced code."""
    import gc
    import types

    traced = ("tecs.gfx", "tecs.ecs", "voxolith.formats", "voxolith.model", "voxolith.scene")
    traced += ("voxolith._saving", "voxolith.world", "tecs.net", "voxolith.net")
    for function in gc.get_objects():
        if type(function) is types.FunctionType and str(function.__module__).startswith(traced):
            names = function.__globals__
            if not names.keys() & {"kernel", "fast_kernel", "helper", "numba", "intrinsic"}:
                atheris.instrument_func(function)


if __name__ == "__main__":
    main()
