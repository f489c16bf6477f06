"""`get_many` and `set_many`, against one cell at a time."""

import numpy as np
import pytest

from voxolith import Box, BrickWorld, EntityModel, Role, Stamper

LIMIT = 2**31


def chunks(voxels):
    return {key: voxels.export_chunk(key) for key in voxels.chunk_keys()}


@pytest.mark.parametrize("seed", range(12))
def test_they_agree_with_get_and_set(seed):
    rng = np.random.default_rng(seed)
    fast, slow = BrickWorld(), BrickWorld()
    corner = [(0, 0, 0), (LIMIT - 2000, -LIMIT + 2000, 77)][seed % 2]
    for voxels in (fast, slow):
        voxels.fill(Box(np.add(corner, -16), np.add(corner, (16, 0, 9))), 2)
    watchers = fast.watch(margin=1, boxes=True), slow.watch(margin=1)
    for reach in (2, 9, 40, 1000, 3):
        cells = rng.integers(-reach, reach, (400, 3)) + corner
        values = rng.choice([0, 0, 2, 65535], 400) if reach != 3 else np.zeros(400, int)
        fast.set_many(cells, values)
        for cell, value in zip(cells.tolist(), values.tolist(), strict=True):
            slow.set(*cell, value)
        assert chunks(fast) == chunks(slow) and fast.bounds() == slow.bounds()
        assert watchers[0].take() == watchers[1].take()
        asked = np.vstack([cells, cells + (1, 0, -1)])
        assert fast.get_many(asked).tolist() == [slow.get(*cell) for cell in asked.tolist()]


def test_bricks_collapse_and_chunks_go():
    voxels, cells = BrickWorld(), np.indices((8, 8, 8)).reshape(3, -1).T - 8
    voxels.set_many(cells, 7)
    assert len(voxels.export_chunk((-1, -1, -1)).data) == 256  # no brick holds several values
    voxels.set_many(cells, 0)
    assert voxels.chunk_keys() == []


def test_more_chunks_than_one_report_holds():
    voxels, cells = BrickWorld(), np.indices((30, 10, 30)).reshape(3, -1).T * 32
    voxels.set_many(cells, np.arange(1, 9001))
    assert voxels.get_many(cells).tolist() == list(range(1, 9001))
    assert len(voxels.chunk_keys()) == 9000


def test_it_is_an_edit_like_any_other():
    voxels, boxes = BrickWorld(), []
    stamper = Stamper(voxels)
    dot = EntityModel.from_array(np.ones((1, 1, 1), int), [Role("a", (1, 0, 0))])
    stamper.place(dot, (0, 0, 0))
    stop = voxels.before_edit(boxes.append)
    with voxels.record() as edit:
        voxels.set_many([(0, 0, 0), (-40, 0, 0)], [3, 4])
    assert [box.lo for box in boxes] == [(-64, 0, 0), (0, 0, 0)]
    assert voxels.get_many([(0, 0, 0), (-40, 0, 0)]).tolist() == [1, 4]
    stop()
    stamper.clear()
    assert voxels.get(0, 0, 0) == 3
    edit.undo()
    assert voxels.chunk_keys() == [] and len(boxes) == 2


@pytest.mark.parametrize(
    ("cells", "values", "error", "words"),
    [
        ([1, 2, 3], 1, ValueError, r"\(n, 3\)"),
        ([(0.5, 0, 0)], 1, TypeError, "np.floor"),
        ([(0, 0, 0), (0, LIMIT, 0)], 1, ValueError, "beyond the world"),
        (np.array([(0, 0, 2**64 - 1)], np.uint64), 1, ValueError, "beyond the world"),
        ([(0, 0, 0), (1, 0, 0)], [1, 65536], ValueError, "65,535"),
        ([(0, 0, 0), (1, 0, 0)], [-1, 1], ValueError, "not -1"),
        ([(0, 0, 0), (1, 0, 0)], [1, 2, 3], ValueError, "one value or 2"),
        ([(0, 0, 0)], 1.5, TypeError, "integers"),
    ],
)
def test_bad_input_writes_nothing(cells, values, error, words):
    voxels = BrickWorld()
    with pytest.raises(error, match=words):
        voxels.set_many(cells, values)
    assert voxels.chunk_keys() == []


def test_no_cells():
    voxels = BrickWorld()
    voxels.set_many([], [])
    assert voxels.get_many([]).shape == (0,)


@pytest.mark.parametrize("by_cell", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_boxes_hold_every_changed_cell(seed, by_cell):
    rng, voxels, whole = np.random.default_rng(seed), BrickWorld(), Box((-48,) * 3, (48,) * 3)
    watcher = voxels.watch(boxes=True)
    watcher.by_cell = by_cell
    for edits in (1, 3, 60):
        before = voxels.read(whole)
        for kind, value in rng.integers(0, 4, (edits, 2)).tolist():
            at = rng.integers(-36, 36, 3)
            if kind == 0:
                voxels.fill(Box(at, at + rng.integers(1, 9, 3)), value)
            elif kind == 1:
                voxels.set_many(at + rng.integers(0, 9, (5, 3)), value)
            else:
                voxels.set(*at, value)
        changed = voxels.read(whole) != before
        for box in watcher.take_boxes():
            changed[tuple(map(slice, np.add(box.lo, 48), np.add(box.hi, 48)))] = False
        assert not changed.any() and watcher.take() == set()


def test_a_watcher_by_cell_gets_a_few_cells_singly_and_many_in_boxes():
    voxels, ends = BrickWorld(), [(1, 2, 3), (30, 2, 29)]
    watcher = voxels.watch(boxes=True)
    watcher.by_cell = True
    voxels.set_many(ends, 1)
    assert watcher.take_boxes() == [Box(cell, np.add(cell, 1)) for cell in ends]
    voxels.set_many(np.indices((20, 20, 20)).reshape(3, -1).T, 2)
    boxes = watcher.take_boxes()
    assert len(boxes) < 16 and sum(box.volume for box in boxes) >= 20**3


def test_the_box_of_one_cell_is_that_cell():
    voxels = BrickWorld()
    watcher = voxels.watch(boxes=True)
    voxels.set(5, -3, 40, 1)
    voxels.set(6, -3, 40, 1)
    assert watcher.take_boxes() == [Box((5, -3, 40), (6, -2, 41)), Box((6, -3, 40), (7, -2, 41))]
    with pytest.raises(ValueError, match="boxes=True"):
        voxels.watch().take_boxes()
