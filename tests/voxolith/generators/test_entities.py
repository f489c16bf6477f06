import json

import numpy as np
import pytest

from voxolith import generators
from voxolith.model import bone_matrices, model_at, role_histogram, role_value, voxel_count

SIZES = [
    (generators.broadleaf_tree, "height", (5, 6, 9, 12, 30)),
    (generators.conifer_tree, "height", (5, 6, 13, 30)),
    (generators.bush, "width", (3, 4, 7, 16)),
    (generators.rock, "width", (3, 4, 7, 16)),
    (generators.house, "width", (9, 12, 17, 19, 23, 33)),
]
CASES = [(make, {option: size}) for make, option, sizes in SIZES for size in sizes]
CASES += [(generators.animal, {"species": name}) for name in ("sheep", "pig", "cow")]


def flood(cells, start):
    todo, left = [start], set(cells) - {start}
    while todo:
        x, y, z = todo.pop()
        near = {(x + d, y, z) for d in (1, -1)} | {(x, y + d, z) for d in (1, -1)}
        near = (near | {(x, y, z + d) for d in (1, -1)}) & left
        left -= near
        todo += near
    return set(cells) - left


def cells_of(mask):
    return set(map(tuple, np.argwhere(mask).tolist()))


@pytest.mark.parametrize(("make", "options"), CASES)
def test_one_tight_piece_on_its_anchor(make, options):
    for seed in (0, -7, 2**63):
        model = make(seed, **options).model
        cells = cells_of(model.to_array())
        assert flood(cells, min(cells)) == cells
        assert tuple(np.ptp(list(cells), axis=0) + 1) == model.size
        x, y, z = model.anchor
        assert (x % 1, y, z % 1) == (0.5, 0, 0.5)
        assert model_at(model, int(x), 6 if make is generators.animal else 0, int(z))
        assert model.roles == make(1, **options).model.roles
        if "height" in options:
            assert options["height"] - 1 <= model.size[1] <= options["height"]
        if "width" in options:
            assert 0.6 <= model.size[0] / options["width"] <= 1.7


@pytest.mark.parametrize("make", dict(CASES))
def test_meta_makes_it_again_and_seeds_differ(make):
    entity = make(5)
    meta = json.loads(json.dumps(entity.meta))
    again = getattr(generators, meta["generator"])(meta["seed"], **meta["parameters"])
    assert np.array_equal(again.model.to_array(), entity.model.to_array())
    assert len({make(seed).model.data.tobytes() for seed in (-1, 0, 1)}) == 3


@pytest.mark.parametrize("width", range(9, 40, 2))
def test_a_house_is_closed_and_has_a_room_windows_and_a_lamp(width):
    model = generators.house(width, width=width).model
    counts = role_histogram(model)
    assert counts[role_value(model, "glass")] and counts[role_value(model, "lamp")]
    air = cells_of(model.to_array() == 0)
    room = flood(air, (int(model.anchor[0]), 1, int(model.anchor[2])))
    assert len(room) > width**3 / 10
    assert max(y for _, y, _ in room) < model.size[1] - 1


@pytest.mark.parametrize("species", ["sheep", "pig", "cow"])
def test_animals_loop_and_keep_their_hooves_on_the_ground(species):
    beast = generators.animal(species=species)
    cells = np.argwhere(beast.model.to_array())
    bones = beast.model.bone_array()[tuple(cells.T)]
    assert set(bones) == set(range(7)) and voxel_count(beast.model) > 500
    assert [clip.name for clip in beast.clips] == ["Idle", "Walk"]
    for clip in beast.clips:
        poses = bone_matrices(beast, clip, np.linspace(0, clip.duration, 13))
        np.testing.assert_allclose(poses[0], poses[-1], atol=1e-9)
        assert np.ptp(poses, axis=0).max() > 1
        up = poses[:, bones, 1]
        heights = (up[..., :3] * (cells + 0.5)).sum(-1) + up[..., 3] - abs(up[..., :3]).sum(-1) / 2
        np.testing.assert_allclose(heights.min(axis=1), 0, atol=0.05)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="height is from 5 to 128"):
        generators.broadleaf_tree(height=4)
    with pytest.raises(TypeError, match="width"):
        generators.rock(width=4.5)
    with pytest.raises(TypeError, match="seed"):
        generators.house("7")
    with pytest.raises(ValueError, match="foliage"):
        generators.bush(foliage="winter")
    with pytest.raises(ValueError, match="species"):
        generators.animal(species="hen")
