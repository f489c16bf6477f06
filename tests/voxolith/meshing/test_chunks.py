import threading
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.voxolith.meshing.reference import expected_faces, faces_of, in_order, lumpy
from voxolith.meshing import ChunkMesher, _chunks, _workspace, mesh_chunk
from voxolith.model import Role, RoleMaterial
from voxolith.world import CHUNK, Box, BrickWorld, shared_tables

EYE = (0, 0, 0)
GLASS = Role("glass", (1, 1, 1), material=RoleMaterial(opacity=0.3))
WATER = Role("water", (0, 0, 1), material=RoleMaterial(opacity=0.6, liquid=True))
STONE = Role("stone", (0.5, 0.5, 0.5))


def all_faces(meshes):
    shown = [(key, mesh) for key, mesh in meshes.items() if mesh is not None]
    return in_order([faces_of(mesh, np.multiply(key, CHUNK)) for key, mesh in shown])


def dots(count, value=1):
    """Return a world with one cell in the middle of each chunk of a line."""
    world = BrickWorld()
    for i in range(count):
        world.set(CHUNK * i + 9, 9, 9, value)
    return world


@pytest.mark.parametrize("seed", range(4))
def test_chunks_join_without_seams(seed):
    world, origin = BrickWorld(), (-41, -5, -35)
    values = [world.palette.add(role) for role in (STONE, GLASS, WATER)]
    array = lumpy(seed, (80, 12, 41), (0, 0, *values, 65535))
    world.write(origin, array)
    expected = expected_faces(array, world.palette.media, origin=origin)
    assert expected[:, 5].any()
    assert_array_equal(all_faces({k: mesh_chunk(world, k) for k in world.chunk_keys()}), expected)
    with ChunkMesher(world) as mesher:
        assert_array_equal(all_faces(dict(mesher.update(EYE, wait=True))), expected)


def test_edits_come_back_whole_from_the_next_update():
    rng, world, shown = np.random.default_rng(0), BrickWorld(), {}
    array = np.zeros((12, 12, 12), np.uint16)
    with ChunkMesher(world) as mesher:
        for _ in range(80):
            x, y, z = rng.integers(3, 8, 3)
            part = array[x : x + rng.integers(1, 4), y : y + rng.integers(1, 4), z : z + 1]
            part[:] = rng.integers(0, 3)
            world.write((x - 6, y - 6, z - 6), part)
            shown.update(mesher.update(EYE))
            assert mesher.pending == 0
            assert_array_equal(all_faces(shown), expected_faces(array, origin=(-6, -6, -6)))


def test_only_changed_chunks_come_back():
    world = dots(5)
    with ChunkMesher(world) as mesher:
        assert len(mesher.update(EYE)) == 5
        assert mesher.update(EYE) == []
        world.set(CHUNK + 9, 9, 9, 0)
        assert mesher.update(EYE) == [((1, 0, 0), None)]


def test_empty_and_buried_chunks_have_no_mesh():
    world = BrickWorld()
    world.write((-1, -1, -1), np.ones((CHUNK + 2,) * 3, np.uint8))
    assert mesh_chunk(world, (0, 0, 0)) is None
    assert mesh_chunk(world, (-9, 4, 0)) is None
    with ChunkMesher(world) as mesher:
        keys = {key for key, _ in mesher.update(EYE)}
    assert keys == set(product((-1, 0, 1), repeat=3)) - {(0, 0, 0)}


def test_a_whole_batch_of_the_most_quads():
    world = BrickWorld()
    glass, water = world.palette.add(GLASS), world.palette.add(WATER)
    board = np.indices((CHUNK * _chunks.BATCH, CHUNK, CHUNK), np.uint16).sum(axis=0) % 2
    world.write((0, 0, 0), np.where(board, glass, water))
    with ChunkMesher(world) as mesher:
        sizes = [len(mesh.blended) for _, mesh in mesher.update(EYE, wait=True)]
    assert sizes == [6 * CHUNK**3] * _chunks.BATCH


def test_a_backlog_comes_nearest_first_and_a_few_at_a_time():
    arrived = []
    with ChunkMesher(dots(400)) as mesher:
        while not arrived or mesher.pending:
            meshes = mesher.update((CHUNK * 250.4, 0, 0))
            assert len(meshes) <= 32
            arrived += [key[0] for key, _ in meshes]
    assert arrived == sorted(range(400), key=lambda x: abs(x + 0.5 - 250.4))


def test_a_large_edit_to_meshed_chunks_comes_back_at_once():
    world = dots(100)
    with ChunkMesher(world) as mesher:
        mesher.update(EYE, wait=True)
        world.write((0, 9, 9), np.full((CHUNK * 100 + 5, 1, 1), 2))
        meshes = dict(mesher.update(EYE))
    assert sum(mesh.area() for mesh in meshes.values()) == 4 * (CHUNK * 100 + 5) + 2


def test_a_stale_result_never_replaces_a_newer_one(monkeypatch):
    world, real = dots(100), _chunks.mesh_batch
    meshed, release = threading.Event(), threading.Event()

    def stalled(*arguments):
        results = real(*arguments)
        if threading.current_thread() is not threading.main_thread():
            meshed.set()
            release.wait(60)
        return results

    monkeypatch.setattr(_chunks, "mesh_batch", stalled)
    with ChunkMesher(world, threads=1) as mesher:
        assert mesher.update(EYE) == []
        assert meshed.wait(60)
        world.set(9, 10, 9, 1)
        first = mesher.update(EYE)
        release.set()
        rest = dict(mesher.update(EYE, wait=True))
    assert [(key, mesh.area()) for key, mesh in first] == [((0, 0, 0), 10)]
    assert sorted(rest) == [(x, 0, 0) for x in range(1, 100)]


@pytest.mark.parametrize("count", [3, 100])
def test_an_error_reaches_the_caller_and_loses_nothing(monkeypatch, count):
    real, faults = _chunks.mesh_batch, [MemoryError("no room")]

    def failing(voxels, keys, media):
        if faults and (1, 0, 0) in keys:
            raise faults.pop()
        return real(voxels, keys, media)

    monkeypatch.setattr(_chunks, "mesh_batch", failing)
    with ChunkMesher(dots(count)) as mesher:
        with pytest.raises(MemoryError, match="no room"):
            mesher.update(EYE, wait=count > 3)
            mesher.update(EYE, wait=True)
        assert len(dict(mesher.update(EYE, wait=True))) == count


def test_recolouring_remeshes_nothing_and_a_new_medium_everything():
    world = BrickWorld()
    base = world.palette.add(STONE)
    world.write((5, 5, 5), np.full((70, 1, 1), base))
    with ChunkMesher(world) as mesher:
        assert len(mesher.update(EYE)) == 3
        world.palette.set_color(base, (0, 1, 0))
        assert mesher.update(EYE) == []
        world.palette.set_role(base, GLASS)
        meshes = [mesh for _, mesh in mesher.update(EYE)]
    assert [len(mesh.opaque) for mesh in meshes] == [0, 0, 0]
    assert len(mesh_chunk(world, (1, 0, 0)).blended) == 4


def test_a_medium_added_later_is_see_through():
    world = BrickWorld()
    world.set(40, 9, 9, world.palette.add(STONE))
    with ChunkMesher(world) as mesher:
        mesher.update(EYE)
        world.set(9, 9, 9, world.palette.add(GLASS))
        assert [len(mesh.blended) for _, mesh in mesher.update(EYE)] == [6]


def test_only_allowed_chunks_have_meshes():
    world = dots(4)
    with ChunkMesher(world) as mesher:
        mesher.restrict([(0, 0, 0), (3, 0, 0)])
        assert sorted(dict(mesher.update(EYE, wait=True))) == [(0, 0, 0), (3, 0, 0)]
        assert mesher.pending == 0
        mesher.allow([(1, 0, 0)])
        mesher.forbid([(3, 0, 0)])
        meshes = dict(mesher.update(EYE, wait=True))
        assert meshes.pop((3, 0, 0)) is None and list(meshes) == [(1, 0, 0)]
        mesher.restrict(None)
        assert {(2, 0, 0), (3, 0, 0)} <= dict(mesher.update(EYE, wait=True)).keys()


def test_edits_while_workers_run_settle_on_the_truth():
    rng, world, shown = np.random.default_rng(1), dots(300), {}
    with ChunkMesher(world, threads=3) as mesher:
        for _ in range(40):
            shown.update(mesher.update((rng.integers(CHUNK * 300), 0, 0)))
            line = np.full((rng.integers(1, CHUNK * 100), 1, 1), rng.integers(3))
            world.write((rng.integers(CHUNK * 200), rng.integers(-1, 1), 9), line)
        shown.update(mesher.update(EYE, wait=True))
    fresh = {key: mesh_chunk(world, key) for key in world.chunk_keys()}
    assert_array_equal(all_faces(shown), all_faces(fresh))


def test_a_bad_eye_loses_nothing():
    with ChunkMesher(dots(100)) as mesher:
        with pytest.raises(ValueError, match="eye"):
            mesher.update((0, np.nan, 0))
        assert len(mesher.update(EYE, wait=True)) == 100


def test_close_ends_the_threads():
    before = set(threading.enumerate())
    mesher = ChunkMesher(dots(100), threads=2)
    mesher.update(EYE)
    assert set(threading.enumerate()) - before
    mesher.close()
    mesher.close()
    assert not set(threading.enumerate()) - before
    with pytest.raises(RuntimeError, match="closed"):
        mesher.update(EYE)


def test_a_batch_is_read_again_if_an_edit_moves_the_world(monkeypatch):
    world = dots(1)
    stale = shared_tables(world)
    world.fill(Box((0, 64, 0), (2048, 128, 512)), 1)
    world.fill(Box((2, 2, 2), (5, 5, 5)), 1)
    assert shared_tables(world) is not stale
    earlier = [stale]
    monkeypatch.setattr(
        _workspace, "shared_tables", lambda _: earlier.pop() if earlier else shared_tables(world)
    )
    assert mesh_chunk(world, (0, 0, 0)).area() == 6 + 6 * 9


def test_buried_chunks_in_a_batch_leave_the_others_whole():
    world = BrickWorld()
    world.fill(Box((-32, -32, -32), (64, 64, 64)), 1)
    keys = [(1, 1, 1), (0, 0, 0), (9, 9, 9), (1, 0, 0)]
    results = _chunks.mesh_batch(world, keys, _chunks.media_of(world.palette))
    found = {key: (mesh and mesh.area(), solid) for key, mesh, solid in results}
    assert [found[key] for key in keys] == [(3072, True), (None, True), (None, False), (1024, True)]
