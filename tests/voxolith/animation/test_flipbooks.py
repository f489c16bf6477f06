"""The frames of an animated .vox file, on an instance."""

import numpy as np
import pytest
from pytest import approx

import voxolith as vx
from tecs import AssetError, Transform3D, World, gfx
from tecs.gfx import ClipEnded, Crowd
from tests.corpus import CORPUS, needs_corpus
from tests.drawing import look
from tests.voxolith.formats import vox_files as v
from tests.voxolith.render.voxel_views import crane
from voxolith.animation import ShownFrame, plugin

RED, GREEN = (255, 0, 0), (0, 255, 0)
DOTS = b"".join(v.model((1, 1, 1), [(0, 0, 0, color)]) for color in (1, 2)) + v.palette(RED, GREEN)


def blinker(*more):
    """A cell that is red and green by turns, and glides from x = 0 at frame 1 to 10 at frame 5."""
    keys = {"_t": "0 0 0", "_f": 1}, {"_t": "10 0 0", "_f": 5}
    return v.vox(*more, DOTS, v.transform(0, 1, *keys), v.shape(1, (0, 0), (1, 1), _loop=1))


def played_range(text):
    return v.chunk(b"META", v.pairs(_anim_range=text))


def cells(model):
    entity = vx.Entity("frame", "frame", model)
    return v.colored_cells(entity, -np.array(model.anchor))


@pytest.fixture
def world():
    world = World()
    plugin(world)
    return world


def test_frames_follow_the_keys_in_register():
    entity = vx.entity_from_vox(blinker(), fps=4, anchor="centre", frame=5)
    book = entity.clip("frames")
    assert (book.duration, book.fps) == (1.5, 4)
    for frame, x in enumerate([0, 0, 2, 5, 7, 10]):
        assert cells(book.frames[frame]) == {(x - 10.5, -0.5, -0.5): GREEN if frame % 2 else RED}
    assert book.frames[0].data is book.frames[4].data
    assert vx.entity_from_vox(blinker()).clips == ()


def test_the_files_range_and_clips_of_ones_own(caplog):
    def xs(data, name="frames", **options):
        frames = vx.entity_from_vox(data, fps=1, anchor="scene", **options).clip(name).frames
        return [-model.anchor[0] for model in frames]

    assert xs(blinker(played_range("3 7"))) == [5, 7, 10, 10, 10]
    assert xs(blinker(), "back", clips={"on": [0], "back": range(5, 1, -1)}) == [10, 7, 5, 2]
    assert len(xs(blinker(played_range("0 0")))) == 6
    assert len(xs(v.vox(DOTS))) == 2 and not caplog.records  # with no graph, a model is a frame
    assert len(xs(blinker(played_range("7 3")))) == 6 and "range of frames" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fps": 0}, "fps"),
        ({"clips": {"a": [0]}}, "needs fps"),
        ({"fps": 1, "clips": {"a": []}}, "needs frames"),
        ({"fps": 1, "clips": {"a": [2]}}, "No frame 2"),
        ({"fps": 1, "clips": {"a": range(10**9)}}, "10000 frames"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        vx.entity_from_vox(v.vox(DOTS), **options)


def test_a_small_file_cannot_ask_for_endless_work(monkeypatch):
    with pytest.raises(AssetError, match="limit of 10000"):
        vx.entity_from_vox(blinker(played_range("0 2000000000")), fps=1)
    for limit, size in (("MAX_MODEL_BYTES", 1), ("MAX_VOXELS", 1), ("MAX_VISITS", 2)):
        with monkeypatch.context() as patch:
            patch.setattr(f"voxolith.formats.vox._frames.{limit}", size)
            with pytest.raises(AssetError, match="over the limit"):
                vx.entity_from_vox(blinker(), fps=1)


def test_each_instance_draws_the_frame_of_its_own_clock(voxolith_app):
    app, world = voxolith_app, voxolith_app.world
    instance = vx.VoxelInstance(vx.entity_from_vox(blinker(), fps=4, anchor="scene"))
    one = world.spawn(instance, vx.VoxelAnimation("frames"))
    other = world.spawn(instance, vx.VoxelAnimation("frames", time=0.5), Transform3D((0, 3, 0)))
    camera = look(app, (5, 2, 12), (5, 2, 0))
    for dt, places in [(0.75, (5, 10)), (0.25, (7, 0))]:
        world.update(dt)
        frame = app.capture()
        for entity, x, y in zip((one, other), places, (0, 3), strict=True):
            pixel = camera.at((x + 0.5, y + 0.5, 0))
            assert frame.entity[pixel] == app.pick(*pixel[::-1]).entity == entity
            assert frame.depth[pixel] == approx(12, abs=0.02)
            assert frame.color[pixel].argmax() == (dt == 0.75)
        assert frame.entity[camera.at((0.5, 0.5, 0))] == 0
        world.load_snapshot(world.save_snapshot())
    world.remove(one, vx.VoxelAnimation)
    assert app.capture().entity[camera.at((0.5, 0.5, 0))] == one


def test_a_flipbook_is_a_clip_like_any_other(world):
    frames = vx.entity_from_vox(blinker(), fps=1, anchor="scene").clip("frames").frames
    books = [vx.Flipbook("Go", frames, 10), vx.Flipbook("Die", frames[4:], 2, loop=False)]
    asset, ended = vx.Entity("dot", "prop", frames[3], clips=books), []
    world.observe(ClipEnded, lambda event: ended.append(event.entities.tolist()))
    ids = world.batch_spawn(3, vx.VoxelInstance(asset), vx.VoxelAnimation())
    crowd = Crowd(world, ids)
    crowd[0].play("Go")
    crowd[1].play("Die")
    for step in range(1, 100):
        world.update(1 / 60)
        expected = [frames[step // 6 % 6], frames[4 if step < 30 else 5], frames[3]]
        assert [frame.model for frame in world.gather(ids, ShownFrame)] == expected
    assert ended == [[ids[1]]] and gfx.extents_of(world).of(world).hi[0] == 11
    with pytest.raises(ValueError, match="no joints"):
        crowd.add_layer("top")
    world.set(ids[0], vx.VoxelInstance(crane()), vx.VoxelAnimation("Swing"))
    world.update(0)
    assert not world.has(ids[0], ShownFrame)
    with pytest.raises(ValueError, match="rigged"):
        vx.Entity("crane", "machine", crane().model, rig=crane().rig, clips=books)


def test_forgetting_fps_is_explained(world):
    world.spawn(vx.VoxelInstance(vx.entity_from_vox(blinker())), vx.VoxelAnimation("frames"))
    with pytest.raises(ValueError, match="given no fps"):
        world.update(0)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "first", "count"),
    [
        ("generated/keyframes_three_objects", 0, 11),
        ("isovoxel/Red_Fish_Animated", 0, 8),
        ("bevy_vox_scene/deer", 0, 4),
        ("opengametools/test_meta_chunk", 7, 30),
    ],
)
def test_real_files_play_what_their_still_frames_show(name, first, count):
    path = CORPUS / "vox" / "files" / f"{name}.vox"
    frames = vx.entity_from_vox(path, fps=10, anchor="scene").clip("frames").frames
    assert len(frames) == count
    for number, model in enumerate(frames, first):
        still = vx.entity_from_vox(path, frame=number, anchor="scene").model
        assert (model.anchor, model.roles) == (still.anchor, still.roles)
        assert np.array_equal(model.to_array(), still.to_array())
