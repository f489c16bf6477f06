import os
import time
from contextlib import nullcontext

import pytest

from voxolith.formats._files import move_to_new_name, write_atomic


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege, and files have no mode")
def test_write_replaces_the_file_behind_a_link_and_keeps_its_mode(tmp_path):
    target, link = tmp_path / "a", tmp_path / "b"
    write_atomic(target, b"old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_atomic(link, b"new")
    assert target.read_bytes() == b"new" and target.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [target, link]


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    target = tmp_path / "house.vox"
    target.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*house\.vox"):
        write_atomic(target, b"new")
    assert target.read_bytes() == b"old" and list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("refusals", [3, 99])
def test_a_replace_waits_briefly_for_a_scanner(tmp_path, monkeypatch, refusals):
    target, replace, pauses = tmp_path / "house.vox", os.replace, []

    def scanned(*paths):
        if len(pauses) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(*paths)

    target.write_bytes(b"old")
    monkeypatch.setattr(os, "replace", scanned)
    monkeypatch.setattr(time, "sleep", pauses.append)
    with nullcontext() if refusals == 3 else pytest.raises(PermissionError, match=r"house\.vox"):
        write_atomic(target, b"new")
    assert target.read_bytes() == (b"new" if refusals == 3 else b"old")
    assert list(tmp_path.iterdir()) == [target] and sum(pauses) < 2


@pytest.mark.parametrize("links", [True, False])
def test_a_move_to_a_new_name_replaces_nothing(tmp_path, monkeypatch, links):
    def unsupported(*_):
        raise PermissionError(1, "Operation not permitted")

    if not links:
        monkeypatch.setattr(os, "link", unsupported)
    a, b, c = (tmp_path / name for name in "abc")
    a.write_text("a")
    b.write_text("b")
    with pytest.raises(FileExistsError):
        move_to_new_name(a, b)
    move_to_new_name(a, c)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "b", "c": "a"}
