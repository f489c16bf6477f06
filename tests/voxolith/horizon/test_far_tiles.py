"""Which tiles far terrain makes, what that costs, and its settings. Nothing here is drawn."""

import threading

import numpy as np
import pytest

import voxolith as vx
from tests.far_lands import Land, ground, hills, plain
from voxolith.horizon import FarTerrain, Sight, StreamedSource
from voxolith.horizon import layout as at
from voxolith.world import NO_KEYS

pytestmark = pytest.mark.voxolith(headless=True)
EYE = (3.0, 40.0, 5.0)


class Store:
    def __init__(self):
        self.quads, self.end = {}, 0

    def add(self, quads):
        self.quads[self.end] = quads
        self.end += len(quads)
        return self.end - len(quads)

    def remove(self, address):
        del self.quads[address]


@pytest.fixture
def far(voxolith_app):
    """Returns a function that streams a land, and gives its far terrain and its store."""
    made = []
    voxolith_app.voxels.palette.add("#888")

    def make(land, horizon):
        streamer, store = voxolith_app.stream(land, radius=1, horizon=horizon), Store()
        made.append(FarTerrain(StreamedSource(streamer), horizon, store))
        return made[-1], store

    yield make
    for terrain in made:
        terrain.close()


def settle(terrain, eye=EYE, detail=16):
    terrain.update([eye], -90, detail, NO_KEYS, wait=True)
    eye = np.array(eye)
    return terrain.list_runs(Sight(eye, eye, terrain.horizon, np.zeros((6, 4)), np.zeros(3)))


def test_each_doubling_of_the_horizon_costs_about_the_same(far):
    costs = []
    for horizon in (512, 2048, 8192):
        settle(far(land := plain(1), horizon)[0], detail=32)
        costs.append(sum(box.volume // s**3 for box, s in land.sampled if s <= 16))
    assert costs[1] < 2.2 * costs[0] and costs[2] < 1.5 * costs[1]


def test_cost_follows_the_surface_and_not_the_volume(far):
    settle(far(land := plain(1), 500)[0], detail=256)
    finest = [box for box, stride in land.sampled if stride == 2 and box.size[0] > 68]
    assert finest and all(box.lo[1] > -100 and box.hi[1] < 100 for box in finest)
    assert not any(box.hi[1] < -200 for box, stride in land.sampled if stride <= 4)


def test_a_floating_thing_is_found_though_coarse_levels_miss_it(far):
    def island(x, y, z):
        return (abs(x - 100) < 4) & (abs(y - 300) < 4) & (abs(z + 76) < 4)

    land = Land(lambda x, y, z: island(x, y, z).astype(np.uint16))
    assert not land.sample(vx.Box((0, 0, -512), (512, 512, 0)), 16).any()
    runs = settle(far(land, 1024)[0], eye=(90.0, 260.0, -20.0), detail=32)
    assert {tuple(run[at.RUN_CORNER : at.RUN_STRIDE]) for run in runs} == {(64, 256, -128)}


def test_the_settled_tiles_and_their_memory_do_not_depend_on_the_way_there(far):
    terrain, store = far(ground(hills, 1), 300)
    first = settle(terrain)[:, at.RUN_COUNT :].tolist()
    held = sum(map(len, store.quads.values()))
    for x in (200.0, 700.0, 2**31 - 100.0, 60.0):
        assert len(settle(terrain, (x, 40.0, -x)))
    assert settle(terrain)[:, at.RUN_COUNT :].tolist() == first
    assert sum(map(len, store.quads.values())) == held


def test_a_still_camera_costs_no_plan_and_no_sample(far):
    terrain, _ = far(land := plain(1), 200)
    settle(terrain)
    land.sampled.clear()
    assert not terrain.update([EYE], -90, 16, NO_KEYS, wait=False)
    assert not terrain.busy and not land.sampled


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (lambda cubes: cubes[1:], ValueError, "sample.*shape"),
        (lambda cubes: None, ValueError, "sample"),
        (lambda cubes: cubes * 0.5, TypeError, "integers"),
        (lambda cubes: cubes.astype(int) - 1, ValueError, "-1"),
        (lambda cubes: cubes * 9, ValueError, "value 9, and the palette ends at 1"),
        (lambda cubes: 1 / 0, ZeroDivisionError, "While sampling"),
    ],
)
def test_a_bad_sample_is_raised_from_its_worker_and_tried_again(far, spoil, error, words):
    good, is_bad = plain(1), True
    land = plain(1)
    land.sample = lambda *box: spoil(good.sample(*box)) if is_bad else good.sample(*box)
    terrain, _ = far(land, 100)
    with pytest.raises(error, match=words):
        settle(terrain)
    is_bad = False
    assert settle(terrain).tolist()[0][1:] == settle(far(good, 100)[0]).tolist()[0][1:]


def test_a_headless_app_checks_a_horizon_and_does_no_work(voxolith_app):
    app, land = voxolith_app, plain(1)
    with pytest.raises(ValueError, match="8,192"):
        app.stream(land, horizon=8193)
    with pytest.raises(ValueError, match="sample"):
        app.stream(land.__call__, horizon=4096)
    assert app.horizon.distance is None
    app.stream(land, radius=16, horizon=4096).settle()
    app.step()
    assert (app.horizon.distance, app.horizon.radius, app.horizon.busy) == (4096, 16, False)
    assert not land.sampled
    assert not any("horizon" in thread.name for thread in threading.enumerate())


def test_settings_say_what_is_wrong(voxolith_app):
    horizon = voxolith_app.horizon
    for name, value in (("haze", -1), ("haze", np.nan), ("detail", 8), ("detail", 257)):
        with pytest.raises(ValueError, match=f"{name} is from"):
            setattr(horizon, name, value)
    with pytest.raises(TypeError, match="haze is a number"):
        horizon.haze = "thick"
    with pytest.raises(AttributeError):
        horizon.hase = 2
    for distance, radius in ((9000, 256), (100, 256), (4096, 2000)):
        with pytest.raises(ValueError, match=r"horizon is|radius is"):
            horizon.enable(distance, radius=radius)
    assert (horizon.haze, horizon.detail, horizon.distance) == (1, None, None)
    voxolith_app.stream(plain(1), radius=16)
    with pytest.raises(ValueError, match=r"app\.stream"):
        horizon.enable(4096)
