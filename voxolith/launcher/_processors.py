"""The kinds of processor that kernels are compiled ahead for."""

import platform
from collections.abc import Mapping

GENERIC = "generic"
FAST = "x86-64-v3"  # as quick as code for the very processor; the generic is a quarter slower
# By LLVM's names. It reports AVX only if the system saves those registers too.
_FAST_FEATURES = (
    *("cx16", "popcnt", "sahf", "sse3", "ssse3", "sse4.1", "sse4.2"),
    *("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"),
)


def targets_for(features: Mapping[str, bool]) -> list[str]:
    """Return the targets that a processor with these features runs, the quickest first."""
    if all(features.get(name) for name in _FAST_FEATURES):
        return [FAST, GENERIC]
    return [GENERIC]


def runnable_targets() -> list[str]:
    """Return the targets that this machine runs, the quickest first."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return [GENERIC]
    from llvmlite import binding

    try:
        return targets_for(binding.get_host_cpu_features())
    except RuntimeError:  # LLVM cannot tell
        return [GENERIC]
