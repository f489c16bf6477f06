"""What `tests/released/animation.snapshot` holds must always open, and damage must be refused."""

import copy
import math

import pytest
from pytest import approx

from tecs import AssetError, World
from tecs.gfx import MarkerReached, ModelNode
from tecs.gfx.animation import _node
from tests.corpus import ROOT
from voxolith import animation
from voxolith.animation import ShownFrame

RELEASED = ROOT / "tests" / "released"


@pytest.fixture
def world(monkeypatch):
    monkeypatch.chdir(RELEASED)
    world = World()
    animation.plugin(world)
    world.load_snapshot((RELEASED / "animation.snapshot").read_bytes())
    return world


def test_the_stored_snapshot_plays_on(world):
    heard, flag = [], world.get(world.by_key("flag"), ModelNode)
    world.observe(MarkerReached, lambda event: heard.append((event.name, event.layer)))
    # Each clip slides 2 a second. The base is 0.375 s in, and half of it gives way to a layer
    # that is a quarter of the way through a fade from there to a clip 0.25 s in.
    arm = flag.instance.joint_matrix("arm")
    assert arm[2, 3] == approx((0.75 + 0.6875) / 2) and arm.diagonal() == approx((-1, 1, -1, 1))
    (cloth,) = flag.instance.primitives
    assert (flag.clip, cloth.visible, cloth.material.roughness) == ("Again", False, 0.25)
    world.update(0.25)
    assert sorted(heard, key=str) == [("early", None), ("flap", "top"), ("flap", None)]
    sizes = [world.get(world.by_key(key), ShownFrame).model.size[0] for key in ("bar", "new")]
    assert sizes == [3, 2]


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        yield path
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        yield from leaves(value[key], (*path, key))


def test_a_damaged_set_up_is_refused_or_harmless(world, monkeypatch):
    setup, refused = world.get(world.by_key("flag"), ModelNode).playback().setup, 0
    other = World()
    animation.plugin(other)
    for *path, last in leaves(setup):
        for bad in (math.nan, -(10**9), "what"):
            damaged = owner = copy.deepcopy(setup)
            for key in path:
                owner = owner[key]
            owner[last] = bad
            with monkeypatch.context() as patch:
                patch.setattr(_node, "describe", lambda instance, damaged=damaged: damaged)
                data = world.save_snapshot()
            try:
                other.load_snapshot(data)
            except AssetError:
                refused += 1
                continue
            other.update(0.25)
            instance = other.get(other.by_key("flag"), ModelNode).instance
            assert abs(instance.joint_matrix("arm")).max() < 5
    assert refused > 50
