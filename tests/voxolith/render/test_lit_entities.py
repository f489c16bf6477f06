"""All that is not a cell takes the world's light where it is, and cells stop occluded lights."""

import numpy as np
import pytest
from panda3d import core as p3d

import voxolith as vx
from tecs import Transform3D
from tecs.gfx import ModelNode, ParticleEmitter, PointLight3D, SpotLight3D, models
from tecs.panda import SceneNode
from tests.corpus import ROOT
from tests.drawing import assert_shows, look, spawn_box, srgb
from tests.voxolith.render.light_views import MATTE, brightness, floor_of, lamp, room, seen, start
from tests.voxolith.render.voxel_views import block

pytestmark = pytest.mark.voxolith(size=(48, 48), quality="low")
TOP = np.array((5.5, 1.05, 1.5))  # 0.45 under the middle of a cell


def matte(**options):
    return models.new_material(name="matte", roughness=1, metallic=0, **options)


def mesh(app):
    spawn_box(app, TOP - (0, 0.1, 0), matte(), scale=(0.2, 0.2, 0.2))


def shader_material(app):
    white = "void surface(inout Surface s) { s.color = vec4(1); s.roughness = 1.0; }"
    material = models.new_shader_material(name="white", surface=white, metallic=0)
    spawn_box(app, TOP - (0, 0.1, 0), material, scale=(0.2, 0.2, 0.2))


def voxel_instance(app):
    cube = block(roles=[vx.Role("white", "#fff", material=MATTE)], anchor=(0.5, 1, 0.5))
    app.world.spawn(vx.VoxelInstance(cube), Transform3D(TOP, scale=(0.2, 0.2, 0.2)))


def particle(app):
    still = ParticleEmitter(
        rate=0, burst=1, life=99, speed=0, gravity=(0, 0, 0), size=0.2, lit=True, blend="opaque"
    )
    app.world.spawn(still, Transform3D(TOP))
    app.world.update(0.1)


def scene_node(app):
    card = p3d.CardMaker("card")
    card.set_frame((-0.1, -0.1, 0), (0.1, -0.1, 0), (0.1, 0.1, 0), (-0.1, 0.1, 0))
    app.world.spawn(SceneNode(p3d.NodePath(card.generate())), Transform3D(TOP))


def shaped_block(app):
    plate = [((0.4, 0, 0.4), (0.6, 0.05, 0.6))]
    app.voxels.set(5, 1, 1, app.voxels.blocks.add("plate", color="#fff", shape=plate, roughness=1))


def test_each_kind_of_thing_takes_the_light_of_its_cell(voxolith_app):
    app = voxolith_app
    for place in (mesh, shader_material, voxel_instance, particle, scene_node, shaped_block):
        app.voxels = vx.BrickWorld()
        start(app)
        room(app, app.voxels.palette.add("#000"), (0, 0, 0), (12, 4, 3))
        app.voxels.set(2, 1, 1, lamp(app, "torch", (15, 12, 8)))
        before = set(app.world.new_query(Transform3D).entities().tolist())
        place(app)
        assert_shows(seen(app, TOP), brightness(12, 9, 5), 2)
        for entity in set(app.world.new_query(Transform3D).entities().tolist()) - before:
            app.world.despawn(entity)


def test_cut_outs_and_liquids_are_dark_in_the_dark_and_red_by_a_red_lamp(voxolith_app):
    app, blocks = voxolith_app, voxolith_app.voxels.blocks
    room(app, start(app), (0, 0, 0), (9, 4, 3))
    holes = np.full((2, 2, 4), 255, np.uint8)
    holes[0, 0, 3] = 0
    app.voxels.set(3, 0, 1, blocks.add("leaves", texture=holes, cutout=True))
    app.voxels.set(4, 0, 1, blocks.add("grass", texture=holes, shape="cross"))
    app.voxels.set(5, 0, 1, blocks.add("water", color="#fff", opacity=0.8, liquid=vx.Liquid()))
    camera = look(app, (4.5, 3.5, 2.9), (4.5, 0.5, 1.5), fov=80)
    assert app.capture().color.max() == 0
    app.voxels.set(4, 3, 0, lamp(app, "red", (15, 0, 0)))
    color = app.capture().color
    assert color[..., 1:].max() == 0
    assert all(color[camera.at((x, 0.8, 1.5))][0] > 80 for x in (3.5, 4.5, 5.5))


def test_debris_and_crumbs_are_dark_in_the_dark_and_take_a_lamp_s_light(voxolith_app):
    app = voxolith_app
    white = start(app)
    room(app, app.voxels.palette.add(vx.Role("black", "#000", material=MATTE)), (0, 0, 0), (9,) * 3)
    app.voxels.fill(vx.Box((4, 0, 4), (5, 7, 5)), white)
    app.physics.gravity = (0, 0, 0)
    [piece] = vx.blast(app, (4.5, 2.5, 4.5), 1.2, push=0)
    app.world.update(1 / 60)
    assert app.voxels.get(4, 6, 4) == app.voxels.get(4, 2, 4) == 0
    camera = look(app, (4.5, 4, 8.9), (4.5, 4, 4.5), fov=70)
    frame = app.capture()
    assert (frame.entity == piece).sum() > 50 and frame.color.max() == 0

    app.voxels.set(1, 7, 4, lamp(app, "torch", (15, 12, 9)))
    frame = app.capture()
    hole = camera.at((4.5, 3.8, 5))[0], camera.at((4.5, 1.2, 5))[0]
    in_hole = frame.color[hole[0] : hole[1]][frame.depth[hole[0] : hole[1]] < 6]
    assert len(in_hole) > 5 and (in_hole[:, 0] > in_hole[:, 2] + 15).any()  # the crumbs
    assert_shows(seen(app, (4.5, 7, 4.5)), brightness(12, 9, 6), 3)  # the piece's top


def test_a_mesh_in_the_middle_of_a_vast_cave_is_dark(voxolith_app):
    app = voxolith_app
    room(app, start(app), (0, 0, 0), (200, 200, 200))
    spawn_box(app, (110, 110, 110), matte(), scale=(9, 9, 9))
    look(app, (10, 10, 10), (110, 110, 110), fov=10)
    frame = app.capture()
    assert frame.depth[24, 24] < 175 and frame.color.max() == 0


@pytest.mark.parametrize("origin", [(0, 0, 0), (900_000_007, 50_011, -700_000_021)])
def test_a_character_walks_from_the_sun_into_a_red_lit_cave(voxolith_app, origin):
    app, origin = voxolith_app, np.array(origin)
    white = start(app)
    app.voxels.fill(vx.Box(origin + (-20, -1, -1), origin + (0, 0, 6)), white)
    room(app, white, origin, origin + (50, 4, 5))
    app.voxels.fill(vx.Box(origin + (-1, 0, 0), origin + (0, 4, 5)), 0)
    app.voxels.set(*origin + (42, 1, 4), lamp(app, "red", (15, 0, 0)))
    hero = app.world.spawn(ModelNode(models.load(ROOT / "assets/hero.glb"), "Walk"))

    def colors_at(x):
        app.world.set(hero, Transform3D(origin + (x, 0, 1.5), scale=(0.2, 0.2, 0.2)))
        look(app, origin + (x, 1.5, 4), origin + (x, 1, 1.5))
        app.step()
        frame = app.capture()
        inside = frame.entity == hero
        assert inside.sum() > 100
        return frame.color[inside]

    sunny, dusky, dark, red = map(colors_at, (-10, 7, 20, 42))
    assert sunny.mean() > 1.5 * dusky.mean() > 10
    assert dark.max() == 0
    assert red[:, 1:].max() == 0 and red[:, 0].mean() > 40
    assert red[:, 0].max() <= srgb(brightness(13)) + 1  # no part is nearer than two cells


def point_light_on(floor, place, intensity, reach):
    way = np.subtract(place, floor)
    distance = np.linalg.norm(way)
    return intensity * way[1] / distance**3 * (1 - (distance / reach) ** 4)


@pytest.mark.parametrize("has_light", [False, True])
@pytest.mark.parametrize("kind", [PointLight3D, SpotLight3D])
def test_a_wall_stops_an_occluded_light(voxolith_app, has_light, kind):
    app, origin = voxolith_app, np.array((1_000_000_027, -3, -38))
    white = start(app, light=has_light)
    app.lighting.sun_intensity = app.lighting.ambient_intensity = 0
    room(app, white, origin, origin + (12, 5, 3))
    wall = vx.Box(origin + (5, 0, 0), origin + (6, 5, 3))
    app.voxels.fill(wall, white)
    place, near, beyond = (
        origin + (3.5, 4, 1.5),
        floor_of(origin + (2, 0, 1)),
        floor_of(origin + (8, 0, 1)),
    )
    light = app.world.spawn(kind(intensity=12), Transform3D.looking_at(place, place + (0.1, -1, 0)))
    if kind is SpotLight3D:
        app.world.set(light, kind(intensity=12, inner_angle=1.3, outer_angle=1.5))
    open_near, open_beyond = seen(app, near), seen(app, beyond)
    assert_shows(open_beyond, point_light_on(beyond, place, 12, 20), 4)

    app.world.get_mut(light, kind).occluded = True
    assert np.array_equal(seen(app, near), open_near)
    assert seen(app, beyond).max() == 0
    app.voxels.fill(wall, app.voxels.blocks.add("red", opacity=0.5, light_filter=(0, 9, 9)))
    red, green, blue = seen(app, beyond)
    assert red == open_beyond[0] and green == blue < 15
    app.voxels.fill(wall, 0)
    assert np.array_equal(seen(app, beyond), open_beyond)


def test_an_occluded_light_casts_the_shadows_that_rays_find(voxolith_app):
    app, rng = voxolith_app, np.random.default_rng(2)
    white = start(app, light=False)
    app.lighting.sun_intensity = app.lighting.ambient_intensity = 0
    app.voxels.fill(vx.Box((-40, -1, -40), (40, 0, 40)), white)
    cubes = rng.integers((-9, 8, -9), (9, 14, 9), (60, 3))
    app.voxels.set_many(cubes, white)
    light = app.world.spawn(PointLight3D(intensity=400, range=90, occluded=True))
    camera = look(app, (0.3, 7, 0.2), (0.3, 0, 0.21), fov=120)
    floor = camera.eye + camera.rays() * (7 / -camera.rays()[..., 1:2])
    for place in ((1.3, 20.2, -2.6), (-9.4, 35.1, 7.7)):
        app.world.set(light, Transform3D(place))
        ways = (place - floor)[:, :, None]
        a, b = (cubes - floor[:, :, None]) / ways, (cubes + 1 - floor[:, :, None]) / ways
        shadowed = (np.minimum(a, b).max(-1) < np.maximum(a, b).min(-1)).any(-1)
        wrong = (app.capture().color.max(-1) == 0) != shadowed
        assert shadowed.sum() > 200 and wrong.sum() < 0.08 * shadowed.sum()


def test_a_door_stops_an_occluded_light_while_it_is_shut_and_a_lamp_s_own_cell_never(voxolith_app):
    app = voxolith_app
    white, door = start(app), app.voxels.blocks.add("door", shape="door")
    room(app, white, (0, 0, 0), (1, 2, 9))
    app.voxels.set(0, 1, 2, white)
    app.world.spawn(PointLight3D(intensity=20, occluded=True), Transform3D((0.5, 1.1, 2.9)))
    for is_open in (False, True):
        for y, half in enumerate(("bottom", "top")):
            app.voxels.set(0, y, 4, door(half=half, open=is_open, facing="+z"))
        assert (seen(app, (0.5, 0, 6.5), (0, 1, 0.2)).max() > 50) == is_open
