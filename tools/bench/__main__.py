"""Print every performance target beside its measurement: `python tools/dev.py bench [AREA...]`.

An area is a public module of this package with a `rows()` generator. Each runs in a process of its
own, so that one area's caches and Panda3D state cannot help or hurt another.
"""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path


def run_area(area: str) -> int:
    print(f"\n## {area}", flush=True)
    missed = 0
    for row in importlib.import_module(f"tools.bench.{area}").rows():
        print(row, flush=True)
        missed += row.met is not None and not row.met
    return 1 if missed else 0


def main(chosen: list[str]) -> int:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    areas = [module.name for module in modules if not module.name.startswith("_")]
    if unknown := sorted(set(chosen) - set(areas)):
        sys.exit(f"No benchmark called {', '.join(unknown)}. Choose from: {', '.join(areas)}")
    if len(chosen) == 1:
        return run_area(chosen[0])
    command = [sys.executable, "-m", "tools.bench"]
    failed = [area for area in chosen or areas if subprocess.call([*command, area])]
    print(f"\nMissed or failed: {', '.join(failed)}" if failed else "\nNo target was missed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
