"""The TOML and the hand edits are from one save, wherever a save is stopped."""

import os
import shutil
import sqlite3

import pytest

import voxolith as vx
from tecs import AssetError
from tests.levels import loaded, same, seen
from tests.voxolith.editor.session.test_layers import old_scene
from voxolith import Box
from voxolith.editor.session import Brush, Session

FILE_OPERATIONS = [(os, name) for name in ("replace", "rename", "link", "unlink", "fsync", "chmod")]
NEAR = Box((-16, -8, -16), (16, 24, 16))


def change(s, folder, number):
    """Change the TOML, the ground's edits and a stamp's edits."""
    s.add_stamp(folder / "b.vox", (0, 2 * number, 0))
    s.paint_voxels((0, 2 * number + 4, 0), s.add_color(f"#0000{number:02}"), Brush("box", 5))
    s.add_voxels((12, number, 12), s.add_color("#ff0000"))


def stops_of(save, folder, monkeypatch):
    """Return copies of a folder, as a kill before or after each file operation would leave it."""
    copies, busy, listings = [], [], []

    def copy():
        listing = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        if listing not in listings:
            listings.append(listing)
            copies.append(folder.parent / f"{folder.name}-{len(copies)}")
            shutil.copytree(folder, copies[-1])

    def watched(operation):
        def run(*arguments, **options):
            if busy:
                return operation(*arguments, **options)
            busy.append(True)
            try:
                copy()
                return operation(*arguments, **options)
            finally:
                copy()
                busy.clear()

        return run

    with monkeypatch.context() as patch:
        for module, name in [*FILE_OPERATIONS, (sqlite3, "connect")]:
            patch.setattr(module, name, watched(getattr(module, name)))
        save()
    return copies


def scene_files(folder):
    return sorted(p.name for p in folder.iterdir() if "old" in p.name or p.name[0] == ".")


@pytest.mark.parametrize("start", ["no edits", "version 1", "version 2", "another scene"])
def test_a_save_that_is_stopped_anywhere_leaves_one_whole_scene(s, folder, monkeypatch, start):
    path, _ = old_scene(folder, 0)
    if start == "no edits":
        (folder / "old.edits.vxw").unlink()
        path.write_text("version = 1")
    s.open(path)
    if start in ("version 2", "another scene"):
        change(s, folder, 1)
        s.save()
    before = seen(s.app.voxels, NEAR)
    if start == "another scene":
        s.new()
    change(s, folder, 2)
    after, outcomes = seen(s.app.voxels, NEAR), []
    for copy in stops_of(lambda: s.save(path), folder, monkeypatch):
        s.open(copy / "old.toml")
        cells = seen(s.app.voxels, NEAR)
        assert (same(cells, before) or same(cells, after)) and not s.messages
        outcomes.append((same(cells, after), (copy / "old.edits.next.vxw").exists()))
        change(s, copy, 3)
        if outcomes[-1] == (True, True):  # and stopped again, with the last save unfinished
            newest = seen(s.app.voxels, NEAR)
            for again in stops_of(s.save, copy, monkeypatch):
                found = loaded(again / "old.toml", NEAR)
                assert same(found, after) or same(found, newest)
        s.save()
        assert scene_files(copy) == ["old.edits.vxw", "old.toml"]
    assert {*outcomes} == {(False, False), (False, True), (True, True), (True, False)}


def test_an_autosave_that_is_stopped_anywhere_recovers_one_whole_scene(s, folder, monkeypatch):
    s.save(folder / "level.toml")
    states = []
    for number in (1, 2):
        s.autosave()
        change(s, folder, number)
        states.append(seen(s.app.voxels, NEAR))
    copies = stops_of(s.autosave, state := folder.parent / "state", monkeypatch)
    assert len(copies) > 3 and len(list((state / "autosave").iterdir())) == 2
    for copy in copies:
        with vx.App(headless=True) as app:
            later = Session(app, state=copy)
            later.open(folder / "level.toml"), later.recover()
            assert any(same(seen(app.voxels, NEAR), cells) for cells in states)
            later.close()
            assert not list((copy / "autosave").iterdir())


def test_a_save_that_fails_leaves_the_last_one_and_no_litter(s, folder, monkeypatch):
    change(s, folder, 1)
    path, cells = s.save(folder / "old.toml"), seen(s.app.voxels)
    change(s, folder, 2)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        s.save()
    assert same(loaded(path), cells) and scene_files(folder) == ["old.edits.vxw", "old.toml"]
    assert s.dirty and same(loaded(s.save()), seen(s.app.voxels))


def test_files_keep_their_names_and_change_only_with_their_contents(s, folder):
    change(s, folder, 1)
    text, edits = s.save(folder / "old.toml").read_text(), folder / "old.edits.vxw"
    data = edits.read_bytes()
    change(s, folder, 2)
    while s.undo_label and len(s.ids) > 1:
        s.undo()
    assert s.save().read_text() == text
    s.open(s.path)
    s.move(s.ids, (3, 0, 0))
    changed = set(s.save().read_text().splitlines()) - set(text.splitlines())
    assert changed == {"origin = [3, 2, 0]"} and edits.read_bytes() == data
    moved = folder.rename(folder.parent / "elsewhere")
    assert same(loaded(moved / "old.toml"), seen(s.app.voxels))


def test_edits_that_are_all_undone_leave_no_file(s, folder):
    s.add_voxels((0, 0, 0), s.add_color("#ff0000"))
    s.save(folder / "old.toml")
    s.undo()
    assert s.save().read_text() == "version = 1\n" and scene_files(folder) == ["old.toml"]


def test_edits_from_another_save_are_noticed(s, folder, caplog):
    change(s, folder, 1)
    s.save(folder / "old.toml")
    earlier = (edits := folder / "old.edits.vxw").read_bytes()
    s.add_voxels((-12, 0, 0), 1)
    s.save()
    edits.write_bytes(earlier)
    loaded(s.path)
    assert "old.edits.vxw is from another save than old.toml" in caplog.text
    s.open(s.path)
    assert "another save" in s.messages[-1].text
    change(s, folder, 2)
    text = s.save().read_text()
    edits.write_bytes(earlier)
    with pytest.raises(AssetError, match="edits file has nothing called"):
        loaded(s.path)
    s.open(s.path)
    names = [line for line in text.splitlines() if line.startswith("edits =")]
    assert s.item(s.ids[-1]).problem and names[-1] in s.save().read_text()


def test_overwriting_replaces_edits_that_were_changed_in_place(s, folder):
    change(s, folder, 1)
    s.save(folder / "old.toml")
    theirs = vx.load_world(edits := folder / "old.edits.vxw")
    theirs.set(-9, 0, 0, 2)
    vx.save_world(edits, theirs)  # which keeps the checksum
    assert same(loaded(s.save(overwrite=True)), seen(s.app.voxels))
