import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.voxolith.meshing.reference import expected_faces, faces_of, in_order, lumpy
from tools.bench._workloads import count_faces, volumes
from voxolith.meshing import mesh_model, mesh_voxels
from voxolith.meshing._windows import TABLE, TABLE_COUNT
from voxolith.meshing._workspace import workspace
from voxolith.model import EntityModel, Role, RoleMaterial, SparseVoxels

SHAPES = [(1, 1, 1), (5, 2, 9), (13, 17, 11), (64, 7, 3), (3, 64, 8), (6, 4, 64), (63, 11, 5)]
TILED = [(65, 5, 6), (4, 126, 7), (5, 3, 127), (190, 4, 4), (70, 67, 3), (2, 66, 69)]
MEDIA = [0, 0, 1, 0, 2, 1]
ROLES = [
    Role("stone", (0.5, 0.5, 0.5)),
    Role("glass", (1, 1, 1), material=RoleMaterial(opacity=0.3)),
    Role("iron", (0.2, 0.2, 0.2), material=RoleMaterial(metallic=1)),
    Role("water", (0, 0, 1), material=RoleMaterial(opacity=0.6, liquid=True)),
    Role("red glass", (1, 0, 0), material=RoleMaterial(opacity=0.3)),
]


def check(array, media=None, occlusion=True):
    mesh = mesh_voxels(array, ambient_occlusion=occlusion, media=media)
    expected = expected_faces(array, () if media is None else media, occlusion)
    assert_array_equal(faces_of(mesh), expected)
    assert mesh.area() == len(expected)
    assert mesh.nbytes == 8 * len(mesh)
    return mesh


@pytest.mark.parametrize("shape", SHAPES + TILED)
@pytest.mark.parametrize("occlusion", [False, True])
def test_faces_equal_the_reference(shape, occlusion):
    for seed in range(4):
        check(lumpy(seed, shape, (0, 0, 1, 257, 65535)), None, occlusion)
        check(lumpy(seed, shape, (0, 0, 1, 2, 3, 4, 5, 6), np.uint8), MEDIA, occlusion)


def test_media_of_high_values():
    media = np.zeros(65536, np.uint8)
    media[[0, 300, 40000, 65535]] = 9, 1, 255, 1
    for seed in range(6):
        check(lumpy(seed, (20, 9, 12), (0, 44, 300, 301, 40000, 65535)), media)
        check(lumpy(seed, (20, 9, 12), (0, 44, 64, 255), np.uint8), media)


@pytest.mark.parametrize("name", ["hills", "caves", "speckled_ball"])
def test_workloads_are_one_tile_and_merge_well(name):
    volume = volumes()[name]
    mesh = check(volume, occlusion=False)
    assert mesh.area() == count_faces(volume)
    assert len(mesh.opaque.tile_origins) == 1
    assert len(mesh) <= 1.05 * {"hills": 7326, "caves": 12490, "speckled_ball": 15302}[name]


@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 3, 5), (64, 64, 64)])
def test_a_box_is_six_quads(shape):
    mesh = mesh_voxels(np.ones(shape, bool))
    assert len(mesh) == 6
    corners = mesh.unpack().corners
    assert_array_equal(corners.min(axis=(0, 1)), 0)
    assert_array_equal(corners.max(axis=(0, 1)), shape)


def test_faces_merge_along_a_crease():
    step = np.ones((10, 2, 4), np.uint8)
    step[:, 1, 1:] = 0
    q = mesh_voxels(step).unpack()
    crease = (q.face == 2) & (q.cell[:, 2] == 1) & (q.cell[:, 0] == 1)
    assert q.width[crease].tolist() == [8]
    assert q.occlusion[crease].tolist() == [[2, 2, 0, 0]]


def test_triangles_enclose_the_volume():
    array = lumpy(3, (70, 9, 6))
    q = mesh_voxels(array).unpack()
    a, b, c = q.corners.reshape(-1, 3)[q.triangles()].astype(int).transpose(1, 0, 2)
    assert (np.cross(a, b) * c).sum() == 6 * np.count_nonzero(array)


def test_the_most_quads_that_a_tile_can_have():
    board = np.indices((64, 64, 64)).sum(axis=0) % 2
    assert len(mesh_voxels(board)) == 3 * 64**3
    mesh = mesh_voxels(board + 1, media=[0, 1, 2])
    assert len(mesh.blended) == mesh.area() == 6 * 64**3


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", ">u2", "i2", "i4", "u8", "i8"])
def test_any_integer_type_and_layout(dtype):
    array = lumpy(5, (128, 6, 10)).astype(dtype)
    for base in (array, np.asfortranarray(array)):
        base.flags.writeable = False
        for view in (base, base[:64], base[::2], base[::-1], base[3:67, ::-1, ::-2], base.T):
            check(view)
    check(np.broadcast_to(array[:64, :1, :1].copy(), (64, 3, 2)))


@pytest.mark.parametrize("shape", [(0, 0, 0), (4, 0, 100), (3, 3, 3), (70, 2, 2)])
def test_nothing_to_mesh(shape):
    mesh = check(np.zeros(shape, int))
    assert len(mesh) == 0
    assert mesh.unpack().triangles().shape == (0, 3)


@pytest.mark.parametrize(
    ("array", "media", "error", "message"),
    [
        (np.ones((2, 2), int), None, ValueError, "shape"),
        (np.ones((2, 2, 2)), None, TypeError, "float64"),
        ([[[-1]]], None, ValueError, "not -1"),
        ([[[65536]]], None, ValueError, "not 65536"),
        ([[[1]]], [0, 256], ValueError, "255"),
        ([[[1]]], [0, 0.5], TypeError, "float64"),
        ([[[1]]], [[0, 1]], ValueError, "flat"),
    ],
)
def test_bad_input(array, media, error, message):
    with pytest.raises(error, match=message):
        mesh_voxels(array, media=media)


def test_threads_and_later_calls_leave_a_mesh_alone():
    arrays = [lumpy(seed, (30, 20, 25)) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        meshes = list(pool.map(mesh_voxels, arrays * 4))
    for array, mesh in zip(arrays * 4, meshes, strict=True):
        assert_array_equal(mesh.opaque.words, mesh_voxels(array).opaque.words)


@pytest.mark.parametrize("shape", [(9, 5, 12), (121, 10, 9), (9, 59, 66), (57, 57, 3), (3, 2, 113)])
@pytest.mark.parametrize("sparse", [False, True])
def test_models(shape, sparse):
    for seed in range(3):
        array = lumpy(seed, shape, (0, 0, 1, 2, 3, 4, 5))
        model = EntityModel.from_array(array, ROLES)
        mesh = mesh_model(model.to_sparse() if sparse else model)
        assert_array_equal(faces_of(mesh), expected_faces(array, MEDIA))


@pytest.mark.parametrize("sparse", [False, True])
def test_each_bone_is_closed(sparse):
    array = lumpy(1, (70, 9, 12), (0, 1, 1, 2, 3))
    bones = lumpy(2, array.shape, (0, 1, 7, 255))
    model = EntityModel.from_array(array, ROLES, bones=bones)
    parts = []
    for bone in np.unique(bones).tolist():
        parts.append(expected_faces(array * (bones == bone), MEDIA))
        parts[-1][:, 4] |= bone << 8
    mesh = mesh_model(model.to_sparse() if sparse else model)
    assert_array_equal(faces_of(mesh), in_order(parts))


def test_a_vast_sparse_model_stays_sparse():
    sparse = SparseVoxels(np.array([[0, 0, 0], [499, 300, 401]]), np.ones((2, 8, 8, 8), np.uint8))
    model = EntityModel((4000, 4000, 4000), roles=ROLES, sparse=sparse)
    mesh_model(model)
    tracemalloc.start()
    mesh = mesh_model(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21
    assert mesh.area() == 2 * 6 * 64
    assert mesh.unpack().corners.max(axis=(0, 1)).tolist() == [4000, 2408, 3216]


def test_an_empty_sparse_model():
    model = EntityModel.from_array(np.zeros((9, 9, 9), int), ROLES).to_sparse()
    assert len(mesh_model(model)) == 0


def test_importing_does_not_load_numba():
    code = "import sys, voxolith.meshing; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("shape", [(9, 3, 5), (64, 7, 4), (66, 65, 3), (3, 66, 66)])
def test_what_the_kernel_left_in_memory_does_not_matter(shape):
    tables = workspace()._quads.obj.base[: 8 * TABLE * TABLE_COUNT]
    for seed in range(4):
        tables[:] = np.random.default_rng(seed).integers(0, 256, len(tables)) if seed else 255
        check(lumpy(seed, shape, (0, 1, 2, 3, 4, 5)), MEDIA)
