import copy
import dataclasses

import numpy as np
import pytest
from PIL import Image

import voxolith as vx
from tecs import Transform3D, World
from tests.drawing import assert_shows, look
from tests.voxolith.render.voxel_views import UNLIT, block, interior
from voxolith.model import Role, RoleTexture

pytestmark = pytest.mark.voxolith(size=(160, 120), quality="low")
_rng = np.random.default_rng(1)
SIDE, TOP, BOTTOM = (_rng.integers(0, 256, (*size, 3)) for size in ((3, 2), (2, 2), (2, 3)))
CRATE = Role("crate", "#fff", material=UNLIT, texture=RoleTexture(SIDE, top=TOP, bottom=BOTTOM))
# By outward normal: the image, and the ways in which it runs rightwards and downwards.
FACES = {
    (0, 0, 1): (SIDE, (1, 0, 0), (0, -1, 0)),
    (0, 0, -1): (SIDE, (-1, 0, 0), (0, -1, 0)),
    (1, 0, 0): (SIDE, (0, 0, -1), (0, -1, 0)),
    (-1, 0, 0): (SIDE, (0, 0, 1), (0, -1, 0)),
    (0, 1, 0): (TOP, (1, 0, 0), (0, 0, 1)),
    (0, -1, 0): (BOTTOM, (1, 0, 0), (0, 0, -1)),
}


@pytest.mark.parametrize("form", ["world", "instance", "mirrored"])
def test_each_face_tiles_its_image_upright_and_crisp(voxolith_app, form):
    app, asset = voxolith_app, block((2, 2, 2), roles=[CRATE], anchor="centre")
    if form == "world":
        app.voxels.stamp(asset, (0, 0, 0))
    else:
        scale = (-1 if form == "mirrored" else 1, 1, 1)
        app.world.spawn(vx.VoxelInstance(asset), Transform3D(scale=scale))
    for normal, (image, right, down) in FACES.items():
        camera = look(app, np.multiply(normal, 3.2) + (0.2, 0.1, 0.3))
        depth = camera.box_depth(np.full(3, -1), np.full(3, 1))
        points = camera.eye + camera.rays() * np.where(depth < np.inf, depth, 0)[..., None]
        rows = np.floor(points @ down % 1 * image.shape[0]).astype(int) % image.shape[0]
        columns = np.floor(points @ right % 1 * image.shape[1]).astype(int) % image.shape[1]
        wrong = np.abs(app.capture().color - image[rows, columns]).max(axis=-1) > 1
        assert (depth < np.inf).sum() > 5000 and wrong[depth < np.inf].mean() < 0.01, normal


def test_far_away_a_pattern_averages_in_linear_light_with_no_seams(voxolith_app):
    app, stripes = voxolith_app, np.tile([0, 0, 255], (5, 4))
    value = app.voxels.palette.add(Role("fine", "#fff", material=UNLIT, texture=stripes))
    app.voxels.fill(vx.Box((-90, -1, -90), (90, 0, 90)), value)
    look(app, (11, 120, 90))
    frame = app.capture()
    assert_shows(frame.color[interior(frame.entity) & (frame.entity > 0)], 1 / 3, within=1.5)


def test_the_colour_multiplies_and_recolouring_sends_no_image(voxolith_app):
    app, palette = voxolith_app, voxolith_app.voxels.palette
    plain = palette.add(Role("plain", "#00f", material=UNLIT))
    app.voxels.set(-1, 0, 0, plain)
    camera = look(app, (0, 0.5, 4), (0, 0.5, 0))
    app.capture()
    grey = palette.add(Role("grey", "#fff", material=UNLIT, texture=np.full((64, 64), 188)))
    app.voxels.set(40, 0, 0, grey)
    app.voxels.set(0, 0, 0, grey)
    app.capture()
    palette.set_color(grey, (1, 188 / 255, 0))
    app.step()
    assert 0 < app.stats.uploaded_bytes < 64 * 64
    color = app.capture().color
    assert_shows(color[camera.at((0.5, 0.5, 1))], (0.503, 0.253, 0))
    assert_shows(color[camera.at((-0.5, 0.5, 1))], (0, 0, 1))
    palette.set_role(grey, Role("bare", "#0f0", material=UNLIT))
    assert_shows(app.capture().color[camera.at((0.5, 0.5, 1))], (0, 1, 0))


def test_roles_compare_by_content_and_survive_saving(tmp_path, caplog):
    Image.fromarray(SIDE.astype(np.uint8)).save(tmp_path / "side.png")
    texture = RoleTexture(tmp_path / "side.png", top=TOP, bottom=BOTTOM)
    assert {dataclasses.replace(CRATE, texture=texture), copy.deepcopy(CRATE)} == {CRATE}
    assert texture != RoleTexture(SIDE, top=BOTTOM, bottom=TOP)
    assert RoleTexture(SIDE, top=SIDE) == RoleTexture(SIDE) != RoleTexture(SIDE.reshape(2, 3, 3))
    asset, voxels, world = block(roles=[CRATE]), vx.BrickWorld(), World()
    voxels.stamp(asset, (0, 0, 0))
    vx.save_world(tmp_path / "w.vxw", voxels)
    assert vx.load_world(tmp_path / "w.vxw").palette[1] == CRATE
    entity = world.spawn(vx.VoxelInstance(asset))
    world.load_snapshot(world.save_snapshot())
    assert world.get(entity, vx.VoxelInstance).entity.model.roles == (CRATE,)
    vx.entity_to_vox(asset)
    assert len(caplog.records) == 1 and "textures" in caplog.text and "crate" in caplog.text


def test_bad_images_are_refused(tmp_path):
    (tmp_path / "text.png").write_text("not an image")
    for name in ("text.png", "absent.png"):
        with pytest.raises(vx.AssetError, match=name):
            RoleTexture(tmp_path / name)
    for image in ([1, 2], np.zeros((2, 2, 2), int), np.zeros((0, 2), int), [[256]], [[0] * 2049]):
        with pytest.raises(ValueError, match="A texture"):
            Role("r", "#fff", texture=image)
    with pytest.raises(TypeError, match="integers"):
        RoleTexture(np.ones((2, 2, 3)))
