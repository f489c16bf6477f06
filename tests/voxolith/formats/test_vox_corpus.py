from hashlib import sha256

import numpy as np
import pytest

from tests.corpus import CORPUS, expected, needs_corpus
from tests.voxolith.formats.vox_files import cells_of, read_plainly, rgb_of
from voxolith.formats import entities_from_vox, entity_from_vox, entity_to_vox
from voxolith.formats.vox._import import describe_vox
from voxolith.model import role_histogram, voxel_count

pytestmark = needs_corpus
FILES = expected("vox")
FOLDER = CORPUS / "vox" / "files"


@pytest.mark.parametrize("name", FILES)
def test_file_matches_and_survives_export(name, caplog):
    want = FILES[name]
    entity = entity_from_vox(FOLDER / name)
    cells, values = cells_of(entity)
    rgb = rgb_of(entity, values)
    assert not caplog.records
    assert voxel_count(entity.model) == want["voxels"]
    assert list(entity.model.size) == want["size_yup"]
    assert sha256(cells.astype("<i4").tobytes()).hexdigest() == want["shape_sha256"]
    winner = "first_wins" if want["version"] >= 200 else "last_wins"
    colors = want if want["colour_sha256"] else want["overlap"][winner]
    assert sha256(rgb.tobytes()).hexdigest() == colors["colour_sha256"]
    assert len({role.color for role in entity.model.roles}) == colors["colours"]
    assert role_histogram(entity.model)[1:].all()
    summary = describe_vox(FOLDER / name)
    assert summary[:2] == (want["version"], want["model_count"])
    assert summary.instances == want["visible_instance_count"]

    data = entity_to_vox(entity, split=True)
    again = entity_from_vox(data)
    assert again.model.roles == entity.model.roles
    assert all(map(np.array_equal, cells_of(again), (cells, values)))
    plain_cells, plain_rgb = read_plainly(data)
    order = np.lexsort(plain_cells.T)
    assert np.array_equal(plain_cells[order], cells + again.meta["corner"])
    assert np.array_equal(plain_rgb[order], rgb)


@pytest.mark.parametrize("name", [name for name in FILES if FILES[name]["instance_count"] > 1])
def test_parts_rebuild_the_scene(name):
    whole, parts = entity_from_vox(FOLDER / name), entities_from_vox(FOLDER / name)
    assert len({part.entity.id for part in parts}) == len(parts)
    rebuilt = np.zeros(whole.model.size, np.uint8, order="F")
    value_of = {(r.color, r.material): value for value, r in enumerate(whole.model.roles, 1)}
    for entity, origin in parts:
        table = np.array([0, *(value_of.get((r.color, r.material), 0) for r in entity.model.roles)])
        cells, values = cells_of(entity)
        cells += origin - np.floor(entity.model.anchor).astype(int) - whole.meta["corner"]
        rebuilt[tuple(cells.T)] = table[values]
    assert np.array_equal(rebuilt, whole.model.to_array())


def test_wide_empty_scene_is_sparse_and_a_full_one_dense():
    assert entity_from_vox(FOLDER / "vengi/8ontop.vox").model.sparse is not None
    assert entity_from_vox(FOLDER / "vengi/test_material.vox").model.sparse is None


@pytest.mark.parametrize(
    ("name", "frames"), [("isovoxel/Red_Fish_Animated.vox", 8), ("bevy_vox_scene/deer.vox", 4)]
)
def test_animations_show_each_model_once(name, frames):
    assert describe_vox(FOLDER / name).frames == frames
    counts = [voxel_count(entity_from_vox(FOLDER / name, frame=f).model) for f in range(frames)]
    assert sorted(counts) == sorted(model["voxels"] for model in FILES[name]["models"])
