"""Edits, storage, watchers and undo, against a dense array."""

import copy
import gc
import itertools
import threading
import weakref

import numpy as np
import pytest

from voxolith.world import Box, BrickWorld, ChunkRecord

SIZE = (75, 52, 69)


def cut(lo, hi):
    return tuple(map(slice, lo, hi))


def tight(array, corner):
    cells = np.argwhere(array)
    return Box(cells.min(0) + corner, cells.max(0) + 1 + corner) if len(cells) else None


def keys_of(cells):
    return set(map(tuple, np.unique(cells >> 5, axis=0).tolist()))


def random_edit(rng, voxels, dense, corner):
    lo = rng.integers(0, SIZE)
    hi = rng.integers(lo, SIZE, endpoint=True)
    value = int(rng.choice([0, 0, 1, 2, 65535]))
    kind = rng.integers(5)
    if kind == 0:
        voxels.fill(Box(lo + corner, hi + corner), value)
        dense[cut(lo, hi)] = value
    elif kind == 1:
        radius = rng.integers(0, 80) / 4
        centre = rng.integers(80, np.multiply(SIZE, 4) - 80) / 4
        voxels.fill_sphere(centre + corner, radius, value)
        dense[radius**2 >= ((np.indices(SIZE).T + 0.5 - centre) ** 2).sum(-1).T] = value
    elif kind == 2:
        cells = rng.integers(0, 3, hi - lo).astype(rng.choice(["u1", "u2", ">u2", "i8"]))
        cells = [cells, np.asfortranarray(cells), cells[::-1, :, ::-1]][rng.integers(3)]
        voxels.write(lo + corner, cells)
        dense[cut(lo, hi)] = cells
    elif kind == 3:
        voxels.fill(Box(corner, corner + SIZE), value)
        dense[:] = value
    else:
        for cell in rng.integers(0, SIZE, (20, 3)):
            voxels.set(*(cell + corner).tolist(), value)
            dense[tuple(cell)] = value


@pytest.mark.parametrize("corner", [(-37, -20, -5), (2**31 - 75, -(2**31), 10**6 + 3)])
def test_edits_equal_a_dense_array(corner):
    rng, corner = np.random.default_rng(1), np.array(corner)
    voxels, dense = BrickWorld(), np.zeros(SIZE, np.uint16)
    watcher = voxels.watch()
    for _ in range(60):
        before = dense.copy()
        random_edit(rng, voxels, dense, corner)
        assert np.array_equal(voxels.read(Box(corner, corner + SIZE)), dense)
        assert voxels.bounds() == tight(dense, corner)
        for cell in rng.integers(0, SIZE, (10, 3)):
            assert voxels.get(*cell + corner) == dense[tuple(cell)]
        held, changed = set(), set()
        for key in itertools.product(*map(range, corner >> 5, corner + SIZE + 31 >> 5)):
            lo = np.multiply(key, 32) - corner
            part = cut(np.maximum(lo, 0), lo + 32)
            held |= {key} if dense[part].any() else set()
            changed |= {key} if (dense[part] != before[part]).any() else set()
        assert set(voxels.chunk_keys()) == held
        assert watcher.take() == changed


def test_a_margin_watcher_reports_every_chunk_whose_gather_changed():
    rng, corner = np.random.default_rng(2), np.array((-37, -20, -5))
    voxels, dense = BrickWorld(), np.zeros(SIZE, np.uint16)
    watcher, seen = voxels.watch(margin=1), {}
    out = np.empty((34, 34, 34), np.uint16)
    for _ in range(40):
        random_edit(rng, voxels, dense, corner)
        dirty, wide = watcher.take(), np.pad(dense, 64)
        for key in itertools.product(range(-2, 2), range(-1, 2), range(-1, 3)):
            lo = np.multiply(key, 32)
            padded = wide[cut(lo + 63 - corner, lo + 97 - corner)]
            assert key in dirty or np.array_equal(seen.get(key, 0 * padded), padded)
            seen[key] = padded.copy()
            [mixed] = voxels.gather_chunks([key], out[None])
            assert voxels.has_chunk(key) == padded[1:-1, 1:-1, 1:-1].any()
            assert np.array_equal(out.T, padded) if mixed else np.ptp(padded) == 0


@pytest.mark.parametrize("cell", [(5, 6, 7), (0, 6, 7), (5, 31, 0), (31, 0, 31), (1, 30, 1)])
def test_a_margin_is_no_wider_than_one_cell(cell):
    voxels = BrickWorld()
    watcher = voxels.watch(margin=1)
    for value in (1, 2, 0):
        voxels.set(*cell, value)
        assert watcher.take() == keys_of(cell + np.indices((3, 3, 3)).reshape(3, -1).T - 1)


def test_watchers_are_independent_weak_and_can_ignore_streaming():
    voxels = BrickWorld()
    everything, edits, dropped = voxels.watch(), voxels.watch(edits_only=True), voxels.watch()
    dropped = weakref.ref(dropped)
    gc.collect()
    assert dropped() is None
    voxels.set(1, 1, 1, 5)
    voxels.import_chunk((2, 0, 0), voxels.export_chunk((0, 0, 0)))
    assert everything.take() == {(0, 0, 0), (2, 0, 0)}
    voxels.drop_chunk((2, 0, 0))
    assert (everything.take(), edits.take(), edits.take()) == ({(2, 0, 0)}, {(0, 0, 0)}, set())


def test_a_buried_chunk_is_uniform():
    voxels = BrickWorld()
    voxels.fill(Box((-8, -8, -8), (40, 40, 40)), 7)
    assert voxels.gather_chunks([(0, 0, 0)], np.empty((1, 34, 34, 34), np.uint16)) == [False]


def test_memory_follows_the_mixed_bricks():
    voxels, box = BrickWorld(), Box((0, 0, 0), (128, 64, 128))
    voxels.fill(box, 1)
    assert voxels.nbytes < 0.1 * box.volume
    voxels.write(box.lo, np.random.default_rng(0).integers(0, 9, box.size))
    assert 2 * box.volume < voxels.nbytes < 2.4 * box.volume
    kept = voxels.read(Box((0, 0, 0), (8, 8, 128)))
    voxels.fill(Box((8, 0, 0), box.hi), 2)
    voxels.fill(Box((0, 8, 0), box.hi), 2)
    assert voxels.nbytes < 0.2 * box.volume
    assert np.array_equal(voxels.read(Box((0, 0, 0), (8, 8, 128))), kept)


@pytest.mark.parametrize("step", [1, -1])
def test_single_sets_make_a_brick_uniform_again(step):
    voxels = BrickWorld()
    for value in (3, 0):
        for cell in list(np.ndindex(8, 8, 8))[::step]:
            voxels.set(*cell, value)
        record = voxels.export_chunk((0, 0, 0))
        assert len(record.data) == 256 if value else record is None


def test_huge_fills_cost_per_chunk_and_absurd_ones_raise():
    voxels = BrickWorld()
    voxels.fill(Box((-1024, -256, -1024), (1024, 0, 1024)), 1)
    assert voxels.nbytes < 50e6
    assert voxels.bounds() == Box((-1024, -256, -1024), (1024, 0, 1024))
    for box in (Box((0, 0, 0), (10**6,) * 3), Box((0, 0, 0), (30000, 1, 30000))):
        with pytest.raises(ValueError, match="GiB"):
            voxels.fill(box, 2)
    with pytest.raises(ValueError, match="GiB"):
        voxels.fill_sphere((0, 0, 0), 1e5, 2)
    voxels.fill(Box((-(10**9),) * 3, (10**9, 10**9, -1023)), 0)
    voxels.fill(Box((-(10**9), -(10**9), -1023), (10**9,) * 3), 0)
    assert voxels.bounds() is None
    assert voxels.nbytes < 1e5


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda v: v.set(1, 1, 1, 65536)),
        (ValueError, lambda v: v.set(1, 1, 1, -1)),
        (TypeError, lambda v: v.set(1, 1, 1, 2.0)),
        (TypeError, lambda v: v.get(0.5, 1, 1)),
        (ValueError, lambda v: v.get(2**31, 0, 0)),
        (ValueError, lambda v: v.set(0, -(2**31) - 1, 0, 1)),
        (ValueError, lambda v: v.write((0, 0, 0), np.full((2, 2, 2), 70000))),
        (ValueError, lambda v: v.write((0, 0, 0), np.full((2, 2, 2), -1, np.int8))),
        (TypeError, lambda v: v.write((0, 0, 0), np.ones((2, 2, 2)))),
        (ValueError, lambda v: v.write((0, 0, 0), np.ones((2, 2), int))),
        (ValueError, lambda v: v.write((2**31 - 1, 0, 0), np.ones((2, 2, 2), int))),
        (ValueError, lambda v: v.write((0, 0, 0), np.broadcast_to(1, (10**5,) * 3))),
        (TypeError, lambda v: v.fill(((0, 0, 0), (1, 1, 1)), 1)),
        (ValueError, lambda v: v.fill(Box((1, 0, 0), (0, 1, 1)), 1)),
        (ValueError, lambda v: v.fill_sphere((0, 0, 0), -1, 1)),
        (ValueError, lambda v: v.fill_sphere((0, np.nan, 0), 1, 1)),
        (ValueError, lambda v: v.read(Box((0, 0, 0), (10**5,) * 3))),
        (ValueError, lambda v: v.gather_chunks([(0, 0, 0)], np.empty((1, 34, 34, 34), np.uint8))),
        (ValueError, lambda v: v.import_chunk((0, 0, 0), ChunkRecord(b"\1" * 256))),
        (ValueError, lambda v: v.import_chunk((2**26, 0, 0), v.export_chunk((0, 0, 0)))),
    ],
)
def test_bad_arguments_change_nothing(error, call):
    voxels = BrickWorld()
    voxels.set(1, 1, 1, 9)
    watcher = voxels.watch()
    with pytest.raises(error):
        call(voxels)
    assert voxels.get(1, 1, 1) == 9
    assert not watcher.take()


def test_update_voxels_copies_only_the_box():
    dense = np.random.default_rng(0).integers(1, 9, (9, 10, 11), np.uint8)
    voxels = BrickWorld()
    voxels.update_voxels(dense, None)
    voxels.update_voxels(dense, Box((2, -3, 4), (5, 6, 40)))
    assert voxels.bounds() == Box((2, 0, 4), (5, 6, 11))
    assert np.array_equal(voxels.read(voxels.bounds()), dense[2:5, :6, 4:])


def test_records_and_copies_are_independent_of_their_world():
    cells = np.zeros((32, 32, 32), np.int32)
    cells[8:16, :8, 24:] = 700
    cells[3:20, 9:12, 1:5] = np.random.default_rng(0).integers(0, 999, (17, 3, 4))
    record, voxels = ChunkRecord.from_array(cells), BrickWorld()
    voxels.write((-32, 64, 0), cells)
    assert voxels.export_chunk((-1, 2, 0)) == record
    assert np.array_equal(record.to_array(), cells)
    assert ChunkRecord.from_array(0 * cells) is None
    voxels.palette.add("#102030")
    twin = copy.deepcopy(voxels)
    voxels.fill(Box((-32, 64, 0), (0, 75, 32)), 1)
    assert np.array_equal(twin.read(Box((-32, 64, 0), (0, 96, 32))), cells)
    assert twin.palette.roles == voxels.palette.roles


def test_undo_and_redo_touch_only_cells_that_were_left_alone():
    rng, corner = np.random.default_rng(3), np.array((-37, -20, -5))
    voxels, dense, box = BrickWorld(), np.zeros(SIZE, np.uint16), Box(corner, corner + SIZE)
    for _ in range(25):
        before = dense.copy()
        with voxels.record() as edit:
            for _ in range(2):
                random_edit(rng, voxels, dense, corner)
        after = dense.copy()
        for action, old, new in ((edit.undo, after, before), (edit.redo, before, after)):
            random_edit(rng, voxels, dense, corner)
            action()
            np.copyto(dense, new, where=dense == old)
            assert np.array_equal(voxels.read(box), dense)


def test_records_nest_and_survive_an_exception():
    voxels = BrickWorld()
    with pytest.raises(RuntimeError, match="block ends"), voxels.record() as outer:
        voxels.set(0, 0, 0, 1)
        with voxels.record() as inner:
            voxels.set(1, 0, 0, 2)
        outer.undo()
    inner.undo()
    assert (voxels.get(0, 0, 0), voxels.get(1, 0, 0)) == (1, 0)
    outer.undo()
    assert voxels.bounds() is None
    voxels.set(0, 0, 0, 1)
    outer.undo()
    assert voxels.get(0, 0, 0) == 1


def test_a_streamer_loads_chunks_before_edits_and_undo():
    voxels = BrickWorld()
    stored = {(0, 0, 0): ChunkRecord.from_array(np.full((32, 32, 32), 4))}

    def load(box):
        if stored and box.intersection(Box((0, 0, 0), (32, 32, 32))):
            voxels.import_chunk(*stored.popitem())

    voxels.before_edit(load)
    with voxels.record() as edit:
        voxels.fill_sphere((9, 9, 9), 3, 0)
        assert (voxels.get(9, 9, 9), voxels.get(0, 0, 0)) == (0, 4)
        stored[0, 0, 0] = voxels.export_chunk((0, 0, 0))
        voxels.drop_chunk((0, 0, 0))
    edit.undo()
    assert (voxels.read(Box((0, 0, 0), (32, 32, 32))) == 4).all()


def test_gathering_beside_edits_never_sees_another_chunks_cells():
    rng, voxels = np.random.default_rng(4), BrickWorld()
    near, far = rng.integers(1, 3, (48, 48, 48), "u2"), rng.integers(8, 10, (64, 64, 96), "u2")
    voxels.write((-8, -8, -8), near)
    stop, highest = threading.Event(), []

    def gather():
        out = np.zeros((34, 34, 34), np.uint16)
        while not stop.is_set():
            voxels.gather_chunks([(0, 0, 0)], out[None])
            highest.append(out.max())

    thread = threading.Thread(target=gather)
    thread.start()
    try:
        for i in range(150):
            voxels.fill(Box((-8, -8, -8), (40, 40, 40)), i % 2)
            voxels.write((100 + 64 * i, 0, 0), far)
            voxels.write((-8, -8, -8), near)
            if i % 30 == 29:
                voxels.fill(Box((100, 0, 0), (10**6, 64, 96)), 0)
    finally:
        stop.set()
        thread.join()
    assert max(highest) == 2


def test_gathering_many_chunks_packs_those_that_may_have_faces():
    voxels, out = BrickWorld(), np.zeros((3, 34, 34, 34), np.uint16)
    voxels.fill_sphere((-20, 3, 40), 15, 2)
    assert voxels.gather_chunks([(9, 9, 9), (-1, 0, 1), (-1, -1, 0)], out) == [False, True, True]
    for cube, (x, y, z) in zip(out, [(-33, -1, 31), (-33, -33, -1)], strict=False):
        assert np.array_equal(cube.T, voxels.read(Box((x, y, z), (x + 34, y + 34, z + 34))))
    with pytest.raises(ValueError, match="room for 3"):
        voxels.gather_chunks([(0, 0, 0)] * 4, out)
