"""Particles with no picture: births, motion, walls and snapshots."""

import copy
import cProfile
import dataclasses
import math

import numpy as np
import pytest

from tecs import AssetError, Disabled, Name, PerRow, Time, Transform3D, World
from tecs.gfx import HealthBar, Label3D, ParticleEmitter, View, particles_of
from tecs.gfx.particles import Pool, Sprites
from tests.corpus import ROOT

STEP = 1 / 60
BUSY = ParticleEmitter(
    rate=97, burst=5, life=(0.2, 0.9), speed=(1, 6), spread=2, gravity=(1, -9, 0), drag=0.4,
    radius=0.2, box=(1, 0, 2), spin=(1, 2), bounce=0.5,
)  # fmt: skip


def new_world():
    world = World()
    particles_of(world).walls.append(lambda points: points[:, 1] < 0)
    return world


@pytest.fixture
def world():
    return new_world()


def run(world, seconds):
    for _ in range(round(seconds / STEP)):
        world.update(STEP)
    return places(world)


def places(world):
    found = particles_of(world).positions()
    return found[np.lexsort(found.T)]


@pytest.mark.parametrize("drag", [0, 1e-4, 2.5])
def test_a_particle_follows_the_exact_path(world, drag):
    gravity, velocity, start = np.array([1, -10, 0]), np.array([3, 0, 4]), np.array([1e7, 2, 3])
    shot = {"direction": (0.3, 0, 0.4), "spread": 0, "speed": 5, "gravity": gravity, "drag": drag}
    world.spawn(ParticleEmitter(burst=1, life=3, **shot), Transform3D(start))
    expected = velocity * 2 + gravity * 2**2 / 2
    if drag:
        expected = gravity / drag * 2 - (velocity - gravity / drag) * math.expm1(-2 * drag) / drag
    np.testing.assert_allclose(run(world, 2) - start, [expected], atol=1e-4)


def test_a_stream_is_evenly_spaced_whatever_the_step(world):
    world.spawn(ParticleEmitter(rate=25, life=9, spread=0, speed=2))
    ages = 1 - np.arange(25, 0, -1) / 25
    np.testing.assert_allclose(run(world, 1)[:, 1], 2 * ages, atol=1e-5)


def test_a_moving_emitter_leaves_an_even_trail(world):
    rocket = world.spawn(ParticleEmitter(rate=240, life=9, speed=0))
    world.update(STEP)
    particles_of(world).clear()
    world.set(rocket, Transform3D((4, 0, 0)))
    np.testing.assert_allclose(run(world, STEP)[:, 0], [1, 2, 3, 4])
    particles_of(world).clear()
    world.set(rocket, Transform3D((400, 0, 0)))
    assert run(world, STEP)[:, 0].tolist() == [400] * 4  # put there, and not flown


def test_bursts_durations_and_lives(world):
    world.spawn(ParticleEmitter(burst=7, rate=10, duration=0.55, life=1))
    counts = [len(run(world, 0.25)) for _ in range(7)]
    assert counts == [7 + 2, 7 + 5, 7 + 5, 5, 3, 0, 0]


def test_the_cone_and_the_volume_turn_with_the_entity(world):
    about_z = (0, 0, math.sin(math.pi / 4), math.cos(math.pi / 4))  # +Y becomes -X
    cone = ParticleEmitter(burst=4000, spread=0.5, speed=(1, 3), life=2)
    world.spawn(cone, Transform3D(rotation=about_z))
    found = run(world, 1)
    speeds = np.linalg.norm(found, axis=1)
    cosines = -found[:, 0] / speeds
    assert 1 <= speeds.min() < 1.01 and 2.99 < speeds.max() <= 3
    assert math.cos(0.5) - 1e-5 <= cosines.min() < math.cos(0.495)
    assert cosines.mean() == pytest.approx((1 + math.cos(0.5)) / 2, abs=2e-3)
    assert np.abs(found[:, 1:].mean(axis=0)).max() < 0.03

    world.spawn(
        ParticleEmitter(burst=4000, speed=0, box=(2, 6, 1), life=2), Transform3D(rotation=about_z)
    )
    np.testing.assert_allclose(np.abs(run(world, 1)).max(axis=0), (3, 1, 0.5), rtol=0.01)
    world.spawn(ParticleEmitter(burst=4000, speed=0, radius=2, life=2))
    reach = np.linalg.norm(run(world, 1), axis=1)
    assert reach.max() <= 2 and (reach < 1).mean() == pytest.approx(1 / 8, abs=0.02)


def test_the_frame_rate_and_pauses_change_nothing():
    results = []
    for frames in ([STEP] * 60, [0.1] * 10, [1 / 144] * 144):
        world = new_world()
        world.spawn(BUSY, Transform3D((0, 0.5, 0)))
        for dt in frames:
            world.update(dt)
        world.resources[Time].scale = 0
        results.append(run(world, 0.1))
    assert len(results[0]) > 30
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])


@pytest.mark.parametrize(("seeds", "distinct"), [((None, None), 20), ((3, 3), 10), ((3, 4), 20)])
def test_only_a_seed_makes_two_emitters_alike(world, seeds, distinct):
    for seed in seeds:
        world.spawn(ParticleEmitter(burst=10, seed=seed))
    assert len(np.unique(run(world, 0.1), axis=0)) == distinct


def test_a_bounce_keeps_its_shares_of_the_speed(world):
    throw = {"direction": (3, -4, 0), "spread": 0, "speed": 5, "life": 9}
    world.spawn(ParticleEmitter(burst=1, bounce=0.5, friction=0.2, **throw), Transform3D((0, 1, 0)))
    heights = [run(world, STEP)[0, 1] for _ in range(30)]
    assert 0.1 <= min(heights) < 0.1 + 4 * STEP  # its edge touches, and its size is 0.2
    np.testing.assert_allclose(-(places(world) - run(world, 1)), [(2.4, 2, 0)], atol=1e-4)


def test_rain_ends_at_the_floor_and_the_rest_passes_through(world):
    drop = {"burst": 1, "direction": (0, -1, 0), "spread": 0, "speed": 4, "life": 9}
    world.spawn(ParticleEmitter(dies_on_hit=True, **drop), Transform3D((1, 2, 0)))
    world.spawn(ParticleEmitter(**drop), Transform3D((2, 2, 0)))
    assert len(run(world, 0.4)) == 2
    np.testing.assert_allclose(run(world, 0.6), [(2, -2, 0)], atol=1e-5)


def test_another_emitter_starts_afresh_and_an_equal_one_does_not(world):
    gun = world.spawn(ParticleEmitter(burst=3, life=9))
    assert len(run(world, 0.1)) == 3
    world.set(gun, ParticleEmitter(burst=3, life=9), Name("moved to another archetype"))
    assert len(run(world, 0.1)) == 3
    world.set(gun, ParticleEmitter(burst=4, life=9))
    assert len(run(world, 0.1)) == 7
    world.remove(gun, ParticleEmitter)
    world.set(gun, ParticleEmitter(burst=4, life=9))
    assert len(run(world, 0.1)) == 11
    world.set(gun, ParticleEmitter(rate=10, life=9), Disabled)
    assert len(run(world, 1)) == 11
    world.remove(gun, Disabled)
    assert len(run(world, 1)) == 21
    world.despawn(gun)
    assert len(run(world, 1)) == 21


def test_a_burst_needs_no_entity(world):
    particles = particles_of(world)
    particles.emit(ParticleEmitter(burst=2, speed=0), [(1, 2, 3), (4, 5, 6)])
    assert places(world).tolist() == [[1, 2, 3]] * 2 + [[4, 5, 6]] * 2
    assert particles.count == 4 and world.new_query().count() == 0
    with pytest.raises(ValueError, match="no rate"):
        particles.emit(ParticleEmitter(), (0, 0, 0))
    with pytest.raises(ValueError, match="finite"):
        particles.emit(ParticleEmitter(burst=1), (0, math.nan, 0))


def test_an_emitter_that_changes_every_frame_leaves_no_styles_behind(world):
    world.spawn(ParticleEmitter(burst=1, life=99, spread=0, speed=0, gravity=(2, 0, 0)))
    engine = world.spawn(ParticleEmitter())
    for i in range(300):
        world.set(engine, ParticleEmitter(rate=60 + i / 1000, life=0.1, speed=0))
        world.update(STEP)
    assert len(world.resources[Pool].emitters) < 60
    np.testing.assert_allclose(places(world)[-1], (25, 0, 0), atol=1e-3)
    assert particles_of(world).count in (7, 8)


def test_emitters_cost_no_python_each():
    calls = []
    for count in (2, 500):
        world = new_world()
        emitters = [dataclasses.replace(BUSY, rate=i + 1) for i in range(count)]
        world.batch_spawn(count, PerRow(ParticleEmitter, emitters), Transform3D((0, 1, 0)))
        particles_of(world).limit = 50
        run(world, 0.1)
        with cProfile.Profile() as profile:
            world.update(STEP)
        calls.append(sum(entry.callcount for entry in profile.getstats()))
    assert calls[1] <= calls[0] + 5


def test_mistakes_are_reported(caplog):
    world = World()
    particles = particles_of(world)
    particles.limit = 10
    world.spawn(ParticleEmitter(burst=25, rate=1e9, bounce=1))
    world.spawn(ParticleEmitter(burst=1), Transform3D((math.nan, 0, 0)))
    assert np.isfinite(run(world, 0.1)).all() and particles.count == 10
    assert caplog.text.count(".limit") == caplog.text.count(".walls") == 1
    particles.walls.append(lambda points: points[:, 1])
    with pytest.raises(TypeError, match="one bool for each"):
        world.update(STEP)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("rate", -1), ("rate", math.inf), ("burst", 1.5), ("life", 0), ("life", (2, 1)),
        ("speed", math.nan), ("size", (1, 2, 3)), ("direction", (0, 0, 0)), ("gravity", -9.8),
        ("spread", 45), ("bounce", 2), ("shape", "ball"), ("blend", "add"), ("color", "red"),
        ("color", (1, 1, 1, 255)), ("color_curve", (1, 1, 1)), ("size_curve", ()),
        ("size_curve", [1] * 17), ("lit", "no"), ("seed", -1), ("texture", np.ones((2, 2, 3))),
    ],
)  # fmt: skip
def test_a_bad_field_is_named(field, value):
    with pytest.raises((ValueError, TypeError), match=f"ParticleEmitter.{field}"):
        ParticleEmitter(**{field: value})


def test_a_loaded_game_goes_on_exactly(world):
    image = np.arange(24).reshape(2, 3, 4)
    fire = world.spawn(dataclasses.replace(BUSY, texture=image), Transform3D((0, 0.5, 0)))
    empty = World().save_snapshot()
    run(world, 0.5)
    particles_of(world).emit(ParticleEmitter(burst=9), (0, 3, 0))
    saved, expected = world.save_snapshot(), run(world, 0.3)
    for other in (new_world(), world):
        other.load_snapshot(saved)
        assert other.save_snapshot() == saved
        np.testing.assert_array_equal(run(other, 0.3), expected)
        np.testing.assert_array_equal(other.get(fire, ParticleEmitter).texture.pixels, image)
    world.load_snapshot(empty)
    assert len(run(world, 0.1)) == 0


def test_a_copy_of_an_emitter_works(world):
    emitter = ParticleEmitter(burst=2, texture=np.zeros((1, 1, 3), int))
    world.spawn(copy.deepcopy(emitter))
    assert len(run(world, 0.1)) == 2


@pytest.mark.parametrize(("name", "value"), [("style", 1), ("style", -1), ("life", math.nan)])
def test_damaged_particles_are_refused(world, monkeypatch, name, value):
    from tecs.ecs._codecs import CODECS

    def forged(pool, save=CODECS[Pool].serialize):
        saved = save(pool)
        saved["rows"][name] = np.full_like(saved["rows"][name], value)
        return saved

    particles_of(world).emit(ParticleEmitter(burst=2), (0, 0, 0))
    monkeypatch.setattr(CODECS[Pool], "serialize", forged)
    with pytest.raises(AssetError, match=f"{name} of the particles"):
        World().load_snapshot(world.save_snapshot())


@pytest.mark.parametrize(
    "blends", ["alpha", "opaque", "additive", "opaque additive", "additive alpha opaque"]
)
@pytest.mark.parametrize("widest", [0.9, 2])  # the view reaches to 1
def test_culling_and_sorting_agree_with_numpy(world, blends, widest):
    random, blends = np.random.default_rng(0), blends.split()
    depths = np.exp(random.uniform(-4, 12, 1003))
    points = np.column_stack([random.uniform(-widest, widest, (1003, 2)), [-1] * 1003])
    seen, kinds = abs(points[:, :2]).max(axis=1) < 1, random.choice(blends, 1003)
    points *= depths[:, None]
    for blend in blends:
        particles_of(world).emit(
            ParticleEmitter(burst=1, size=0, blend=blend), points[kinds == blend]
        )
    view, sprites = View(np.zeros(3), np.eye(3), math.pi / 2, 0.1, 9.0, (1, 1)), Sprites()
    out, order = np.zeros((2006, 4), np.float32), np.zeros(1004, np.int32)
    for _ in range(2):  # the first leaves nothing behind
        sprites.gather(world.resources[Pool], world.resources[Time], view, view.eye, out)
        sprites.arrange(order)
        drawn = -out[order[: sprites.opaque + sprites.blended], 2]
        opaque, blended = np.split(drawn, [sprites.opaque])
        for got, wanted in (opaque, kinds == "opaque"), (blended, kinds != "opaque"):
            np.testing.assert_allclose(np.sort(got), np.sort(depths[seen & wanted]), rtol=1e-6)
        if "alpha" in blends:
            np.testing.assert_allclose(blended, np.sort(blended)[::-1], rtol=1 / 2048)


def test_each_keeps_its_own_motion_through_deaths_clearing_and_steps_of_any_length(world):
    particles = particles_of(world)
    particles.emit(ParticleEmitter(burst=500, gravity=(50, 50, 50)), (0, 0, 0))
    world.update(STEP)
    particles.clear()
    kinds = [(0.1, -9, 0.5), (5, 4, 2), (0.2, 7, 1), (5, -3, 0.25)]
    for life, pull, drag in kinds:
        emitter = ParticleEmitter(burst=70, life=life, speed=0, gravity=(pull, 0, 0), drag=drag)
        particles.emit(emitter, (0, 0, 0))
    for dt in [STEP] * 15 + [0.05] * 15:
        particles._step(dt)
    wanted = [pull / drag * (1 + math.expm1(-drag) / drag) for _, pull, drag in kinds[1::2]]
    got = np.sort(particles.positions()[:, 0])
    np.testing.assert_allclose(got, np.repeat(sorted(wanted), 70), rtol=1e-5)


def test_a_spread_in_degrees_is_refused():
    with pytest.raises(ValueError, match=r"in radians, from 0 to math\.pi, not 45"):
        ParticleEmitter(spread=45)


def test_a_stored_snapshot_of_effects_goes_on(world):
    world.load_snapshot((ROOT / "tests" / "released" / "effects.snapshot").read_bytes())
    look = {"color": (1, 0.5, 0.25), "texture": [[(10, 20, 30)]], "size_curve": (1, 0)}
    fire = ParticleEmitter(burst=2, rate=4, life=9, spread=0, speed=2, **look)
    assert world.get(world.by_key("fire"), ParticleEmitter) == fire
    assert world.get(world.by_key("tag"), Label3D) == Label3D("Zoë", pixels=14, offset=(0, 2, 0))
    assert world.get(world.by_key("tag"), HealthBar) == HealthBar(3, 8)
    heights = [2, 2.5, 3, 3.5, 4, 4]  # saved after half a second, and no second burst
    np.testing.assert_allclose(run(world, 0.5), [(1, y, 3) for y in heights], atol=1e-5)


def test_a_color_of_bytes_is_refused():
    for effect in ParticleEmitter, Label3D:
        with pytest.raises(ValueError, match=r'looks like bytes\. Write "#ff8000"'):
            effect(color=(255, 128, 0))
        assert effect(color=(40.0, 2, 0)).color == (40, 2, 0, 1)
        assert effect(color=(4, 1, 0)).color == (4, 1, 0, 1)
