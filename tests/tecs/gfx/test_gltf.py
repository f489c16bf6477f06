"""The glTF decoder: features, bad input, and the cache of loaded models."""

import copy
import gc
import json
import random
import sys
import weakref

import numpy as np
import pytest

from tecs import AssetError
from tecs.gfx import models
from tecs.gfx.models._library import origin_of
from tests.corpus import CORPUS, expected, needs_corpus
from tests.tecs.gfx import gltf_files as g
from tests.tecs.gfx.gltf_files import TRIANGLE, File, assert_close

PIXELS = [[(255, 0, 0, 255), (0, 255, 0, 128)]]


def only_mesh(file, folder):
    file.node(mesh=0)
    return models.load(file.save(folder)).meshes[0]


def textured():
    file = g.character()
    image = file.add("images", bufferView=file.view(g.png(PIXELS)))
    sampler = file.add("samplers", wrapS=33071, wrapT=33648, magFilter=9728, minFilter=9985)
    use = {"index": file.add("textures", source=image, sampler=sampler)}
    pbr = {"baseColorTexture": dict(use), "metallicFactor": 0.25}
    material = file.add("materials", name="Paint", pbrMetallicRoughness=pbr, normalTexture=use)
    prop = file.json["meshes"][0]["primitives"][0]
    prop |= {"material": material, "indices": file.accessor([0, 1, 2], "uint16")}
    prop["attributes"]["TEXCOORD_0"] = file.accessor(TRIANGLE[:, :2])
    return file


@pytest.mark.parametrize(
    ("mode", "kind", "indices"),
    [
        (0, "points", [0, 1, 2, 3, 4]),
        (1, "lines", [0, 1, 2, 3]),
        (2, "lines", [0, 1, 1, 2, 2, 3, 3, 4, 4, 0]),
        (3, "lines", [0, 1, 1, 2, 2, 3, 3, 4]),
        (4, "triangles", [0, 1, 2]),
        (5, "triangles", [0, 1, 2, 1, 3, 2, 2, 3, 4]),
        (6, "triangles", [1, 2, 0, 2, 3, 0, 3, 4, 0]),
    ],
)
def test_modes_become_lists(tmp_path, mode, kind, indices):
    file = File()
    file.mesh(np.eye(5, 3), {"NORMAL": file.accessor([(0, 0, 1)] * 5)}, mode=mode)
    mesh = only_mesh(file, tmp_path)
    assert (mesh.mode, mesh.indices.tolist()) == (kind, indices)


def test_normalized_streams_and_two_uv_sets(tmp_path):
    file = File()
    attributes = {
        "NORMAL": file.accessor([(-128, 0, 0), (0, 127, 0), (0, 0, -127)], "int8", normalized=True),
        "TEXCOORD_0": file.accessor([(0, 65535)] * 3, "uint16", normalized=True),
        "TEXCOORD_1": file.accessor([(3, -4)] * 3, "int16"),
        "COLOR_0": file.accessor([(255, 51, 0)] * 3, "uint8", normalized=True),
    }
    file.mesh(attributes=attributes)
    mesh = only_mesh(file, tmp_path)
    assert_close(mesh.normals, np.diag([-1, 1, -1]))
    assert_close(np.hstack([mesh.uv0[0], mesh.uv1[0], mesh.colors[0]]), (0, 1, 3, -4, 1, 0.2, 0, 1))
    assert not mesh.colors.flags.writeable


def test_missing_normals_are_flat_in_every_morph_target(tmp_path):
    file, points = File(), np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)])
    target = {"POSITION": file.accessor([(0, 0, 0), (0, 0, 0), (0, -1, 1), (0, 0, 0)])}
    indices = file.accessor([0, 1, 2, 0, 3, 1], "uint8")
    file.mesh(points, name="Fold", indices=indices, targets=[target])
    file.node(mesh=0)
    model = models.load(file.save(tmp_path))
    mesh = model.meshes[0]
    assert_close(mesh.normals[mesh.indices], [(0, 0, 1)] * 3 + [(0, 1, 0)] * 3)
    assert_close((mesh.normals + mesh.morph_normal_targets[0])[mesh.indices[0]], (0, -1, 0))
    assert_close(model.authored_positions("Fold"), points)


def test_tangents_follow_u_and_split_at_a_mirror(tmp_path):
    file = textured()
    points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0)]
    uv = {"TEXCOORD_0": file.accessor([(0, 1), (1, 1), (0, 0), (1, 1)])}
    indices = file.accessor([0, 1, 2, 0, 2, 3], "uint8")
    file.json["nodes"][3]["mesh"] = file.mesh(points, uv, indices=indices, material=0)
    mesh = models.load(file.save(tmp_path)).meshes[0]
    assert_close(mesh.tangents[mesh.indices], [(1, 0, 0, 1)] * 3 + [(-1, 0, 0, -1)] * 3)
    assert_close(mesh.positions[mesh.indices], np.take(points, [0, 1, 2, 0, 2, 3], 0))


def test_materials_samplers_and_their_extensions(tmp_path):
    file = textured()
    record = file.json["materials"][0]
    record |= {"emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "doubleSided": True}
    record["extensions"] = {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    placing = {"offset": [0.5, 0.25], "rotation": np.pi / 2, "scale": [2, 3], "texCoord": 1}
    record["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = {
        "KHR_texture_transform": placing
    }
    paint, default = models.load(file.save(tmp_path)).materials
    assert (paint.name, paint.metallic, paint.emissive) == ("Paint", 0.25, (4, 2, 0))
    assert (paint.alpha_mode, paint.double_sided, default.metallic) == ("mask", True, 1)
    base = paint.base_map
    assert (base.wrap_u, base.wrap_v, base.uv_set) == ("clamp", "mirror", 1)
    assert (base.magnify, base.minify, base.mipmaps) == ("nearest", "linear", "nearest")
    assert_close(base.uv_transform, (0, 3, 0.5, -2, 0, 0.25))
    assert base.image is paint.normal_map.image
    assert_close(base.image.pixels, PIXELS)
    record["extensions"]["KHR_materials_unlit"] = {}
    unlit = models.load(file.save(tmp_path)).materials[0]
    assert (unlit.model, unlit.emissive) == (models.MATERIAL_UNLIT, (0, 0, 0))


def test_gpu_instancing_shares_one_mesh(tmp_path):
    file, moves = File(), np.array([(1, 0, 0), (0, 5, 0)])
    attributes = {"TRANSLATION": file.accessor(moves), "SCALE": file.accessor([(2, 2, 2)] * 2)}
    copies = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.node(mesh=file.mesh(), scale=[3, 3, 3], extensions=copies)
    instance = models.load(file.save(tmp_path)).new_instance()
    assert_close(instance.posed_triangles(), 3 * (2 * TRIANGLE + moves[:, None]))
    assert instance.primitives[0].mesh is instance.primitives[1].mesh


@pytest.mark.parametrize("seed", range(8))
def test_any_node_matrix_is_kept(tmp_path, seed):
    file, matrix = File(), np.eye(4)
    matrix[:3] = np.random.default_rng(seed).normal(size=(3, 4))
    matrix[:3, seed % 3] *= seed > 2
    file.node(mesh=file.mesh(), matrix=matrix.T.ravel().tolist())
    ours = models.load(file.save(tmp_path)).new_instance().posed_triangles()
    assert_close(ours, g.triangles(file))


def test_bom_spaces_and_unicode_are_ordinary(tmp_path):
    file = g.character(joints=("腰", "bras é"))
    (tmp_path / "dä ta%.bin").write_bytes(file.data)
    for i, uri in enumerate(["d%C3%A4%20ta%25.bin", "dä ta%.bin", "./dä ta%.bin"]):
        text = json.dumps(file.json | {"buffers": [{"uri": uri, "byteLength": len(file.data)}]})
        (tmp_path / f"❤ {i}.gltf").write_text(text, encoding="utf-8-sig")
        assert models.load(tmp_path / f"❤ {i}.gltf").joint_names("Body") == ("腰", "bras é")


def test_what_is_left_out_is_one_warning(tmp_path, caplog):
    file = g.character()
    file.json["extensionsUsed"] = ["KHR_materials_sheen"]
    file.node(camera=0)
    models.load(file.save(tmp_path))
    (record,) = caplog.records
    assert "KHR_materials_sheen" in record.message and "cameras" in record.message


def overwrite(file, accessor, value):
    start = file.json["bufferViews"][file.json["accessors"][accessor]["bufferView"]]["byteOffset"]
    file.data[start : start + value.nbytes] = value.tobytes()


def prop(file):
    return file.json["meshes"][0]["primitives"][0]


def buffer_at(uri):
    return lambda f: f.json.update(buffers=[{"uri": uri, "byteLength": 4}])


FAULTS = [
    ("buffer 0: cannot read 'gone.bin'", buffer_at("gone.bin")),
    ("not a regular file", buffer_at(".")),
    *[
        ("absolute path or a network address", buffer_at(uri))
        for uri in ("/a.bin", "%2Fa.bin", "C:\\a.bin", "file:///a.bin", "https://a.invalid/a.bin")
    ],
    ("image 0: cannot read", lambda f: f.json.update(images=[{"uri": "gone.png"}])),
    ("image 0", lambda f: f.json.update(images=[{"uri": g.data_uri(b"junk")}])),
    ("accessor 0: .* past its buffer view", lambda f: f.json["accessors"][0].update(count=4)),
    (
        "bufferView 0: .* past its buffer",
        lambda f: f.json["bufferViews"][0].update(byteOffset=10**6),
    ),
    ("index 3 lies past", lambda f: overwrite(f, prop(f)["indices"], np.uint16(3))),
    ("joint 2, past the 2 joints", lambda f: f.json["skins"][0]["joints"].pop()),
    ("cycle", lambda f: f.json["nodes"][3].update(children=[0])),
    ("two parents", lambda f: f.json["nodes"][4].update(children=[2])),
    ("accessor 0 holds NaN", lambda f: overwrite(f, 0, np.float32("nan"))),
    ("node 1: scale .* NaN", lambda f: f.json["nodes"][1].update(scale=[1, float("nan"), 1])),
    ("animation 2 .* NaN", lambda f: f.clip("x", (0, "scale", [0], [(1, np.inf, 1)]))),
    ("rising order", lambda f: f.clip("x", (0, "scale", [1, 0], [(1, 1, 1)] * 2))),
    ("glTF 1.0", lambda f: f.json["asset"].update(version="1.0")),
    ("unsupported extension X_y", lambda f: f.json.update(extensionsRequired=["X_y"])),
    (r"meshes\[-1\]", lambda f: f.json["nodes"][3].update(mesh=-1)),
    ("more memory", lambda f: f.json["accessors"][0].update(count=10**10)),
]


@pytest.mark.parametrize(("message", "spoil"), FAULTS)
def test_bad_input_names_the_part(tmp_path, message, spoil):
    file = textured()
    spoil(file)
    with pytest.raises(AssetError, match=f"bad.glb: .*{message}"):
        models.load(file.save(tmp_path, "bad.glb"))


def test_missing_file_and_empty_path(tmp_path):
    with pytest.raises(AssetError, match=r"gone\.glb"):
        models.load(tmp_path / "gone.glb")
    with pytest.raises(ValueError, match="path"):
        models.load("")


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_mutated_files_load_whole_or_raise_asset_error(tmp_path):
    rng, original, loaded = random.Random(4), textured(), 0
    junk = [None, -1, 0, 1, 2, 7, 2**31, 2**70, 0.5, 1e38, True, "", "x", [], [0], [[]], {}]
    for trial in range(700):
        file = copy.copy(original)
        file.json = json.loads(json.dumps(original.json))
        if trial % 4:
            owner, key = rng.choice(list(places(file.json)))
            owner[key] = rng.choice(junk)
            if trial % 4 == 1:
                del owner[key]
        data = bytearray(file.glb())
        if trial % 4 == 0:
            for _ in range(4):
                data[-rng.randrange(len(file.data) if trial % 8 else len(data))] = rng.randrange(
                    256
                )
            data = data[: rng.randrange(len(data))] if trial % 40 == 0 else data
        (tmp_path / f"{trial}.glb").write_bytes(data)
        try:
            model = models.load(tmp_path / f"{trial}.glb")
        except AssetError:
            continue
        loaded += 1
        with np.errstate(all="ignore"):
            instance = model.new_instance()
            for clip in range(model.animation_count):
                instance.sample(clip, 0.7)
                assert instance.posed_triangles().shape[1:] == (3, 3)
            assert all(primitive.bounds.radius >= 0 for primitive in instance.primitives)
        for mesh in model.meshes:
            assert mesh.indices.max() < len(mesh.positions) and np.isfinite(mesh.normals).all()
    assert 100 < loaded < 600


@needs_corpus
@pytest.mark.parametrize("name", ["RiggedSimple_Draco", "Fox_Meshopt"])
def test_compressed_files_name_the_extra(monkeypatch, name):
    gc.collect()
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    monkeypatch.setitem(sys.modules, "meshopt", None)
    with pytest.raises(AssetError, match="needs the codecs extra"):
        models.load(CORPUS / "gltf" / expected("gltf")[name]["path"])


def test_the_cache_shares_reloads_and_lets_go(tmp_path):
    while models.next_upload():
        pass
    path = g.character().save(tmp_path, "a.gltf")
    model = models.load(path)
    assert models.load(str(tmp_path / "." / "a.gltf")) is model
    assert (models.next_upload(), models.next_upload()) == (model, None)
    assert origin_of(model.meshes[1]) == (str(path.resolve()), 1)
    g.character(joints=("a", "b")).save(tmp_path, "a.gltf")
    newer = weakref.ref(kept := models.load(path))
    assert kept.joint_names("Body") == ("a", "b")
    del kept
    gc.collect()
    assert newer() is None and models.next_upload() is None


def test_the_material_callback_shares_geometry(tmp_path):
    path, names = textured().save(tmp_path), []

    def tune(info):
        names.append(info.name)
        info.model, info.roughness = models.MATERIAL_LAMBERT, 0.125

    tuned, plain = models.load(path, material=tune), models.load(path)
    assert names == ["Paint", ""] and tuned is not plain and tuned.id != plain.id
    assert tuned.meshes == plain.meshes and tuned.animations == plain.animations
    assert [m.roughness for m in (*tuned.materials, *plain.materials)] == [0.125, 0.125, 1, 1]
    assert tuned.materials[0].base_map is plain.materials[0].base_map
    assert tuned.new_instance().primitives[0].material.model == models.MATERIAL_LAMBERT
    with pytest.raises(ValueError, match="zero to one"):
        models.load(path, material=lambda info: setattr(info, "metallic", 2))


def test_meshopt_sizes_are_checked_before_the_native_decoder_sees_them(tmp_path):
    library = pytest.importorskip("meshopt")
    file, rng = File(), random.Random(1)
    file.node(mesh=file.mesh(indices=file.accessor([0, 1, 2], "uint16")))
    streams = [
        ("TRIANGLES", 2, library.encode_index_buffer(np.arange(3, dtype=np.uint32))),
        ("ATTRIBUTES", 12, library.encode_vertex_buffer(TRIANGLE)),
    ]
    records = []
    for view, (mode, stride, data) in enumerate(streams):
        records.append(file.json["bufferViews"][file.view(bytes(data))])
        records[-1] |= {"mode": mode, "byteStride": stride, "count": 3}
        file.json["bufferViews"][view]["extensions"] = {"EXT_meshopt_compression": records[-1]}
    file.data[:44] = bytes(44)  # the plain copies
    assert_close(models.load(file.save(tmp_path)).new_instance().posed_triangles(), [TRIANGLE])
    changes = {
        "count": [0, 1, 4, 6, 2**31],
        "byteStride": [0, 1, 3, 4, 8, 260],
        "byteLength": [0, 1, 5],
        "mode": ["INDICES", "TRIANGLES", "ATTRIBUTES", "x"],
        "filter": ["OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR", "x"],
    }
    refused = 0
    for _ in range(200):
        record = rng.choice(records)
        before = dict(record)
        record |= {key: rng.choice(changes[key]) for key in rng.sample(list(changes), 2)}
        try:
            models.load(file.save(tmp_path))
        except AssetError:
            refused += 1
        record.clear()
        record |= before
    assert refused > 150
