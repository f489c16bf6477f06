"""`repeating` gives what a plain call does, whatever the arguments were the last time."""

from collections import namedtuple
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from tecs.support import repeating

Pair = namedtuple("Pair", "values weights")


@pytest.fixture
def kernels():
    @numba.njit
    def weighed(pair, extra):
        return pair.values[0] * pair.weights[0] + extra

    return SimpleNamespace(weighed=weighed)


def test_the_same_arrays_pass_the_dispatcher_by_and_are_read_afresh(kernels):
    calls, plain = [], kernels.weighed

    class Counting:
        overloads = plain.overloads

        def __call__(self, *arguments):
            calls.append(arguments)
            return plain(*arguments)

    quick = repeating(SimpleNamespace(weighed=Counting()))
    pair = Pair(np.array([2.0]), np.array([3.0]))
    for step in range(4):
        pair.values[0] = step
        assert quick.weighed(pair, step / 2) == 3 * step + step / 2
    assert len(calls) == 1


def test_other_types_are_never_read_as_the_last_ones(kernels):
    quick, rng = repeating(kernels), np.random.default_rng(0)
    pairs = [Pair(np.array([2], kind), np.array([3], kind)) for kind in ("f8", "i8", "f8")]
    for _ in range(60):
        pair, extra = pairs[rng.integers(3)], (1, 0.5)[rng.integers(2)]
        for _ in range(2):
            assert quick.weighed(pair, extra) == 6 + extra
    with pytest.raises(TypeError):
        quick.weighed(pair)
