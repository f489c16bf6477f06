"""Copying a streamed world, and reading the parts of it that are not loaded."""

import copy
import pickle

import numpy as np
import pytest

import voxolith as vx
from voxolith import Box

pytestmark = pytest.mark.voxolith(headless=True)
EDITED, UNTOUCHED = Box((900, -1, 0), (901, 2, 1)), Box((-900, -1, 0), (-899, 2, 1))


def flat(box):
    y = np.arange(box.lo[1], box.hi[1])[:, None]
    return np.broadcast_to(np.where(y < 0, 1, 0), box.size)


def column(voxels, box):
    return voxels.read(box, load=True).ravel().tolist()


@pytest.fixture
def app(voxolith_app):
    voxolith_app.stream(flat, radius=8, focus=(0, 0, 0))
    voxolith_app.voxels.set_many([(900, 1, 0), (900, -1, 0), (0, 5, 0)], 2)
    voxolith_app.streamer.settle()
    assert not voxolith_app.voxels.read(EDITED).any()
    return voxolith_app


def test_reading_with_load_makes_writing_back_safe(app):
    cells = app.voxels.read(UNTOUCHED, load=True)
    cells[0, 2, 0] = 3
    app.voxels.write(UNTOUCHED.lo, cells)
    app.streamer.settle()
    assert (column(app.voxels, UNTOUCHED), column(app.voxels, EDITED)) == ([1, 0, 3], [2, 0, 2])
    assert column(vx.BrickWorld(), EDITED) == [0, 0, 0]


def test_with_no_streamer_it_loads_edits_and_never_passes_the_rest_off_as_air(app):
    app.streamer.close()
    assert column(app.voxels, EDITED) == [2, 0, 2]
    with pytest.raises(RuntimeError, match=r"'flat'.*app\.stream"):
        column(app.voxels, UNTOUCHED)


def test_a_deep_copy_is_whole_and_independent(app):
    voxels, twin = app.voxels, copy.deepcopy(app.voxels)
    voxels.set(900, 0, 0, 7)
    twin.set(-900, 1, 0, 8)
    assert (column(voxels, EDITED), column(voxels, UNTOUCHED)) == ([2, 7, 2], [1, 0, 0])
    app.voxels = twin
    assert (column(twin, EDITED), column(twin, UNTOUCHED)) == ([2, 0, 2], [1, 0, 8])
    app.stream(flat, radius=8, focus=(0, 0, 0)).settle()
    assert (column(twin, EDITED), column(twin, UNTOUCHED)) == ([2, 0, 2], [1, 0, 8])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_saves_as_the_original_does(app, tmp_path, clone):
    one, two = tmp_path / "one.vxw", tmp_path / "two.vxw"
    vx.save_world(one, clone(app.voxels))
    vx.save_world(two, app.voxels)
    a, b = vx.load_world(one), vx.load_world(two)
    assert len(a.chunk_keys()) == 3 and sorted(a.chunk_keys()) == sorted(b.chunk_keys())
    assert all(a.export_chunk(key) == b.export_chunk(key) for key in a.chunk_keys())
    app.load(one)
    assert app.voxels.get(0, 5, 0) == 2 and column(app.voxels, EDITED) == [2, 0, 2]
