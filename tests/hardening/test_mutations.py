"""A short, seeded run of the fuzzer's faults. Each file is refused, or is safe to use."""

import re
from random import Random

import pytest

from tools.fuzz.cases import mutated
from tools.fuzz.readers import READERS, Trials

pytestmark = [
    pytest.mark.voxolith(size=(16, 9), quality="low"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),  # absurd numbers overflow
]


@pytest.mark.parametrize("reader", [name for name in READERS if name != "multiplayer"])
def test_only_asset_error_comes_out(reader, voxolith_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trials, rng = Trials(reader, voxolith_app), Random(0)
    assert not any(map(trials.attempt, trials.samples))
    count = 55 if reader == "net" else 150  # each of those has a handshake and many frames
    causes = [trials.attempt(mutated(rng.choice(trials.samples), rng)) for _ in range(count)]
    # The faults get past the outer checks: many files load, and the rest fail in many ways.
    assert causes.count(None) > 10
    assert len({re.sub(r"[-\d]+|'.*'", "", cause) for cause in causes if cause}) > 10
