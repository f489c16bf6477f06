"""Clips from files of their own."""

import gc
import math

import numpy as np
import pytest
from pytest import approx

from tecs import World, gfx
from tecs.gfx import ModelNode, models
from tests.corpus import CORPUS, needs_corpus
from tests.tecs.gfx import gltf_files as g

X, Y, Z = np.eye(3)
STILL = [0, 0, 0, 1]


def skeleton(prefix="", hips=1.0, arm=0.5, **armature):
    file = g.File()
    file.node(name="Armature", children=[1], **armature)
    file.node(name=f"{prefix}Hips", children=[2], translation=[0, hips, 0])
    file.node(name=f"{prefix}Arm", children=[3], translation=[0, hips / 2, 0])
    file.node(name=f"{prefix}Hand", translation=[arm, 0, 0])
    return file


def body(prefix="", **options):
    """Hips 2 high, the shoulder at 3, and an arm of 4."""
    file = skeleton(prefix, hips=2, arm=4, **options)
    streams = {"JOINTS_0": file.accessor([(2, 0, 0, 0)] * 3, "uint8")}
    streams["WEIGHTS_0"] = file.accessor([(1, 0, 0, 0)] * 3)
    file.node(mesh=file.mesh(attributes=streams), skin=file.add("skins", joints=[1, 2, 3]))
    file.clip("Idle", (2, "rotation", [0, 1], [STILL, STILL]))
    return file


def wave(prefix="", name="Wave"):
    """Has no mesh. The hips go 1 forward and 0.25 down, and the arm goes up. All is keyed."""
    file = skeleton(prefix)
    file.clip(
        name,
        (0, "rotation", [0], [STILL]),
        (0, "scale", [0], [(1, 1, 1)]),
        (1, "translation", [0, 1], [(0, 1, 0), (0, 0.75, 1)]),
        (2, "translation", [0], [(0, 0.5, 0)]),
        (2, "rotation", [0, 1], [STILL, g.turn(Z, math.pi / 2)]),
        (3, "translation", [0, 1], [(0.5, 0, 0), (0.5, 0, 0)]),
    )
    return file


@pytest.fixture
def load(tmp_path):
    return lambda file, name=None: models.load(file.save(tmp_path, name))


def hand(model, clip="Wave", time=1):
    instance = model.new_instance()
    instance.sample(clip, time)
    return instance.joint_matrix(model.node_names[3])[:3, 3]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("", ""),
        ("", "mixamorig:"),
        ("mixamorig1:", "mixamorig:"),
        ("mixamorig", "Armature|"),
        ("mixamorig_", "DEF-"),
        ("Bip01 ", ""),
    ],
)
def test_the_body_keeps_its_bones_and_strides_to_its_own_size(load, caplog, ours, theirs):
    plain, clips = load(body(ours)), load(wave(theirs))
    model = plain.with_clips(clips)
    assert hand(model, time=0) == approx((4, 3, 0))
    assert hand(model) == approx((0, 2 - 0.5 + 1 + 4, 2), abs=1e-5)
    assert [clip.name for clip in model.animations] == ["Idle", "Wave"]
    assert plain.animation_count == 1 and model.meshes == plain.meshes and not caplog.records
    assert plain.with_clips(clips) is model and plain.with_clips() is plain


def test_the_bodys_own_placement_stays(load):
    turned = load(body(rotation=g.turn(Y, math.pi), scale=[3, 3, 3]))
    assert hand(turned.with_clips(load(wave()))) == approx((0, 19.5, -6), abs=1e-4)


def test_a_file_in_centimeters_with_z_up_and_splines(load):
    file, upright = (
        skeleton(rotation=g.turn(X, math.pi / 2), scale=[0.01] * 3),
        g.turn(X, -math.pi / 2),
    )
    file.json["nodes"][1] |= {"translation": [0, 0, -100], "rotation": upright}
    keys = [(0, 0, 0), (0, 0, -100), (0, 400, 0), (0, 0, 0), (0, 100, -75), (0, 0, 0)]
    file.clip(
        "Wave",
        (0, "rotation", [0], [g.turn(X, math.pi / 2)]),
        (0, "scale", [0], [[0.01] * 3]),
        (1, "translation", [0, 1], keys, "CUBICSPLINE"),
        (1, "rotation", [0], [upright]),
    )
    model = load(body()).with_clips(load(file))
    assert hand(model) == approx((4, 2.5, 2), abs=1e-4)
    assert hand(model, time=0.5) == approx((4, 2.75, 2 * (0.5 + 4 / 8)), abs=1e-4)


def test_match_rest_serves_joints_with_other_axes(load):
    file = skeleton()  # its arm points along its own y, as Blender's bones do
    file.json["nodes"][2]["rotation"] = g.turn(Z, -math.pi / 2)
    file.json["nodes"][3]["translation"] = [0, 0.5, 0]
    file.clip("Wave", (2, "rotation", [0, 1], [g.turn(Z, -math.pi / 2), STILL]))
    model = load(body()).with_clips(load(file), match_rest=True)
    assert [hand(model, time=0), hand(model)] == [
        approx((4, 3, 0), abs=1e-5),
        approx((0, 7, 0), abs=1e-5),
    ]


@pytest.mark.parametrize(
    ("bone", "angle", "match_rest", "words"),
    [
        ([0, 0.5, 0], -90, False, "try match_rest=True"),
        ([0.5, 0, 0], -45, True, "rest in another pose"),
    ],
)
def test_skeletons_that_will_not_fit_are_warned_of(load, caplog, bone, angle, match_rest, words):
    file = wave()
    file.json["nodes"][2]["rotation"] = g.turn(Z, math.radians(angle))
    file.json["nodes"][3]["translation"] = bone
    load(body()).with_clips(load(file), match_rest=not match_rest)
    assert not caplog.records
    load(body()).with_clips(load(file), match_rest=match_rest)
    (message,) = caplog.messages
    assert "'Arm' of" in message and words in message


def renamed(file, *names):
    for node, name in zip(file.json["nodes"][1:], names, strict=False):
        node["name"] = name
    return file


def test_separators_do_not_count(load, caplog):
    ours, theirs = renamed(body(), "Hips", "UpperArm_L"), renamed(wave(), "hips", "upper_arm.L")
    assert hand(load(ours).with_clips(load(theirs))) == approx((0, 6.5, 2), abs=1e-5)
    assert not caplog.records


def test_joints_pairs_what_is_named_otherwise_and_is_saved(load, caplog):
    plain, clips = load(body()), load(renamed(wave(), "Pelvis", "Hand", "Paw"))
    pairs = {"Pelvis": "Hips", "Hand": "Arm"}  # which outranks the body's own "Hand"
    model = plain.with_clips(clips, joints=pairs)
    assert hand(model) == approx((0, 6.5, 2), abs=1e-5) and not caplog.records
    assert plain.with_clips(clips, joints=dict(reversed(pairs.items()))) is model
    assert hand(plain.with_clips(clips)) == approx((4, 3, 0))
    assert "joints=" in caplog.text
    world = World()
    entity = world.spawn(ModelNode(model, "Wave"))
    world.load_snapshot(world.save_snapshot())
    assert world.get(entity, ModelNode).model is model


@pytest.mark.parametrize(
    ("joints", "error", "words"),
    [
        ({"Tail": "Arm"}, ValueError, "no file of clips has a node named 'Tail'"),
        ({"Arm": "Wing"}, ValueError, "no joint or node named 'Wing'"),
        ({"Arm": "Arm", "Hand": "Arm"}, ValueError, "gives 'Arm' several nodes"),
        (["Arm"], TypeError, "maps the clips' node names"),
        ({"Arm": 2}, TypeError, "maps the clips' node names"),
    ],
)
def test_joints_that_cannot_be_paired(load, joints, error, words):
    with pytest.raises(error, match=words):
        load(body()).with_clips(load(wave()), joints=joints)


def test_a_joint_wins_over_a_mesh_of_its_name(load):
    file = body()
    file.json["nodes"][1]["children"].insert(0, file.node(name="Arm", mesh=file.mesh()))
    instance = load(file).with_clips(load(wave())).new_instance()
    instance.sample("Wave", 1)
    assert instance.joint_matrix("Hand")[:3, 3] == approx((0, 6.5, 2), abs=1e-5)


def test_names_and_the_one_warning(load, caplog):
    plain, tailed = load(body()), wave(name="mixamo.com")
    tailed.clip("Take 001")
    tail = tailed.node(name="Tail")
    tailed.json["animations"][0]["channels"].append(
        {"sampler": 2, "target": {"node": tail, "path": "translation"}}
    )
    run, jump = load(wave(name="mixamo.com"), "run.glb"), load(tailed, "jump.glb")
    assert [clip.name for clip in plain.with_clips(run, jump).animations] == ["Idle", "run", "jump"]
    (record,) = caplog.records
    assert "left out 'Tail'" in record.message and "is named 'run'" in record.message
    assert [clip.name for clip in plain.with_clips({"Go": run}).animations] == ["Idle", "Go"]
    with pytest.raises(ValueError, match="two clips named 'Idle'"):
        plain.with_clips({"Idle": run})
    with pytest.raises(ValueError, match="one clip can be given a name"):
        plain.with_clips({"Go": plain.with_clips(run)})


def test_what_cannot_be_taken(load):
    plain, stranger = load(body()), wave()
    for node in stranger.json["nodes"][1:]:
        node["name"] += "2"  # so that only the armature, which is still, matches
    with pytest.raises(ValueError, match="move 'Hips2', 'Arm2'; it has 'Hips', 'Arm', 'Hand'"):
        plain.with_clips(load(stranger))
    with pytest.raises(ValueError, match="has no clips"):
        plain.with_clips(load(skeleton()))
    with pytest.raises(TypeError, match=r"models\.load"):
        plain.with_clips("walk.glb")


def test_morphs_come_too(load):
    file, bare = g.character(), g.character()
    del bare.json["animations"]
    instance = load(bare).with_clips(load(file)).new_instance()
    for clip in (0, 1):
        instance.sample(clip, 0.7)
        g.assert_close(
            instance.posed_triangles(), g.triangles(file, g.pose_at(file, clip, 0.7)), 2e-4
        )


def test_it_survives_a_snapshot_and_notices_a_changed_file(load, tmp_path):
    def spawned():
        world, path = World(), body().save(tmp_path)
        shiny = models.load(path, material=lambda info: setattr(info, "roughness", 0.25))
        model = shiny.with_clips(load(wave(), "wave.glb")).with_clips({"Hi": load(wave("a:"))})
        return world.batch_spawn(
            2, ModelNode(model, "Hi", time=0.5, loop=False)
        ), world.save_snapshot()

    ids, data = spawned()
    gc.collect()
    world = World()
    gfx.plugin(world)
    world.load_snapshot(data)
    world.update(0.5)
    one, other = (world.get(entity, ModelNode) for entity in ids)
    assert one.model is other.model and one.model.materials[0].roughness == 0.25
    assert [clip.name for clip in one.model.animations] == ["Idle", "Wave", "Hi"]
    assert one.instance.joint_matrix("Hand")[:3, 3] == approx((0, 6.5, 2), abs=1e-5)
    assert not models.is_stale(one.model)
    wave(name="Another name").save(tmp_path, "wave.glb")
    assert models.is_stale(one.model)


@needs_corpus
def test_a_real_character_plays_its_own_clips_the_same_when_they_are_borrowed():
    knight = models.load(CORPUS / "gltf/files/KayKit_Knight/Knight.glb")
    both = knight.with_clips(knight)
    one, other = knight.new_instance(), both.new_instance()
    for name in ("Walking_A", "Death_A", "Jump_Full_Long"):
        one.sample(name, 0.4)
        other.sample(f"Knight/{name}", 0.4)
        g.assert_close(other.posed_triangles(), one.posed_triangles(), 1e-4)
