"""World files, with real files, locks and processes."""

import math
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

from tecs.support._errors import AssetError
from voxolith.formats.world_file import (
    GeneratorInfo,
    WorldFile,
    load_all,
    load_world,
    save_all,
    save_world,
)
from voxolith.formats.world_file._file import sqlite_uri
from voxolith.model import EntityModel, Role, RoleMaterial
from voxolith.world import Box, BrickWorld, Stamper

MATERIAL = RoleMaterial(0.1, 0.2, 3, 0.4, True, math.inf, 2.5, True)
MODEL = EntityModel.from_array([[[1, 2]]], [Role("a", "#123"), Role("b", "#456", "Bé", MATERIAL)])
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def make(seed=0):
    voxels = BrickWorld()
    voxels.fill(Box((-40, -9, -3), (50, 0, 7)), voxels.palette.add((0.1, 1 / 3, 0.7)))
    voxels.write((seed * 99, 3, -5), np.random.default_rng(seed).integers(0, 9999, (9, 5, 12)))
    voxels.stamp(MODEL, (2**31 - 5, -(2**31), 0))
    return voxels


def content(voxels):
    return {key: voxels.export_chunk(key) for key in voxels.chunk_keys()}, voxels.palette.roles


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def child(path, code):
    head = "import os, sys\nfrom voxolith.formats.world_file import *\npath = sys.argv[1]\n"
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", head + code, path], text=True, **pipes)


@pytest.fixture
def path(tmp_path):
    return tmp_path / ("a wörld#%20.vxw" if os.name == "nt" else "a wörld?#%20.vxw")


def test_cells_and_palette_come_back(path):
    voxels = make()
    voxels.palette.set_color(2, "#fff")
    save_world(path, voxels)
    loaded = load_world(str(path))
    assert content(loaded) == content(voxels)
    assert loaded.palette[3].material == MATERIAL and loaded.palette.media[3] == 2
    assert loaded.palette.allocate_for(MODEL).base == 2
    assert loaded.palette.add((0.1, 1 / 3, 0.7)) == 1
    assert list(path.parent.iterdir()) == [path]


def test_an_empty_world_may_go_into_an_empty_file(path):
    path.touch()
    with pytest.raises(AssetError, match="empty"):
        load_world(path)
    save_world(path, BrickWorld())
    assert content(load_world(path)) == ({}, ())


def test_only_changes_are_exported_and_written(path, monkeypatch):
    save_world(path, make())
    voxels, before, exported = load_world(path), path.read_bytes(), []
    export = voxels.export_chunk
    monkeypatch.setattr(voxels, "export_chunk", lambda key: exported.append(key) or export(key))
    assert save_all(path, voxels) == 0 and path.read_bytes() == before
    voxels.set(1, -1, 1, 7)
    voxels.fill(Box((32, -32, 0), (64, 0, 32)), 0)
    assert save_all(path, voxels) == 2 and exported == [(0, -1, 0)]
    voxels.palette.set_color(1, "#000")
    assert save_all(path, voxels) == 1
    assert content(load_world(path)) == content(voxels)


def test_saving_to_two_paths_and_over_replaced_files(path):
    voxels, other, old = make(), path.with_name("b.vxw"), path.with_name("old.vxw")
    save_world(path, voxels)
    shutil.copy(path, old)
    meddlers = [
        lambda: save_world(other, voxels),
        lambda: shutil.copy(old, path),
        lambda: save_all(path, make(1), snapshot=b"theirs"),
        path.unlink,
    ]
    for i, meddle in enumerate(meddlers):
        voxels.set(40 * i, 99, 0, 5)
        meddle()
        save_world(path, voxels)
        loaded = load_all(path)
        assert content(loaded.voxels) == content(voxels) and loaded.snapshot is None
    save_world(other, voxels)
    assert content(load_world(other)) == content(voxels)


def test_stampers_are_not_saved(path):
    voxels, stampers = make(), []
    for origin in ((0, -1, 1), (0, 500, 0)):
        stampers.append(Stamper(voxels))
        stampers[-1].place(MODEL, origin)
    save_world(path, voxels)
    assert content(load_world(path)) == content(make())


def test_the_generator_the_snapshot_and_emptied_chunks_are_kept(path):
    info = GeneratorInfo("hills", 2**64 - 1)
    save_all(path, make(), generator=info, snapshot=b"\0ecs")
    voxels = load_world(path)
    voxels.fill(Box((32, -32, 0), (64, 0, 32)), 0)
    save_world(path, voxels)
    with WorldFile(path, writable=True) as file:
        assert (file.read_generator(), file.read_snapshot()) == (info, b"\0ecs")
        assert file.read_chunk((1, -1, 0)) is None
        file.write([((9, 9, 9), None)], remove=[(1, -1, 0)], snapshot=None)
        with pytest.raises(KeyError):
            file.read_chunk((1, -1, 0))
    with WorldFile(path) as file:
        assert file.read_chunk((9, 9, 9)) is None and file.read_snapshot() is None


def test_under_a_generator_a_chunk_that_is_not_loaded_is_not_saved_as_air(path):
    voxels = make()
    save_all(path, voxels, generator=GeneratorInfo("hills", 1))
    voxels.drop_chunk((1, -1, 0))
    Stamper(voxels).place(MODEL, (0, 500, 0))
    assert save_all(path, voxels) == 0
    assert content(load_world(path)) == content(make())


def test_a_write_that_raises_changes_nothing(path):
    with WorldFile(path, writable=True) as file:
        for key in ((1, 1, 1), (2, 2, 2)):
            with pytest.raises(ValueError):
                file.write([((0, 0, 0), None), ((2**40, 0, 0), None)], snapshot=b"x")
            file.write([(key, None)])
    with WorldFile(path) as file:
        assert (file.keys(), file.read_snapshot()) == ([(1, 1, 1), (2, 2, 2)], None)


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("newer", lambda p: sql(p, "PRAGMA user_version = 2")),
        ("not a Voxolith", lambda p: sql(p, "PRAGMA application_id = 0")),
        ("not a Voxolith", lambda p: p.write_text("a letter " * 99)),
        ("not a Voxolith", lambda p: p.write_text("x")),
        ("damaged", lambda p: p.write_bytes(p.read_bytes()[:-4096])),
        ("damaged", lambda p: sql(p, "DROP TABLE chunks")),
        ("damaged", lambda p: sql(p, "DELETE FROM chunks WHERE x = 1")),
        ("damaged", lambda p: sql(p, "DELETE FROM parts WHERE name = 'palette'")),
        ("checksum", lambda p: sql(p, "UPDATE chunks SET y = 77 WHERE x = 1")),
        ("checksum", lambda p: sql(p, "UPDATE chunks SET data = 'text' WHERE x = 1")),
    ],
)
def test_a_bad_file_is_neither_loaded_nor_overwritten(path, cause, spoil):
    voxels = make()
    save_world(path, voxels)
    spoil(path)
    before = path.read_bytes()
    voxels.set(0, 500, 0, 1)
    for call in (load_world, lambda p: save_world(p, voxels), lambda p: save_world(p, make(1))):
        with pytest.raises(AssetError, match=cause) as caught:
            call(path)
        assert str(path) in str(caught.value)
    assert path.read_bytes() == before


def test_a_flipped_bit_is_reported_or_harmless(path):
    save_world(path, make())
    good, want, reported = path.read_bytes(), content(make()), 0
    used, rng = np.flatnonzero(np.frombuffer(good, np.uint8)), np.random.default_rng(0)
    for position in [*range(120), *rng.choice(used, 400)]:
        data = bytearray(good)
        data[position] ^= 1 << int(rng.integers(8))
        path.write_bytes(data)
        try:
            assert content(load_world(path)) == want
        except AssetError:
            reported += 1
    assert reported > 300


def test_paths_that_cannot_be_used(tmp_path):
    for path in (tmp_path, tmp_path / "missing" / "a.vxw"):
        for call in (load_world, lambda p: save_world(p, BrickWorld())):
            with pytest.raises(AssetError):
                call(path)
    with pytest.raises(AssetError, match="no such file"):
        load_world(tmp_path / "a.vxw")
    assert not list(tmp_path.iterdir())


def test_a_file_in_use_is_refused_and_the_changes_wait(path):
    voxels = make()
    save_world(path, voxels)
    voxels.set(0, 500, 0, 1)
    with child(path, "f = WorldFile(path, writable=True); print(flush=True); input()") as process:
        process.stdout.readline()
        for call in (load_world, lambda p: save_world(p, voxels)):
            with pytest.raises(AssetError, match="in use"):
                call(path)
        process.communicate("\n")
    save_world(path, voxels)
    assert content(load_world(path)) == content(voxels)


@posix
@pytest.mark.parametrize("first", [False, True])
def test_a_kill_in_mid_save_leaves_the_last_save(path, first):
    if not first:
        save_world(path, make())
    code = """
import numpy as np
from voxolith.world import ChunkRecord
def chunks():
    noise = ChunkRecord.from_array(np.random.default_rng(0).integers(0, 65536, (32, 32, 32)))
    yield from (((x, -1, 0), noise) for x in range(-2, 99))
    print(flush=True)
    input()
WorldFile(path, writable=True).write(chunks())
"""
    with child(path, code) as process:
        process.stdout.readline()
        process.kill()
    assert path.stat().st_size > 2**21  # the save had reached the file itself
    if first:
        save_world(path, make())
    assert content(load_world(path)) == content(make())


@posix
def test_a_full_disk_leaves_the_last_save_and_a_retry_loses_nothing(path):
    save_world(path, make())
    code = """
import resource, numpy as np
from tecs import AssetError
voxels = load_world(path)
voxels.write((0, -32, 0), np.random.default_rng(0).integers(0, 65536, (128, 32, 32)))
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
try:
    save_world(path, voxels)
except AssetError:
    print("refused", flush=True)
    input()
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
save_world(path, voxels)
"""
    with child(path, code) as process:
        assert process.stdout.readline() == "refused\n"
        assert content(load_world(path)) == content(make())
        process.communicate("\n")
    noise = np.random.default_rng(0).integers(0, 65536, (128, 32, 32))
    assert np.array_equal(load_world(path).read(Box((0, -32, 0), (128, 0, 32))), noise)


@posix
def test_a_first_save_that_is_killed_leaves_no_file_and_the_next_clears_up(path):
    code = """
from voxolith.world import BrickWorld
voxels = BrickWorld()
voxels.set(0, 0, 0, 1)
voxels.export_chunk = lambda key: input("\\n")
save_world(path, voxels)
"""
    with child(path, code) as process:
        process.stdout.readline()
        process.kill()
    assert not path.exists() and list(path.parent.iterdir())
    save_world(path, make())
    assert list(path.parent.iterdir()) == [path]


@posix
def test_the_journal_of_a_deleted_save_does_not_spoil_a_new_one(path):
    save_world(path, make(1))
    code = """
import sqlite3
db = sqlite3.connect(path)
db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE chunks SET data = zeroblob(99999)")
input("\\n")
"""
    with child(path, code) as process:
        process.stdout.readline()
        process.kill()
    path.unlink()
    assert [left.name for left in path.parent.iterdir()] == [f"{path.name}-journal"]
    save_world(path, make())
    assert content(load_world(path)) == content(make())


def test_of_two_first_saves_at_once_the_later_wins_whole(path, monkeypatch):
    voxels = make()
    export = voxels.export_chunk

    def overtaken(key):
        if not path.exists():
            save_world(path, make(1))
        return export(key)

    monkeypatch.setattr(voxels, "export_chunk", overtaken)
    save_world(path, voxels)
    assert content(load_world(path)) == content(make()) and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "uri"),
    [
        (r"\\nas\my games\a#.vxw", "file:////nas/my%20games/a%23.vxw"),
        (r"\\?\UNC\nas\games\a.vxw", "file:////nas/games/a.vxw"),
        (r"C:\Zoë\a.vxw", "file:///C:/Zo%C3%AB/a.vxw"),
        (r"\\?\C:\a.vxw", "file:///C:/a.vxw"),
    ],
)
def test_a_windows_path_gives_sqlite_no_authority(name, uri):
    assert sqlite_uri(PureWindowsPath(name)) == uri


@posix
def test_sqlite_opens_a_path_in_the_form_of_a_share(path):
    save_world(path, make())
    assert sqlite_uri(shared := Path(f"/{path}")).startswith("file:////")
    assert content(load_world(shared)) == content(make())
