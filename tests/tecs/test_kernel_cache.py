"""A cached kernel is compiled again after a change to anything that it inlines."""

import subprocess
import sys

from tests.corpus import ROOT

FILES = {
    "numbers_of_mine.py": "FACTOR = 2\n",
    "shapes_of_mine.py": "from typing import NamedTuple\n"
    "class Pair(NamedTuple):\n    a: int\n    b: int\n",
    "helpers_of_mine.py": "from tecs.kernels import helper\nimport numbers_of_mine\n"
    "@helper\ndef scaled(x):\n    return x * numbers_of_mine.FACTOR\n",
    "main.py": "from tecs.kernels import kernel\nfrom helpers_of_mine import scaled\n"
    "from shapes_of_mine import Pair\n"
    "@kernel\ndef first(pair):\n    return scaled(pair.a)\n"
    "print(first(Pair(5, 7)), sum(first.stats.cache_hits.values()))\n",
}


def test_a_constant_a_helper_and_a_tuple_are_each_noticed(tmp_path):
    def run(name="main.py", old="", new=""):
        path = tmp_path / name
        path.write_text(path.read_text().replace(old, new))
        command = [sys.executable, "-B", tmp_path / "main.py"]
        return subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout.split()

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert run() == [b"10", b"0"]
    assert run("numbers_of_mine.py") == [b"10", b"1"]
    assert run("numbers_of_mine.py", "2", "3") == [b"15", b"0"]
    assert run("helpers_of_mine.py", "x *", "x +") == [b"8", b"0"]
    assert run("shapes_of_mine.py", "a: int\n    b", "b: int\n    a") == [b"10", b"0"]
