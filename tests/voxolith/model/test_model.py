import copy
import dataclasses
import math
import weakref
from itertools import product

import numpy as np
import pytest

from voxolith.model import (
    Entity,
    EntityModel,
    Role,
    RoleMaterial,
    SparseVoxels,
    model_at,
    orient_anchor,
    orient_voxel,
    orientation_yaw,
    oriented_size,
    parse_color,
    role_histogram,
    role_value,
    swaps_xz,
    voxel_count,
)

ROLES = [Role("bark", "#804020"), Role("leaf", (0, 1, 0)), Role("unused", "#fff")]


def speckles(shape, seed=0):
    rng = np.random.default_rng(seed)
    array = rng.integers(1, 3, shape) * (rng.random(shape) < 0.3)
    array[:8, :8, :8] = 0
    return array


@pytest.mark.parametrize("shape", [(9, 4, 17), (8, 16, 8), (1, 1, 19), (0, 0, 0), (3, 0, 2)])
@pytest.mark.parametrize("order", "CF")
def test_dense_and_sparse_read_like_the_array(shape, order):
    array = np.asarray(speckles(shape), order=order)
    dense = EntityModel.from_array(array, ROLES, bones=array * 7 + 1)
    assert dense.data.tolist() == array.T.ravel().tolist()
    for model in (dense, dense.to_sparse(), copy.deepcopy(dense.to_sparse())):
        assert model.size == shape and model.anchor == (shape[0] / 2, 0, shape[2] / 2)
        assert np.array_equal(model.to_array(), array) and model.to_array().flags.f_contiguous
        assert np.array_equal(model.bone_array(), np.where(array, array * 7 + 1, 0))
        assert voxel_count(model) == np.count_nonzero(array)
        assert role_histogram(model).tolist() == np.bincount(array.ravel(), minlength=4).tolist()
        padded = np.pad(array, 1)
        for x, y, z in np.ndindex(padded.shape):
            assert model_at(model, x - 1, y - 1, z - 1) == padded[x, y, z]
        assert (role_value(model, "leaf"), role_value(model, "moss")) == (2, 0)


def test_sparse_layout():
    array = np.zeros((20, 9, 30), bool)
    array[17, 8, 27] = True
    model = EntityModel.from_array(array, ROLES).to_sparse()
    assert model.sparse.coords.tolist() == [[2, 1, 3]] and model.sparse.coords.dtype == np.int32
    assert np.argwhere(model.sparse.bricks).tolist() == [[0, 3, 0, 1]]
    assert model.data.size == 0 and model.to_sparse() is model


def test_huge_sparse_model_is_read_without_its_box():
    side = 1 << 20
    sparse = SparseVoxels([[side // 8 - 1] * 3], np.ones((1, 8, 8, 8), int))
    model = EntityModel((side,) * 3, roles=ROLES, sparse=sparse)
    assert model_at(model, *np.full(3, side - 1, np.int32)) == 1
    assert role_histogram(model).tolist() == [side**3 - 512, 512, 0, 0]


def test_a_model_never_changes():
    array = np.ones((2, 3, 4), np.uint8, order="F")
    model = EntityModel.from_array(array, ROLES, bones=array)
    array[:] = 2
    assert model.data.max() == model.bones.max() == 1
    assert np.shares_memory(model.to_array(), model.data)
    sparse, twin = model.to_sparse(), copy.deepcopy(model)
    held = [model.data, model.bones, model.to_array(), twin.data, sparse.to_array(), sparse.bones]
    assert not any(a.flags.writeable for a in [*held, sparse.sparse.coords, sparse.sparse.bricks])
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.anchor = (0, 0, 0)
    assert twin not in weakref.WeakKeyDictionary({model: 1})
    assert dataclasses.replace(sparse, anchor="centre").anchor == (1, 1.5, 2)


def of(value, **options):
    return EntityModel.from_array(np.full((2, 2, 2), value), ROLES, **options)


def bricks(coords, size=(8, 8, 8), value=1):
    sparse = SparseVoxels(coords, np.full((len(coords), 8, 8, 8), value))
    return EntityModel(size, roles=ROLES, sparse=sparse)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: of(4), ValueError, "4 has no role"),
        (lambda: of(-1), ValueError, "not -1"),
        (lambda: of(257), ValueError, "not 257"),
        (lambda: of(1.0), TypeError, "integers"),
        (lambda: of(1, anchor="top"), ValueError, "anchor"),
        (lambda: of(1, anchor=(0, math.nan, 0)), ValueError, "finite"),
        (lambda: of(1, bones=np.zeros(8, int)), ValueError, "bones has shape"),
        (lambda: EntityModel.from_array([[1]], ROLES), ValueError, "x, y, z"),
        (lambda: EntityModel((2, 2, 2), [1] * 7, roles=ROLES), ValueError, "8 values"),
        (lambda: EntityModel((-1, -1, 1), [0]), ValueError, "size"),
        (lambda: EntityModel((1.5, 1, 1), [0]), TypeError, "integers"),
        (lambda: EntityModel((1, 1, 1), [0], roles=["#fff"]), TypeError, "Role"),
        (lambda: EntityModel((1, 1, 1), [0], roles=ROLES * 86), ValueError, "255 roles"),
        (lambda: bricks([[0, 0, 0]], value=9), ValueError, "no role"),
        (lambda: bricks([[0, 0, 0]] * 2), ValueError, "same coordinates"),
        (lambda: bricks([[0, -1, 0]]), ValueError, "coordinates"),
        (lambda: bricks([[0, 0, 1]], value=0), ValueError, "outside"),
        (lambda: bricks([[0, 0, 0]], (7, 8, 8)), ValueError, "outside"),
        (lambda: bricks([[0, 0, 0]], (8, 8, 1)), ValueError, "outside"),
        (lambda: Role("a", (255, 0, 0)), ValueError, "0 to 1"),
        (lambda: Role("a", "red"), ValueError, "rrggbb"),
        (lambda: Role("a", 3), TypeError, "rrggbb"),
        (lambda: Role("a", "#fff", material="metal"), TypeError, "RoleMaterial"),
        (lambda: RoleMaterial(opacity=2), ValueError, "opacity"),
        (lambda: RoleMaterial(emission=math.nan), ValueError, "emission"),
        (lambda: Entity("a", "b", None), TypeError, "EntityModel"),
        (lambda: voxel_count(Entity("a", "b", of(1))), TypeError, "pass its .model"),
        (lambda: swaps_xz(8), ValueError, "0 to 7"),
        (lambda: orientation_yaw(1.0), TypeError, "0 to 7"),
    ],
)
def test_bad_input_names_its_cause(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_colours():
    assert parse_color("#FF8000") == (1, 128 / 255, 0)
    assert parse_color("#f80") == parse_color("#ff8800")
    assert {Role("a", np.array([0, 1, 0], np.float32))} == {Role("a", "#00ff00")}


@pytest.mark.parametrize("o", range(8))
def test_orientations_agree_with_the_table_and_the_yaw(o):
    size = sx, sy, sz = (3, 2, 4)
    yaw, mirror = orientation_yaw(o)
    c, s = math.cos(yaw), math.sin(yaw)
    matrix = np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]]) * (-1 if mirror else 1, 1, 1)
    assert oriented_size(size, o) == ((sz, sy, sx) if o % 2 else size)
    anchor = (0.25, 1, 3.5)
    for x, y, z in product(*map(range, size)):
        X, Z = sx - 1 - x, sz - 1 - z
        a, b = [(x, z), (Z, x), (X, Z), (z, X), (X, z), (Z, X), (x, Z), (z, x)][o]
        assert orient_voxel(size, (x, y, z), o) == (a, y, b)
        turned = matrix @ (np.add((x, y, z), 0.5) - anchor) + orient_anchor(size, anchor, o)
        assert np.allclose(turned, np.add((a, y, b), 0.5))
