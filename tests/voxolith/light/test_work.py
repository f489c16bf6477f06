"""How much is lit and stored, and that threads and interrupts leave it right."""

import sys
import threading

import numpy as np
import pytest

from tecs.support.jit import KERNELS
from tests.lighting import Kit, assert_flooded, assert_same_light, grown
from tools.bench._light_worlds import ROOM, closed_room
from voxolith import Box, BrickWorld
from voxolith.light import warm_up
from voxolith.light._kernels import flood_kernels


@pytest.fixture
def floods(monkeypatch):
    """Counts the floods from nothing. Give it a function to call in the middle of each."""

    class Floods:
        count, meanwhile = 0, None

    real = flood_kernels.flood

    def flood(*arguments):
        status = real(*arguments)
        Floods.count += 1
        action, Floods.meanwhile = Floods.meanwhile, None
        if action:
            action()
        return status

    monkeypatch.setattr(flood_kernels, "flood", flood)
    return Floods


def test_small_edits_are_patched_and_reported_only_where_light_changed(floods):
    voxels, torch = closed_room()
    voxels.enable_light()
    voxels.light_at(0, 0, 0)
    voxels.set(0, 0, 0, torch)  # at the corner of the only chunk that is lit
    voxels.light_at(0, 0, 0)
    watcher, floods.count = voxels.light.watch(), 0
    for value in (0, torch, 0):
        voxels.set(0, 0, 0, value)
        assert voxels.light_at(-3, 0, 0)[1] == (11 if value else 0)
        reached = np.argwhere(abs(np.indices((31,) * 3) - 15).sum(axis=0) < 14) - 15
        bricks = sum(mask.bit_count() for mask in watcher.take()[1].tolist())
        assert bricks == len(np.unique(reached // 8, axis=0))
    assert floods.count == 0


def test_writes_and_colors_that_light_cannot_see_change_nothing():
    voxels, _ = closed_room()
    voxels.enable_light()
    voxels.read_light(grown(ROOM, 1))
    watcher = voxels.light.watch()
    voxels.set_many([(31, 0, 0), (-32, 5, 5)], voxels.palette.add("#123456"))
    voxels.palette.set_color(1, "#ff0000")
    voxels.blocks.add("unused", light=15)
    watcher.take()
    voxels.set_many([(31, 0, 0), (-32, 5, 5)], 1)
    voxels.palette.set_color(1, "#00ff00")
    assert not len(watcher.take()[0])


def test_a_huge_fill_lights_only_what_is_read_and_leaves_the_rest(floods):
    voxels = BrickWorld()
    voxels.enable_light()
    elsewhere, huge = Box((-200, 0, 0), (-100, 50, 50)), Box((0, 0, 0), (1024, 256, 1024))
    voxels.read_light(elsewhere)
    for value, sky in ((0, 15), (1, 0), (0, 15)):
        floods.count = 0
        voxels.fill(huge, value)
        assert voxels.light_at(500, -5, 500)[0] == sky
        assert floods.count == 1 and voxels.light.is_lit(elsewhere)


def test_uniform_regions_store_nothing_and_memory_is_given_back():
    voxels = BrickWorld()
    lamp, box = voxels.blocks.add("lamp", shape="cross", light=15), Box((0, -64, 0), (192, 64, 192))
    voxels.fill(Box((-32, -96, -32), (224, 3, 224)), voxels.palette.add("#888"))
    voxels.enable_light()
    assert voxels.read_light(box).sum() == 15 * 192 * 61 * 192
    bare = voxels.light.nbytes
    assert bare < 64 * 10_000 + 50_000  # the tops of 64 columns
    cells = np.argwhere(np.ones((16, 5, 16))) * 12 + (4, 8, 4)
    voxels.set_many(cells, lamp)
    lit = voxels.read_light(box)
    assert voxels.light.nbytes > bare + 4_000_000
    voxels.set_many(cells[1:], 0)
    light = voxels.read_light(box)
    assert light[4, 72, 4].tolist() == [15] * 4 and light[9, 72, 4].tolist() == [15, 10, 10, 10]
    assert voxels.light.nbytes < bare + 2_500_000 and lit.sum() > light.sum()


def test_a_sea_of_lamps_outgrows_the_first_workspace():
    voxels = BrickWorld()
    kit, box, errors = Kit(voxels), Box((0, 0, 0), (56, 40, 56)), []
    voxels.fill(box, kit.torch)
    voxels.enable_light()

    def check():  # on a new thread, which has a new workspace
        try:
            assert_flooded(voxels, kit, box)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=check)
    thread.start(), thread.join()
    assert not errors


@pytest.mark.parametrize("change", ["near", "roof", "palette", "columns", "far"])
def test_a_flood_beside_an_edit_is_kept_only_if_it_was_out_of_reach(floods, change):
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((0, 0, 0), (16, 16, 16))
    voxels.set(8, 8, 8, kit.glowing)
    voxels.enable_light()
    floods.meanwhile = {
        "near": lambda: voxels.set(-10, 3, 3, kit.lamp),
        "roof": lambda: voxels.fill(Box((0, 900, 0), (9, 901, 9)), kit.stone),
        "palette": lambda: voxels.palette.set_color(kit.glowing, "#0f0"),
        "columns": lambda: [voxels.light_at(0, 0, 999 * i) for i in range(1, 12)],
        "far": lambda: voxels.fill(Box((100, 0, 0), (300, 99, 99)), kit.lamp),
    }[change]
    voxels.light.prepare([box])
    assert voxels.light.is_lit(box) and (floods.count == 1) == (change == "far")
    voxels.set(-3, 9, -3, kit.lamp)
    found = voxels.read_light(box)
    voxels.disable_light(), voxels.enable_light()
    assert_same_light(found, voxels.read_light(box), box)


def test_threads_edit_prepare_and_read_at_once():
    voxels = BrickWorld()
    kit, box, errors = Kit(voxels), Box((-20, -16, -20), (20, 16, 20)), []
    voxels.enable_light()

    def work(seed):
        random = np.random.default_rng(seed)
        try:
            for _ in range(150):
                lo = random.integers(box.lo, box.hi)
                part = Box(lo, lo + random.integers(1, 30, 3)).intersection(box)
                if seed < 2:
                    voxels.fill(part, random.choice([0, 0, kit.stone, kit.water]))
                    voxels.set(*lo, kit.torch)
                else:
                    voxels.light.prepare([grown(box, 1)]) if seed < 4 else voxels.read_light(part)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(5)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert not errors
    assert_flooded(voxels, kit, box)


def test_an_interrupt_at_any_line_leaves_the_light_right():
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((0, 0, 0), (6, 6, 6))
    voxels.fill(box, kit.stone)
    voxels.fill(grown(box, -1), 0)
    voxels.enable_light()
    expected = {}
    for value in (0, kit.torch):
        voxels.set(2, 2, 2, value)
        expected[value] = kit.flood(voxels.read(box))
    for attempt in range(150):
        value, lines = (0, kit.torch)[attempt % 2], iter(range(7 * attempt, -1, -1))

        def trace(frame, event, argument, lines=lines):
            if "light" not in frame.f_code.co_filename.rsplit("voxolith", 1)[-1][:7]:
                return None
            # A trace function, unlike a signal, can raise between a `with` and its exit.
            if event == "line" and frame.f_code.co_name != "at" and not next(lines, 1):
                raise KeyboardInterrupt
            return trace

        voxels.set(2, 2, 2, value)
        before = sys.gettrace()
        sys.settrace(trace)
        try:
            voxels.light_at(3, 3, 3), voxels.light_at(0, 0, 100 * attempt)
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(before)
        assert_same_light(voxels.read_light(box), expected[value], box)


def test_light_follows_a_column_that_was_let_go():
    voxels = BrickWorld()
    kit, box = Kit(voxels), Box((-4, -4, -4), (4, 4, 4))
    voxels.enable_light()
    voxels.light_at(0, 0, 0)
    for far in range(1, 40):
        voxels.light_at(0, 0, 999 * far)
    assert voxels.light.nbytes < 1_000_000
    voxels.set(-2, 0, -2, kit.lamp)
    assert_flooded(voxels, kit, box)


def test_the_warm_up_leaves_each_kernel_one_signature():
    warm_up()
    ours = [it for it in KERNELS if it.py_func.__module__.startswith("voxolith.light")]
    called = [it for it in ours if not it.py_func.__name__.startswith("_")]
    assert called and [it for it in called if len(it.signatures) != 1] == []
