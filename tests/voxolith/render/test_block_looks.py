"""The images on blocks: holes, filtering, turning, frames and wind."""

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tecs.support import srgb_to_linear
from tests.drawing import assert_shows, look, sun_only
from tests.voxolith.render.test_textures import BOTTOM, CRATE, FACES, SIDE, TOP
from tests.voxolith.render.voxel_views import interior

pytestmark = pytest.mark.voxolith(size=(128, 96), quality="low")
FORMS = pytest.mark.parametrize("form", ["world", "instance"])
SOLID = np.array([[1, 0, 1, 1], [1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 0, 1]], bool)
# Green, with holes that hide a red which must never show.
LATTICE = np.where(SOLID[..., None], (0, 255, 0, 255), (255, 0, 0, 0))


def place(app, form, value, size=(1, 1, 1)):
    """Show a box of one value with its low corner at the origin, and return its entity."""
    box = vx.Box((0, 0, 0), size)
    app.voxels.fill(box, value)
    if form == "world":
        return app.voxels_entity
    piece = vx.entity_from_region(app.voxels, box)
    app.voxels.fill(box, 0)
    return app.world.spawn(vx.VoxelInstance(piece), Transform3D(piece.model.anchor))


def darken(app):
    light = app.lighting
    light.sky_color = light.horizon_color = light.ground_color = (0, 0, 0)
    light.tone_mapping, light.sun_intensity = False, 0


def on_plane(camera, axis, level):
    rays = camera.rays()
    return camera.eye + rays * ((level - camera.eye[axis]) / rays[..., axis])[..., None]


@FORMS
@pytest.mark.parametrize("shape", ["cube", "ladder"])
def test_holes_are_in_the_color_the_depth_and_the_ids(voxolith_app, form, shape):
    app = voxolith_app
    darken(app)
    block = app.voxels.blocks.add("net", texture=LATTICE, shape=shape, cutout=True, unlit=True)
    entity = place(app, form, block(facing="+z") if shape == "ladder" else block)
    front = 1 if shape == "cube" else 1 / 16
    camera = look(app, (0.5, 0.5, front + 1.1), (0.5, 0.5, 0))
    frame, (x, y, _) = app.capture(), np.moveaxis(on_plane(camera, 2, front), -1, 0)
    within = (x > 0) & (x < 1) & (y > 0) & (y < 1)
    solid = within & SOLID[((1 - y) * 4).astype(int) % 4, (x * 4).astype(int) % 4]
    sure = interior(solid)
    assert ((frame.entity == entity) == solid)[sure].all()
    assert (np.isclose(frame.depth, 1.1, rtol=1e-3) == solid)[sure].all()
    assert ((frame.color[..., 1] > 250) == solid)[sure].all() and frame.color[..., 0].max() == 0


@FORMS
@pytest.mark.voxolith(size=(128, 96), quality="medium")
def test_sunlight_falls_through_holes(voxolith_app, form):
    app, voxels = voxolith_app, voxolith_app.voxels
    sun_only(app, (0, 1, 0))
    sheet = [((0, 0.98, 0), (1, 1, 1))]
    image = vx.RoleTexture(LATTICE * 0, top=LATTICE)
    place(app, form, voxels.blocks.add("net", texture=image, shape=sheet, cutout=True))
    voxels.fill(vx.Box((-1, -3, -1), (2, -2, 2)), voxels.palette.add("#fff"))
    camera = look(app, (0.5, -0.5, 1.2), (0.5, -2, 0.5))
    color = app.capture().color
    for (row, column), solid in np.ndenumerate(SOLID):
        shade = color[camera.at(((column + 0.5) / 4, -2, (row + 0.5) / 4))][0]
        assert shade < 10 if solid else shade > 230, (row, column)


@pytest.mark.parametrize("shape", ["cube", "boxes"])
@pytest.mark.parametrize(
    ("state", "matrix"),
    [
        ({"facing": "+z"}, np.eye(3)),
        ({"facing": "+x"}, [(0, 0, 1), (0, 1, 0), (-1, 0, 0)]),
        ({"facing": "-z"}, [(-1, 0, 0), (0, 1, 0), (0, 0, -1)]),
        ({"facing": "+y"}, [(1, 0, 0), (0, 0, 1), (0, -1, 0)]),
        ({"axis": "z"}, [(1, 0, 0), (0, 0, -1), (0, 1, 0)]),
        ({"axis": "x"}, [(0, 1, 0), (0, 0, -1), (-1, 0, 0)]),
    ],
)
def test_images_turn_with_the_block_and_are_crisp(voxolith_app, shape, state, matrix):
    app, states = voxolith_app, {key: [value] for key, value in state.items()}
    shape = "cube" if shape == "cube" else [((0, 0, 0), (1, 1, 1))]
    texture = vx.RoleTexture(SIDE, top=TOP, bottom=BOTTOM)
    block = app.voxels.blocks.add("crate", texture=texture, shape=shape, states=states, unlit=True)
    lo, hi = np.array([-3, -4, -5]), np.array([-1, -1, -1])
    app.voxels.fill(vx.Box(lo, hi), block)
    for normal, (image, right, down) in FACES.items():
        normal, right, down = (np.dot(matrix, way) for way in (normal, right, down))
        middle = (lo + hi) / 2 + normal * (hi - lo) / 2
        camera = look(app, middle + normal * 2.6 + (0.2, 0.1, 0.3), middle)
        depth = camera.box_depth(lo, hi)
        points = camera.eye + camera.rays() * np.where(depth < np.inf, depth, 0)[..., None]
        rows = np.floor(points @ down % 1 * image.shape[0]).astype(int) % image.shape[0]
        columns = np.floor(points @ right % 1 * image.shape[1]).astype(int) % image.shape[1]
        sure = interior(np.where(depth < np.inf, rows * 4 + columns, -1)) & (depth < np.inf)
        assert sure.sum() > 1500
        assert np.abs(app.capture().color - image[rows, columns])[sure].max() <= 1, normal


def test_a_plain_textured_role_keeps_its_pixels_beside_blocks(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    voxels.fill(vx.Box((-30, -1, -30), (30, 0, 30)), voxels.palette.add(CRATE))
    look(app, (1, 2, 3))
    before = app.capture().color
    voxels.set(50, 0, 90, voxels.blocks.add("behind", texture=SIDE, shape="slab"))
    assert (app.capture().color == before).all()


@pytest.mark.parametrize("shape", ["cube", "slab"])
@pytest.mark.parametrize("distance", [2, 9, 25])
def test_the_far_edge_of_an_image_never_bleeds_in(voxolith_app, shape, distance):
    app = voxolith_app
    darken(app)
    turf = np.repeat([[(0, 255, 0)] * 16, [(255, 0, 0)] * 16], 8, axis=0)
    block = app.voxels.blocks.add("turf", texture=turf, shape=shape, unlit=True)
    app.voxels.fill(vx.Box((-9, 0, 0), (9, 1, 1)), block(half="top") if shape == "slab" else block)
    for height in np.linspace(0.6, 0.99, 6):
        look(app, (0, height, 1 + distance), (0, height - 0.013 * distance, 0), 40)
        column = app.capture().color[:, 64]
        assert column[column.any(axis=1)][0].tolist() == [0, 255, 0]


def shimmer(app, value):
    """Return how much a patterned floor's pixels change when the camera creeps, and its mean."""
    app.voxels.fill(vx.Box((-40, -1, -40), (40, 0, 40)), value)
    frames = []
    for step in range(5):
        x = 16 + 0.013 * step
        look(app, (x, 5, 9), (x, 0, 0), 35)
        frames.append(srgb_to_linear(app.capture().color[..., 0] / 255))
    return np.abs(np.diff(frames, axis=0)).max(), np.mean(frames)


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_a_creeping_camera_sees_no_shimmer(voxolith_app, quality):
    app = voxolith_app
    app.quality, app.lighting.tone_mapping = quality, False
    noise = np.random.default_rng(0).permutation(256).reshape(16, 16) // 128 * 255
    plain = vx.Role("plain", "#fff", material=vx.RoleMaterial(unlit=True), texture=noise)
    nearest, _ = shimmer(app, app.voxels.palette.add(plain))
    filtered, mean = shimmer(app, app.voxels.blocks.add("noise", texture=noise, unlit=True))
    assert filtered < 0.5 * nearest and mean == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("distance", [2, 8, 20, 45])
def test_thin_stalks_neither_melt_away_nor_close_up(voxolith_app, distance):
    app = voxolith_app
    stalks = np.zeros((16, 16, 4), int)
    stalks[:, [1, 6, 9, 14]] = 255
    sheet = [((0, 0, 0.999), (1, 1, 1))]
    block = app.voxels.blocks.add("stalks", texture=stalks, shape=sheet, cutout=True)
    app.voxels.fill(vx.Box((-25, -19, 0), (25, 19, 1)), block)
    look(app, (0.3, 0.2, 1 + distance), (0.3, 0.2, 0), 40)
    assert (app.capture().entity > 0).mean() == pytest.approx(0.25, abs=0.06)


@FORMS
@pytest.mark.parametrize("kind", ["block", "role"])
def test_frames_follow_the_games_time(voxolith_app, form, kind):
    app, colors = voxolith_app, [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    strip = vx.RoleTexture(np.repeat(colors, 4, axis=0).reshape(6, 2, 3), frames=3, fps=10)
    if kind == "block":
        value = app.voxels.blocks.add("sign", texture=strip, unlit=True)
    else:
        role = vx.Role("sign", "#fff", material=vx.RoleMaterial(unlit=True), texture=strip)
        value = app.voxels.palette.add(role)
    place(app, form, value)
    look(app, (0.5, 0.5, 1.4), (0.5, 0.5, 0))
    app.step(0.05)
    for frame in range(5):
        assert (app.capture().color == colors[frame % 3]).all()
        app.step(0.1)
    assert app.stats.uploaded_bytes < 200


@FORMS
def test_a_plant_sways_at_its_tip_and_stays_rooted(voxolith_app, form):
    app = voxolith_app
    place(app, form, app.voxels.blocks.add("reed", shape="cross", sway=0.2))
    camera = look(app, (0.5, 0.5, 30), (0.5, 0.5, 0.5), 2.6)
    middles = []
    for _ in range(16):
        app.step(0.25)
        shown = app.capture().entity > 0
        rows = [camera.at((0.5, height, 0.5))[0] for height in (0.03, 0.97)]
        middles.append([shown[row].nonzero()[0].mean() for row in rows])
    root, tip = np.ptp(middles, axis=0) * 29.5 / camera.focal
    assert root < 0.03 and 0.15 < tip <= 0.4


def test_leaves_rustle_in_place_and_the_wind_ignores_the_render_origin(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    leaves = voxels.blocks.add("leaves", texture=SIDE, sway=0.1, unlit=True)
    voxels.fill(vx.Box((300, 0, 0), (303, 2, 1)), leaves)
    look(app, (301, 1, 4), (301, 1, 0))
    first = app.capture()
    app.step(0.2)
    later = app.capture()
    assert (later.depth == first.depth).all() and (later.color != first.color).mean() > 0.03
    look(app, (800, 0, 0))
    app.capture()
    look(app, (301, 1, 4), (301, 1, 0))
    assert app.renderer.stage.origin.any()
    assert np.abs(app.capture().color - later.color.astype(int)).mean() < 0.2


def test_a_liquids_picture_slides_downhill_and_rests_on_a_lake(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    dot = np.zeros((8, 8), int)
    dot[3:5, 3:5] = 255
    slow = vx.Liquid(period=2)
    lava = voxels.blocks.add("lava", texture=dot, liquid=slow, opacity=1, unlit=True)
    voxels.fill(vx.Box((-3, -1, -3), (4, 0, 4)), voxels.palette.add("#888"))

    def drift():
        spots = []
        for _ in range(2):
            app.step(0.2)
            spots.append(np.argwhere(app.capture().color[..., 0] > 128).mean(axis=0))
        return spots[1] - spots[0]

    look(app, (0.5, 9, 0.51), (0.5, 0.6, 0.5), 5)
    for x in range(-1, 2):
        voxels.fill(vx.Box((x, 0, -2), (x + 1, 1, 3)), lava(level=x + 2))
    down, right = drift()
    assert right > 1 and abs(down) < 0.3
    voxels.fill(vx.Box((-1, 0, -2), (2, 1, 3)), lava)
    assert not drift().any()


def test_blocks_added_and_changed_during_play_are_drawn(voxolith_app):
    app, voxels = voxolith_app, voxolith_app.voxels
    voxels.set(-1, 0, 0, voxels.palette.add(CRATE))
    camera = look(app, (0.5, 0.3, 4), (0.5, 0.3, 0))
    app.capture()
    slab = voxels.blocks.add("slab", shape="slab", texture=[[(255, 255, 0)]], unlit=True)
    voxels.set(0, 0, 0, slab)
    app.capture()
    voxels.set(40, 0, 0, voxels.blocks.add("stairs", shape="stairs", texture=SIDE))
    voxels.palette.set_color(slab, "#0ff")
    frame = app.capture()
    assert_shows(frame.color[camera.at((0.5, 0.25, 1))], (0, 1, 0))
    assert not frame.entity[camera.at((0.5, 0.75, 1))]


def test_the_halves_of_a_tall_plant_stay_joined_in_the_wind(voxolith_app):
    app, halves = voxolith_app, {"half": ("bottom", "top")}
    reed = app.voxels.blocks.add("reed", shape="cross", states=halves, sway=0.4)
    app.voxels.write((0, 0, 0), np.reshape(reed.values, (1, 2, 1)))
    look(app, (0.5, 1, 30), (0.5, 1, 0.5), 3)
    joints = []
    for _ in range(6):
        app.step(0.25)
        above, below = (row.nonzero()[0].mean() for row in app.capture().entity[46:50:3])
        assert abs(above - below) <= 2
        joints.append(below)
    assert np.ptp(joints) > 8


@pytest.mark.parametrize("size", [(1, 1), (1, 37), (7, 5), (100, 130)])
def test_a_cut_out_of_any_size_keeps_its_color_at_any_distance(voxolith_app, size):
    app = voxolith_app
    darken(app)
    solid = np.random.default_rng(2).random((2 * size[0], size[1])) < 0.6
    solid[0, 0] = True
    strip = vx.RoleTexture(np.where(solid[..., None], LATTICE[0, 0], LATTICE[0, 1]), frames=2)
    block = app.voxels.blocks.add("net", texture=strip, cutout=True, unlit=True)
    app.voxels.fill(vx.Box((-9, -9, 0), (9, 9, 1)), block)
    for distance in (2, 12, 150):
        look(app, (0.3, 0.2, distance), (0, 0, 0))
        frame = app.capture()
        shown = frame.color[frame.entity > 0]
        assert len(shown) > 50 and (shown == (0, 255, 0)).all()
