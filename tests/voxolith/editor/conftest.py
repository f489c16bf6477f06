import pytest

from tests.editing import user  # noqa: F401 (a fixture)


@pytest.fixture(autouse=True)
def _own_autosave_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
