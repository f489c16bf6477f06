import sys

import pytest

import voxolith as vx


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a variable move the folder")
def test_it_is_made_under_the_systems_data_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("TECS_USER_FOLDER")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    folder = vx.user_folder("Höhle 2")
    assert folder == tmp_path / "data" / "Höhle 2"
    assert folder.is_dir()


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", "what?", "end.", " x", "NUL", "com1.a"])
def test_a_name_that_some_system_cannot_hold_is_refused(name):
    with pytest.raises(ValueError, match="cannot name a folder"):
        vx.user_folder(name)
