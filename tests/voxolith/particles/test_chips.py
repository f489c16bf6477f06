"""Particles among voxels, and the crumbs of blasts."""

import math

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import HealthBar, Label3D, ParticleEmitter, particles_of
from tests.drawing import assert_shows, look
from voxolith.editor.session import Session
from voxolith.physics.destruction._debris_particles import Crumb

headless = pytest.mark.voxolith(headless=True)
UNLIT = vx.RoleMaterial(unlit=True)


@headless
def test_chips_stay_in_a_closed_room_and_sink_through_water(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    stone = voxels.palette.add("#888")
    water = voxels.palette.add(vx.Role("water", "#00f", material=vx.RoleMaterial(liquid=True)))
    voxels.fill(vx.Box((-35, -3, -2), (-30, 3, 2)), stone)
    voxels.fill(vx.Box((-34, -2, -1), (-31, 2, 1)), 0)
    voxels.fill(vx.Box((-34, -2, -1), (-31, 0, 1)), water)
    vx.emit_chips(app, (-33, 1, 0), stone, burst=200, speed=(0, 300), life=4, size_curve=[1])
    for _ in range(180):
        app.step()
        places = particles_of(app).positions()
        assert ((places > (-34, -2, -1)) & (places < (-31, 2, 1))).all()
    assert len(places) == 200 and places[:, 1].max() < -1.85


@pytest.mark.voxolith(size=(96, 96), quality="low")
def test_chips_have_the_color_or_the_texture_of_their_block(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    app.lighting.sky_color = app.lighting.horizon_color = (0, 0, 0)
    app.lighting.sun_intensity = 0
    look(app, (0.5, 0.5, -3), (0.5, 0.5, 0))
    halves = np.array([[(255, 0, 0), (0, 0, 255)]])
    plain = voxels.palette.add(vx.Role("plain", "#20c040", material=UNLIT))
    striped = voxels.palette.add(vx.Role("striped", "#8080ff", material=UNLIT, texture=halves))
    voxels.set(-1, 0, 0, plain)
    vx.emit_chips(app, (-1, 0, 0), brightness=1)
    voxels.set(-1, 0, 0, 0)
    vx.emit_chips(app, [(1, 0, 0), (1, 5, 0)], [striped, 0], patch=0.5)
    assert particles_of(app).count == 48
    color = app.capture().color
    assert set(map(tuple, color[:, 48:].reshape(-1, 3))) == {(0, 0, 0), (0x20, 0xC0, 0x40)}
    assert {(0x80, 0, 0), (0, 0, 255)} <= set(map(tuple, color[:, :48].reshape(-1, 3)))
    assert not color[:, :48, 1].any()


@headless
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([(0, 0, 0)], "is air"),
        ([(0.5, 0, 0), 1], "whole numbers"),
        ([(0, 0), 1], "shape"),
        ([(0, 0, 0), -1], "from 0 to 65535"),
        ([(0, 0, 0), [1, 2]], "2 values for 1 cells"),
    ],
)
def test_a_bad_call_gives_no_chips(voxolith_app, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        vx.emit_chips(voxolith_app, *arguments)
    assert particles_of(voxolith_app).count == 0


@pytest.mark.voxolith(size=(33, 33), quality="low")
@pytest.mark.parametrize("z", [-2, 3])
def test_blended_particles_lie_on_their_own_side_of_glass(voxolith_app, z):
    app = voxolith_app
    app.lighting.sky_color = app.lighting.horizon_color = (0, 0, 0)
    look(app, (0.5, 0.5, 6), (0.5, 0.5, 0))
    glass = vx.Role("glass", "#00f", material=vx.RoleMaterial(unlit=True, opacity=0.75))
    app.voxels.set(0, 0, 0, app.voxels.palette.add(glass))
    puff = ParticleEmitter(burst=1, size=2, color=(1, 0, 0, 0.5), lit=False)
    particles_of(app).emit(puff, (0.5, 0.5, z))
    assert_shows(app.capture().color[16, 16], (0.5, 0, 0.375) if z > 0 else (0.125, 0, 0.75))


@headless
def test_effects_in_a_scene_file_and_a_saved_game(voxolith_app, tmp_path):
    app, path = voxolith_app, tmp_path / "camp.toml"
    path.write_text(
        "[[light]]\nposition = [1, 2, 3]\n[light.components]\n"
        'ParticleEmitter = {burst = 4, speed = 0, life = [5, 6], color_curve = ["#f00", [0,1,0]]}\n'
        'Label3D = {text = "Camp", pixels = 14}\nHealthBar = {value = 0.5}\n'
    )
    vx.load_scene(app, path)
    app.step()
    app.save(tmp_path / "game.vxw")
    particles_of(app).clear()
    app.load(tmp_path / "game.vxw")
    app.step()
    (entity,) = app.world.new_query(Label3D, HealthBar).entities().tolist()
    assert app.world.get(entity, Label3D) == Label3D("Camp", pixels=14)
    assert particles_of(app).positions().tolist() == [[1, 2, 3]] * 4


def plain_flight(voxels, gravity, dt, position, velocity, spin, life, size):
    """One frame of one crumb, in Python's own floats. Returns its life and width."""
    life = np.float32(float(life) - dt)
    width = float(size) * min(max(float(life) / 0.4, 1e-4), 1.0)
    for axis in range(3):
        velocity[axis] = float(velocity[axis]) + gravity[axis] * dt
        step = min(max(float(velocity[axis]) * dt, -0.9), 0.9)
        ahead = position.copy()
        ahead[axis] += step + math.copysign(min(width, 1.0) / 2, step)
        if voxels.get(*map(math.floor, ahead)):
            velocity[:] = velocity * np.where(np.arange(3) == axis, -0.3, 0.7)
            spin[:] = spin.astype(float) * 0.6
        else:
            position[axis] += step
    return life, width


@headless
def test_crumbs_fly_as_they_always_have_to_the_last_bit(voxolith_app):
    app, world = voxolith_app, voxolith_app.world
    app.voxels.fill(vx.Box((-9, -4, -9), (9, 0, 9)), 1)
    vx.blast(app, (0, -1, 0), 1.7, push=3)
    ids = world.new_query(Crumb).entities()
    crumbs = world.gather(ids, Crumb)
    position = world.gather(ids, Transform3D).position.copy()
    velocity, spin, life = crumbs.velocity.copy(), crumbs.spin.copy(), crumbs.life.copy()
    widths = np.empty(len(ids), np.float32)
    for dt in np.random.default_rng(0).uniform(0.01, 0.04, 32).tolist():
        app.step(dt)
        for i, size in enumerate(crumbs.size):
            state = position[i], velocity[i], spin[i], life[i], size
            life[i], widths[i] = plain_flight(app.voxels, app.physics.gravity, dt, *state)
    assert len(ids) > 10 and (spin != crumbs.spin).any() and (widths < crumbs.size).any()
    np.testing.assert_array_equal(world.gather(ids, Transform3D).position, position)
    np.testing.assert_array_equal(world.gather(ids, Transform3D).scale[:, 1], widths)
    np.testing.assert_array_equal(world.gather(ids, Crumb).spin, spin)


@pytest.mark.voxolith(size=(32, 32), quality="low")
def test_the_editor_adds_and_changes_effects(voxolith_app, tmp_path):
    (path := tmp_path / "a.toml").write_text("[[light]]\n")
    session = Session(voxolith_app, state=tmp_path)
    session.open(path)
    (item,) = session.ids
    for name in ("ParticleEmitter", "Label3D", "HealthBar"):
        session.add_component(item, name)
        for field in session.fields(item, name):
            if field.editable:
                session.set_field(item, name, field.name, field.value)
    session.set_field(item, "ParticleEmitter", "life", [2, 3])
    with pytest.raises(ValueError, match="from code"):
        session.set_field(item, "ParticleEmitter", "texture", "puff.png")
    (entity,) = voxolith_app.world.new_query(ParticleEmitter).entities().tolist()
    assert voxolith_app.world.get(entity, ParticleEmitter) == ParticleEmitter(life=(2, 3))
