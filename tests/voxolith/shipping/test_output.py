"""A build replaces only what a build made. `tools/check_build.py` makes and plays a whole one."""

import shutil
import signal

import pytest

from voxolith.cli import main
from voxolith.shipping import _build, _output


def built(parent, text):
    (parent / "game" / "_internal").mkdir(parents=True)
    (parent / "game" / "game").write_text(text)
    _output.write_manifest(parent / "game")
    return parent / "game"


def test_an_earlier_build_is_replaced(tmp_path):
    old = built(tmp_path / "out", "old")
    (old / ".DS_Store").write_text("")
    _output.put_in_place([built(tmp_path / "work", "new")], old.parent, tmp_path / "spare")
    assert (old / "game").read_text() == "new"


@pytest.mark.parametrize("name", ["game", "_internal/world.vxw"])
def test_one_that_was_changed_or_added_to_is_kept(tmp_path, name):
    old = built(tmp_path / "out", "old")
    (old / name).write_text("mine")
    with pytest.raises(FileExistsError, match="would be lost"):
        _output.put_in_place([built(tmp_path / "work", "new")], old.parent, tmp_path / "spare")
    assert (old / name).read_text() == "mine"


def test_a_move_that_fails_puts_the_earlier_build_back(tmp_path):
    old, new = built(tmp_path / "out", "old"), built(tmp_path / "work", "new")
    with pytest.raises(FileNotFoundError):
        _output.put_in_place([new, new.with_name("absent.zip")], old.parent, tmp_path / "spare")
    assert (old / "game").read_text() == "old"


@pytest.mark.parametrize("suffix", ["zip", "tar.gz"])
def test_our_archives_unpack_and_are_told_from_others(tmp_path, suffix):
    folder = built(tmp_path, "program")
    _output.write_archive(folder, ours := tmp_path / f"ours.{suffix}")
    kind = "zip" if suffix == "zip" else "gztar"
    shutil.make_archive(str(tmp_path / "theirs"), kind, folder)
    (tmp_path / f"text.{suffix}").write_text("not an archive")
    assert [path for path in tmp_path.glob(f"*.{suffix}") if _output.is_built(path)] == [ours]
    options = {} if suffix == "zip" else {"filter": "data"}
    shutil.unpack_archive(ours, tmp_path / "unpacked", **options)
    assert (tmp_path / "unpacked" / "game" / "game").read_text() == "program"


@pytest.mark.parametrize("taken", ["game/game.py", "game", _output.archive_name("game")])
def test_the_command_overwrites_nothing_else(tmp_path, capsys, taken):
    for file in (tmp_path / "game" / "game.py", mine := tmp_path / "out" / taken):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("# mine")
    before = sorted(tmp_path.rglob("*"))
    assert main(["build", str(tmp_path / "game"), "-o", str(tmp_path / "out")]) == 1
    assert "was not made by voxolith build" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before and mine.read_text() == "# mine"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP" if hasattr(signal, "SIGHUP") else "SIGBREAK"])
def test_a_build_that_is_stopped_leaves_nothing(tmp_path, monkeypatch, name):
    number = getattr(signal, name)

    def stop(*arguments):
        assert callable(signal.getsignal(number))  # or it would end the tests
        signal.raise_signal(number)

    (tmp_path / "game.py").write_text("")
    monkeypatch.setattr(_build, "_freeze", stop)
    before = signal.signal(number, signal.SIG_DFL)
    try:
        assert main(["build", str(tmp_path), "--name", "game"]) == 130
    finally:
        assert signal.signal(number, before) == signal.SIG_DFL
    assert not (tmp_path / "dist").exists()


def test_what_a_killed_build_left_is_named(tmp_path, caplog):
    (left := tmp_path / ".building-old").mkdir()
    with _build._work_folder(tmp_path):
        assert str(left) in caplog.text
    assert list(tmp_path.iterdir()) == [left]


def test_removal_waits_for_a_file_that_is_still_open(tmp_path, monkeypatch):
    attempts = [shutil.rmtree, lambda *arguments, **options: None]
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", lambda *a, **options: attempts.pop()(*a, **options))
        _output.remove_tree(built(tmp_path, ""))
    assert not list(tmp_path.iterdir())
