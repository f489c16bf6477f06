"""Ten times the input runs about ten times the lines of Python, in about ten times the memory."""

import gc
import sys
import tracemalloc

import pytest

from tools.bench._growth import INPUTS


def cost(work):
    lines = 0

    def count(frame, event, argument):
        nonlocal lines
        lines += 1
        return count

    work()
    gc.collect()  # or earlier garbage runs its finalizers, and free lists hide allocations
    tracing = sys.gettrace()
    tracemalloc.start()
    sys.settrace(count)
    try:
        work()
    finally:
        sys.settrace(tracing)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return lines, peak


@pytest.mark.voxolith(size=(16, 9), quality="low")
@pytest.mark.parametrize("prepare", INPUTS)
def test_cost_grows_with_the_input(voxolith_app, tmp_path, prepare):
    costs = [cost(prepare(voxolith_app, tmp_path, count)) for count in (12, 24, 120)]
    lines, peaks = zip(*costs, strict=True)
    # By differences, so that a large fixed cost cannot hide a growing one.
    early, late = (lines[1] - lines[0]) / 12, (lines[2] - lines[1]) / 96
    assert late <= 1.1 * early + 5 and peaks[2] < 15 * peaks[0]
