"""The manual's code runs, and its links lead somewhere."""

import builtins
import inspect
import re
import shutil
import sys
import types

import pytest

import tecs
from tecs.ecs._component import INFOS
from tests.corpus import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def offscreen(monkeypatch):
    """Makes every app small and offscreen, and `run` a few frames long."""
    opened, open_app = [], tecs.App.__init__

    def init(app, size=(160, 90), **options):
        open_app(app, size, **options | {"offscreen": True})
        opened.append(app)

    monkeypatch.setattr(tecs.App, "__init__", init)
    monkeypatch.setattr(tecs.App, "run", lambda app: [app.step() for _ in range(2)])
    yield
    for app in opened:
        app.close()
    assert not hasattr(builtins, "base")
    for key in [key for key, info in INFOS.items() if info.cls.__module__.startswith("manual_")]:
        del INFOS[key]  # or it would hide a later test's component of the same name


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.stem
)
def test_the_code_runs(page, offscreen, tmp_path, monkeypatch, request):
    for folder in ("assets", "scenes"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shaders = re.findall(r"^```glsl\n// (\S+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for name, text in shaders:
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType(f"manual_{page.stem}")
    module.__file__ = str(tmp_path / "game.py")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for number, code in enumerate(blocks(page), 1):
        exec(compile(code, f"{page.name}, block {number}", "exec"), vars(module))
    for name, test in vars(module).items():
        if name.startswith("test_"):
            fixtures = {
                name: request.getfixturevalue(name) for name in inspect.signature(test).parameters
            }
            test(**fixtures)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
