import math
import struct
import subprocess
import sys

import numpy as np
import pytest

from tests.voxolith.formats.vox_files import (
    as_dict,
    chunk,
    colored_cells,
    group,
    ints,
    material,
    model,
    pairs,
    palette,
    read_plainly,
    scene,
    shape,
    transform,
    vox,
)
from voxolith.formats import entities_from_vox, entity_from_vox, entity_to_vox
from voxolith.formats.vox import _assemble
from voxolith.formats.vox._import import describe_vox
from voxolith.model import Entity, EntityModel, Role, RoleMaterial, voxel_count

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
COLORS = palette(RED, GREEN, BLUE, RED)
ROTATIONS = [r for r in range(128) if len({r & 3, r >> 2 & 3, 3}) == 3]


def dot(index=1):
    return model((1, 1, 1), [(0, 0, 0, index)])


def in_scene(data, **options):
    entity = entity_from_vox(data, **options)
    return colored_cells(entity, entity.meta["corner"])


def test_z_up_becomes_y_up_by_a_rotation(tmp_path):
    path = tmp_path / "axes.vox"
    path.write_bytes(vox(model((9, 9, 9), [(3, 1, 1, 1), (1, 4, 1, 2), (1, 1, 5, 3)]), COLORS))
    entity = entity_from_vox(path)
    assert colored_cells(entity) == {(2, 0, 3): RED, (0, 0, 0): GREEN, (0, 4, 3): BLUE}
    assert (entity.id, entity.kind, entity.model.anchor) == ("axes", "model", (1.5, 0, 2))
    entity = entity_from_vox(bytearray(path.read_bytes()), anchor="centre", role_prefix="c")
    assert (entity.id, entity.model.anchor) == ("vox", (1.5, 2.5, 2))
    assert [role.id for role in entity.model.roles] == ["c.0", "c.1", "c.2"]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_random_nested_scenes_equal_the_plain_reader(seed, sparse, monkeypatch):
    if sparse:
        monkeypatch.setattr(_assemble, "is_dense", lambda *_: False)
    rng = np.random.default_rng(seed)
    chunks = []
    for size in [(3, 4, 5), (256, 2, 7), (33, 30, 31) if seed == 0 else (1, 6, 2)]:
        cells = rng.permutation(np.argwhere(rng.random(size) < 0.7))
        chunks.append(model(size, np.c_[cells, rng.integers(1, 5, len(cells))]))

    def key():
        return {"_r": rng.choice(ROTATIONS), "_t": " ".join(map(str, rng.integers(-20, 20, 3)))}

    chunks += [transform(0, 1, key()), group(1, 2, 3), transform(2, 4, key())]
    chunks += [transform(3, 4, key()), group(4, 5, 6, 7, 8)]
    chunks += [transform(5 + i, 10 + i % 3, key()) for i in range(4)]
    data = vox(*chunks, *(shape(10 + i, i) for i in range(3)), COLORS)
    cells, rgb = read_plainly(data)
    assert in_scene(data) == as_dict(cells, rgb)
    assert in_scene(data[:4] + ints(200) + data[8:]) == as_dict(cells[::-1], rgb[::-1])


def test_roles_are_distinct_used_and_in_palette_order():
    row = model((5, 1, 1), [(x, 0, 0, index) for x, index in enumerate([4, 3, 1, 5])])
    placed = scene((1, {"_t": "-2 0 0"}), (0, {}))  # the green dot is covered
    shiny = material(5, _type="_metal", _metal=1)
    loaded = entity_from_vox(vox(row, dot(2), placed, palette(RED, GREEN, BLUE, RED, RED), shiny))
    assert [(r.id, r.color, r.material) for r in loaded.model.roles] == [
        ("color.0", (1, 0, 0), None),
        ("color.1", (0, 0, 1), None),
        ("color.2", (1, 0, 0), RoleMaterial(metallic=1, roughness=0.1)),
    ]
    assert loaded.model.data.tolist() == [1, 2, 1, 3]


def test_default_palette_equals_midvoxio():
    theirs = pytest.importorskip("midvoxio.models").default_palette
    row = model((255, 1, 1), [(x, 0, 0, x + 1) for x in range(255)])
    ours = list(colored_cells(entity_from_vox(vox(row))).values())
    assert ours == [tuple(word.to_bytes(4, "little")[:3]) for word in theirs[1:]]


@pytest.mark.parametrize(
    ("given", "want"),
    [
        (material(1, _rough=0.1, _metal=1, _emit=1), None),
        (material(2, _type="_metal", _metal=1), None),
        (material(1, _type="_emit"), None),
        (material(1, _type="_emit", _emit=1, _flux=4, _metal=1), {"emission": 8}),
        (material(1, _type="_emit", _weight=0.5), {"emission": 1.7}),
        (material(1, _type="_metal", _weight="0,5", _rough=1), {"metallic": 0.5}),
        (material(1, _type="_glass", _alpha=0.75, _rough=1), {"opacity": 0.25}),
        (material(1, _type="_glass", _trans=7, _rough=1), {"opacity": 0.1}),
        (material(1, _type="_media", _d=0.03), {"opacity": 0.3}),
        (
            material(1, _type="_blend", _metal=1, _trans=0.5),
            {"metallic": 1, "opacity": 0.5, "roughness": 0.1},
        ),
        (
            chunk(b"MATT", struct.pack("<iifi2f", 1, 1, 0.5, 3, 1, 0.3)),
            {"metallic": 0.5, "roughness": 0.3},
        ),
        (chunk(b"MATT", struct.pack("<iifi2f", 1, 3, 1, 0b10100010, 0.2, 1)), {"emission": 8}),
    ],
)
def test_materials(given, want):
    (role,) = entity_from_vox(vox(dot(), given)).model.roles
    assert role.material == (want and RoleMaterial(**want))


def test_keyframes():
    keys = [{"_t": "-10 0 0", "_f": 6}, {"_t": "0 0 0", "_f": 2}]
    data = vox(dot(1), dot(2), transform(0, 1, *keys), shape(1, (1, 0), (0, 1), _loop=1), COLORS)
    assert describe_vox(data).frames == 7
    for frame, x in [(0, 0), (1, 0), (2, 0), (3, -2), (4, -5), (6, -10), (99, -10)]:
        assert in_scene(data, frame=frame) == {(x, 0, -1): RED if frame % 2 else GREEN}
    assert entity_from_vox(data, frame=4, anchor="scene").model.anchor == (5, 0, 1)


def test_models_without_a_graph_are_frames():
    data = vox(dot(1), dot(2), COLORS)
    assert list(in_scene(data, frame=1).values()) == [GREEN]
    for options in ({"frame": 2}, {"frame": -1}, {"anchor": "top"}, {"anchor": (1, 2)}):
        with pytest.raises(ValueError, match=r"frame|anchor"):
            entity_from_vox(data, **options)


def test_hidden_nodes_and_layers():
    options = [{"_hidden": 1}, {"layer": 3}, {"layer": 4}, {"_hidden": 0}]
    placed = scene(*((0, {"_t": f"{x} 0 0"}, more) for x, more in enumerate(options)))
    layer = chunk(b"LAYR", ints(3) + pairs(_hidden=1) + ints(-1))
    assert [cell[0] for cell in in_scene(vox(dot(), placed, layer))] == [2, 3]


@pytest.mark.parametrize("version", [150, 200])
def test_parts(version):
    bar = model((3, 1, 1), [(0, 0, 0, 1), (2, 0, 0, 2)])
    names = [{"_name": "leg"}, {"_name": "leg"}, {"_name": "leg.1"}, {}]
    placed = scene(*((0, {"_t": f"0 0 {z}"}, name) for z, name in enumerate(names)))
    data = vox(bar, placed, version=version)
    parts = sorted(entities_from_vox(data), key=lambda part: part.origin)
    assert [part.entity.id for part in parts] == ["leg", "leg.2", "leg.1", "vox"]
    assert (parts[2].origin, parts[2].position) == ((0, 2, -1), (0.5, 2, -0.5))
    assert len({part.entity.model for part in parts}) == 1
    assert describe_vox(data) == (version, 1, 1, 4, ("leg", "leg.1"))


def test_what_is_left_out_makes_one_warning(caplog):
    voxels = model((2, 1, 1), [(0, 0, 0, 0), (1, 0, 0, 1)])
    data = vox(chunk(b"WHAT", b"?"), voxels, material(1, _type="_metal", _metal="nan")) + b"\0\0"
    assert entity_from_vox(data).model.size == (1, 1, 1)
    (record,) = caplog.records
    assert all(words in record.message for words in ("WHAT", "index 0", "_metal", "2 bytes"))


def test_an_understated_main_length_loses_nothing():
    data = vox(dot(2), COLORS)
    assert list(in_scene(data[:16] + ints(0) + data[20:]).values()) == [GREEN]


def test_depth_needs_no_recursion():
    chain = [transform(i, i + 1, {"_t": "1 0 0"}) for i in range(5000)]
    assert list(in_scene(vox(dot(), *chain, shape(5000, 0)))) == [(5000, 0, -1)]


@pytest.mark.parametrize("data", [vox(), vox(model((4, 4, 4), []))])
def test_empty_files(data):
    entity = entity_from_vox(data)
    assert (entity.model.size, entity.model.roles, entities_from_vox(data)) == ((0, 0, 0), (), [])
    assert voxel_count(entity_from_vox(entity_to_vox(entity)).model) == 0


def speckled(size, anchor="base"):
    rng = np.random.default_rng(1)
    array = rng.integers(1, 4, size) * (rng.random(size) < 0.3)
    roles = [Role(f"color.{i}", color) for i, color in enumerate(np.eye(3))]
    return Entity("thing", "test", EntityModel.from_array(array, roles, anchor))


@pytest.mark.parametrize("size", [(3, 4, 5), (256, 1, 2), (2, 257, 3), (259, 2, 270), (2100, 1, 3)])
def test_export_is_read_by_the_plain_reader(size):
    entity = speckled(size, anchor=(1, 0, 2.5))
    corner = (-1 if size[0] < 1000 else -1050, 0, -2)
    for form in (entity, Entity("thing", "test", entity.model.to_sparse())):
        if max(size) > 256:
            with pytest.raises(ValueError, match="split=True"):
                entity_to_vox(form)
        data = entity_to_vox(form, split=max(size) > 256)
        assert as_dict(*read_plainly(data)) == in_scene(data) == colored_cells(entity, corner)


def test_export_is_read_by_midvoxio(tmp_path):
    parser = pytest.importorskip("midvoxio.parser")
    entity, path = speckled((3, 4, 5)), tmp_path / "out.vox"
    path.write_bytes(entity_to_vox(entity))
    rgb = parser.Parser(path).parse().to_list()[:, ::-1, :, :3].transpose(0, 2, 1, 3)
    assert np.array_equal(rgb @ (1, 2, 3), entity.model.to_array())


def test_255_roles_keep_every_material_field():
    rng = np.random.default_rng(2)
    choices = {
        "metallic": [0, 1, 1 / 3], "roughness": [0, 1, 0.3], "emission": [0, 0.5, 3, 20],
        "opacity": [0, 1, 0.4], "unlit": [False, True], "hardness": [1, math.inf],
        "density": [1, 2.5], "liquid": [False, True],
    }  # fmt: skip
    kinds = [RoleMaterial(**{k: rng.choice(v) for k, v in choices.items()}) for _ in range(255)]
    roles = tuple(
        Role(f"color.{i}", (i / 255, 0, 1), "", None if kind == RoleMaterial() else kind)
        for i, kind in enumerate(kinds)
    )
    entity = Entity("all", "test", EntityModel((255, 1, 1), range(1, 256), roles=roles))
    assert entity_from_vox(entity_to_vox(entity)).model.roles == roles


@pytest.mark.parametrize("fields", [{"emission": 3}, {"opacity": 0.4}, {"metallic": 1}])
def test_ordinary_materials_need_only_the_editors_keys(fields):
    role = Role("color.0", "#fff", material=RoleMaterial(**fields))
    data = entity_to_vox(Entity("a", "b", EntityModel((1, 1, 1), [1], roles=[role])))
    assert b"_voxolith" not in data and entity_from_vox(data).model.roles == (role,)


def test_loading_needs_no_numba():
    code = f"import sys, voxolith.formats as f; f.entity_from_vox({vox(dot())!r})"
    done = subprocess.run([sys.executable, "-c", code + "; sys.exit('numba' in sys.modules)"])
    assert done.returncode == 0
