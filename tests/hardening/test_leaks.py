"""A closed app leaves nothing behind. tools/bench/scaling.py opens a hundred, and weighs them."""

import gc
import threading
import weakref
from collections import Counter
from pathlib import Path

from panda3d import core as p3d

import tecs
import voxolith as vx
from tecs.gfx import ModelNode, models
from tools.bench._growth import ASSETS, open_and_close


def census():
    gc.collect()
    gc.collect()  # what finalizers let go
    counts = Counter(f"{type(o).__module__}.{type(o).__name__}" for o in gc.get_objects())
    engine = p3d.GraphicsEngine.get_global_ptr()
    prepared = engine.get_window(0).get_gsg().get_prepared_objects()
    counts["windows"], counts["threads"] = engine.get_num_windows(), threading.active_count()
    counts["textures"] = prepared.get_num_prepared_textures()
    counts["vertex buffers"] = prepared.get_num_prepared_vertex_buffers()
    counts["index buffers"] = prepared.get_num_prepared_index_buffers()
    counts["shaders"] = prepared.get_num_prepared_shaders()
    for kind in (p3d.RenderState, p3d.TransformState):
        while kind.garbage_collect():
            pass
        counts[kind.__name__] = kind.get_num_states()
    for name in ("fd", "task"):
        counts[name] = len(list(Path("/proc/self", name).glob("*")))
    return counts


def test_counts_level_off():
    sword, apps = vx.entity_from_vox(ASSETS / "sword.vox"), 6

    def after_more_apps():
        for _ in range(apps):
            open_and_close(sword)
        return census()

    after_more_apps()
    before = after_more_apps()
    grown = after_more_apps() - before
    assert {name: count for name, count in grown.items() if count >= apps} == {}


def test_a_world_with_a_model_is_collected():
    with tecs.App(size=(16, 9), offscreen=True, quality="low") as app:
        app.world.spawn(ModelNode(models.load(ASSETS / "knight.glb"), 0))
        app.step()
        world = weakref.ref(app.world)
    del app
    gc.collect()
    assert world() is None
