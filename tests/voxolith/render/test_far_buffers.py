"""Far terrain's buffers, read as the shader reads them and as they were last uploaded."""

import numpy as np
import pytest
from panda3d import core as p3d

from tecs import World
from tecs.panda.plugins import Buffer, Stage
from voxolith.horizon import layout as at
from voxolith.render.horizon import _quad_buffers
from voxolith.render.horizon._layout import INDEX_STEP, RECENT


@pytest.fixture
def uploaded(monkeypatch):
    """What the GPU has of each buffer."""
    copies, upload = {}, Buffer.upload

    def remember(buffer):
        upload(buffer)
        copies[buffer] = buffer.array.copy()

    monkeypatch.setattr(Buffer, "upload", remember)
    monkeypatch.setattr(_quad_buffers, "_QUADS", 600)
    return copies


def drawn_quads(buffers, uploaded):
    found = []
    for block in buffers._blocks:
        first, count = block._drawn
        for number in range(first, first + count):
            row = uploaded[buffers._index][number // INDEX_STEP, 0]
            while number >= uploaded[buffers._runs][row, 0]:
                row += 1
            _, offset, across, flags = uploaded[buffers._runs][row].tolist()
            quads = uploaded[buffers._recent if flags & RECENT else block.buffer]
            found.append((*quads[number + offset].tolist(), across >> 16, flags >> 16))
    return found


def new_buffers():
    stage = Stage(World(), p3d.NodePath("stage"))
    return _quad_buffers.QuadBuffers(stage, stage.root), stage.uploads


@pytest.mark.parametrize("seed", range(3))
def test_each_listed_quad_is_drawn_once_through_any_run_of_changes(uploaded, seed):
    (buffers, _), rng, held = new_buffers(), np.random.default_rng(seed), {}
    for _ in range(80):
        for _ in range(rng.integers(3)):
            quads = rng.integers(0, 2**31, (rng.integers(1, 90), 2)).astype(np.uint32)
            held[buffers.add(quads)] = quads
        if len(held) > 20:
            buffers.remove(address := int(rng.choice(list(held))))
            del held[address]
        runs, expected = [], []
        for address in rng.permutation(list(held))[:12].tolist():
            first = int(rng.integers(len(held[address])))
            part, (x, y) = held[address][first:], rng.integers(-9000, 9000, 2).tolist()
            runs.append((address + first, len(part), x, y, -5, 2))
            expected += [(*quad, x, y) for quad in part.tolist()]
        buffers.draw(np.array(runs, np.int32).reshape(-1, at.RUN_COLUMNS))
        assert sorted(drawn_quads(buffers, uploaded)) == sorted(expected)
    assert len(buffers._blocks) > 1


def test_a_new_tile_does_not_upload_its_whole_buffer(uploaded):
    (buffers, uploads), nothing = new_buffers(), np.empty((0, at.RUN_COLUMNS), np.int32)
    buffers.add(np.ones((300, 2), np.uint32))
    buffers.draw(nothing)
    before = uploads.total
    buffers.add(np.ones((10, 2), np.uint32))
    buffers.draw(nothing)
    assert 80 <= uploads.total - before < 160


def test_a_run_in_no_buffer_is_refused(uploaded):
    with pytest.raises(IndexError, match="no buffer"):
        new_buffers()[0].draw(np.array([(0, 1, 0, 0, 0, 2)], np.int32))
