"""`tools/dev.py` installs what it can."""

import sys

import pytest

from tools import dev


class Flaky(dev.Environment):
    """An environment in which pip cannot install one part."""

    def __init__(self, folder, failing):
        super().__init__(folder)
        self.python.parent.mkdir(exist_ok=True)
        self.python.touch()
        self.failing, self.calls = failing, []

    def pip(self, arguments):
        self.calls.append(arguments)
        return self.failing not in arguments[-1]


def test_an_extra_that_fails_does_not_stop_the_rest(tmp_path, capsys):
    venv = Flaky(tmp_path, "editor")
    assert dev.install_project(venv, ["editor", "codecs"], retry=False) == ["editor"]
    assert [call[-1] for call in venv.calls] == [".[editor,codecs]", ".", ".[editor]", ".[codecs]"]
    assert all("--only-binary" in call for call in venv.calls)
    assert "without the editor extra" in capsys.readouterr().err

    mended = Flaky(tmp_path, "nothing")
    assert dev.install_project(mended, ["editor", "codecs"], retry=False) == ["editor"]
    assert mended.calls == []
    assert dev.install_project(mended, ["editor", "codecs"], retry=True) == []
    assert dev.install_project(mended, ["editor", "codecs"], retry=False) == []


def test_a_project_that_fails_stops_it(tmp_path):
    with pytest.raises(SystemExit, match="could not be installed"):
        dev.install_project(Flaky(tmp_path, "."), ["editor"], retry=False)


@pytest.mark.parametrize("version", [(3, 10, 0), (3, 15, 0)])
def test_other_pythons_are_told_which_will_do(monkeypatch, version):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"3\.11 to 3\.14"):
        patch.setattr(sys, "version_info", version)
        dev.main(["view"])


def test_pip_is_told_the_same_range():
    oldest, *_, newest = dev.supported_pythons()
    beyond = int(newest.split(".")[1]) + 1
    assert dev.setup_config()["options"]["python_requires"] == f">={oldest},<3.{beyond}"
