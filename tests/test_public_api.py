"""The first promise: a program written against a release keeps working.

`public_api.json` pins what was released. After adding to the API, run `tools/api_reference.py`.
"""

import json
import re

import pytest

from tools import api_reference

PINNED = json.loads(api_reference.PINNED.read_text())


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        ("a b=1 * c=2", True),
        ("a=0 b=1 d=0 * c=2 e=3", True),
        ("a b=1 c=2", True),
        ("x b=1 * c=2", False),
        ("a b=5 * c=2", False),
        ("a * b=1 c=2", False),
        ("a b=1", False),
        ("a b=1 * c=2 e", False),
    ],
)
def test_what_counts_as_a_break(new, kept):
    assert api_reference.still_accepts(["a", "b=1", "*", "c=2"], new.split()) == kept


def test_every_pinned_name_still_takes_its_arguments():
    assert api_reference.breaks(PINNED, api_reference.signatures()) == []


def test_the_pins_and_the_reference_are_up_to_date():
    assert api_reference.signatures() == PINNED
    assert api_reference.REFERENCE.read_text(encoding="utf-8") == api_reference.reference()


def test_an_internal_argument_is_one_that_no_public_call_needs(monkeypatch):
    hidden = set(api_reference.INTERNAL_ARGUMENTS)
    monkeypatch.setattr(api_reference, "INTERNAL_ARGUMENTS", {})
    whole = api_reference.signatures()
    assert api_reference.breaks(PINNED, whole) == []
    longer = [name for name in PINNED if whole[name] != PINNED[name]]
    assert all(any(name.endswith(f".{call}") for name in longer) for call in hidden)


def test_the_manual_and_the_examples_import_only_what_is_listed():
    patterns = ("README.md", "docs/*.md", "scenes/*.py", "voxolith/commands/*/*/*.py")
    text = "\n".join(
        path.read_text(encoding="utf-8")
        for pattern in patterns
        for path in api_reference.ROOT.glob(pattern)
    )
    used = {f"voxolith.{name}" for name in re.findall(r"(?<![\w.])vx\.(\w+)", text)}
    imports = r"^ *from ((?:tecs|voxolith)[\w.]*) import (?:\(([^)]*)|([^#\n]*))"
    for module, *names in re.findall(imports, text, re.M):
        used |= {f"{module}.{name}" for name in re.findall(r"\w+", "".join(names))}
    dotted = r"(?<![\w.])(?:tecs|voxolith)(?:\.[a-z_]+)+\.(?:plugin\b|[A-Z]\w+)"
    used |= set(re.findall(dotted, text))
    assert {"voxolith.App", "tecs.Transform3D", "voxolith.rules.plugin"} <= used
    modules = {*api_reference.MODULES, *api_reference.FURTHER_MODULES}
    assert sorted(used - api_reference.signatures().keys() - modules) == []
