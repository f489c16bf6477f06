"""Folders meet only at what their packages export."""

import re

import pytest

from tools.check_boundaries import ROOT, faults


@pytest.mark.parametrize(
    ("place", "line", "refused"),
    [
        ("b", "thing._secret", True),
        ("b", "from ..a._own import Thing", True),
        ("b", "from ..a import _own", True),
        ("b", "import pack.a._own", True),
        ("b", "lazy_module('pack.a._own')", True),
        ("b", "from ..a import Thing", False),
        ("b", "thing.__class__._fields", False),
        ("a", "thing._secret", False),
        ("a/inner", "from .._own import Thing", False),
    ],
)
def test_what_is_refused(tmp_path, place, line, refused):
    for folder in ("a", place):
        (tmp_path / "pack" / folder).mkdir(parents=True, exist_ok=True)
    own = "class Thing:\n    def __init__(self):\n        self._secret = 1\n"
    (tmp_path / "pack" / "a" / "_own.py").write_text(own)
    (tmp_path / "pack" / place / "user.py").write_text(line)
    assert len(faults(tmp_path, ["pack"])) == refused


def test_tecs_knows_nothing_of_voxels():
    found = [
        line.strip()
        for pattern in ("*.py", "*.glsl")
        for path in (ROOT / "tecs").rglob(pattern)
        for line in path.read_text(encoding="utf-8").splitlines()
        if re.search("voxel|voxolith", line, re.I)
    ]
    assert found == ['title: str = "Voxolith",']
