"""The pool of pages, read back as the shader reads it, against a plain dictionary."""

import numpy as np
import pytest

import tecs
from tecs import GraphicsError, Transform3D
from tecs.gfx import PointLight3D
from tecs.panda._buffers import Uploads
from tecs.panda.light_volume import volume_layout as layout
from tecs.panda.light_volume._pool import PagePool

GRIDS = (layout.LIGHT, layout.OBSTACLES, layout.GLASS)


def chunk_entry(pool, grid, key):
    named = [key[0] * layout.GRIDS + grid, *key[1:]]
    buffers = {pool.recent: pool.tables[2:], pool.settled: pool.tables[:2]}
    for buffer, (start, length) in buffers.items():
        for factors in layout.HASH_FACTORS:
            total = sum(part * by for part, by in zip(named, factors, strict=True)) % 2**32
            mixed = (total ^ total >> layout.HASH_SHIFT) * layout.HASH_FACTORS[0][0] % 2**32
            slot = buffer.array[start * layout.TABLE_TEXELS + (mixed >> layout.HASH_SHIFT) % length]
            if slot[3] and slot[:3].tolist() == named:
                return int(slot[3])
    return ~layout.DEFAULTS[grid]


def read(pool, grid, key):
    """Return each brick's entry or page."""

    def words(entry, texels):
        array = (pool.recent if entry & 1 else pool.settled).array
        return array[entry >> 1 :][:texels].ravel()

    head = chunk_entry(pool, grid, key)
    entries = [head] * 64 if head < 0 else words(head, layout.TABLE_TEXELS).tolist()
    return [e if e < 0 else words(e, layout.PAGE_TEXELS).tobytes() for e in entries]


def write(pool, grid, keys, entries, pages):
    pool.write(grid, np.array(keys), np.array(entries, np.int32), np.array(pages, np.int32))


@pytest.mark.parametrize("seed", range(3))
def test_what_is_written_is_read_through_any_run_of_changes(seed):
    rng, pool, truth = np.random.default_rng(seed), PagePool(Uploads()), {}
    keys = [tuple(key) for key in rng.integers(-(2**26), 2**26, (6, 3)).tolist()]
    keys += [(x, 0, -1) for x in range(-3, 3)]
    pages = rng.integers(-(2**31), 2**31, (5, layout.PAGE_WORDS)).astype(np.int32)
    for turn in range(120):
        grid = GRIDS[rng.integers(3)]
        default = ~layout.DEFAULTS[grid]
        chosen = [keys[i] for i in rng.permutation(len(keys))[: rng.integers(1, 5)]]
        kinds = [[*range(5), ~7, layout.UNCHANGED], [default], [~3], [layout.UNCHANGED] * 30 + [2]]
        kinds = kinds[1:3] if turn > 90 else kinds
        entries = [rng.choice(kinds[rng.integers(len(kinds))], 64).tolist() for _ in chosen]
        write(pool, grid, chosen, entries, pages)
        for key, row in zip(chosen, entries, strict=True):
            held = truth.setdefault((grid, key), [default] * 64)
            for brick, entry in enumerate(row):
                if entry != layout.UNCHANGED:
                    held[brick] = entry if entry < 0 else pages[entry].tobytes()
        if rng.random() < 0.7:
            for _ in range(rng.choice([1, 1, 40])):
                pool.upload()
            assert all(read(pool, *name) == held for name, held in truth.items())


def test_an_entry_that_names_no_page_is_refused():
    with pytest.raises(IndexError, match="page 2 of 2"):
        write(PagePool(Uploads()), 0, [(0, 0, 0)], [[2] * 64], np.zeros((2, layout.PAGE_WORDS)))


def test_the_hash_table_of_a_large_world_stays_small():
    pool, keys = PagePool(Uploads()), np.indices((40, 8, 40)).reshape(3, -1).T - 20
    write(pool, layout.LIGHT, keys, np.full((len(keys), 64), ~3), np.zeros((0, layout.PAGE_WORDS)))
    pool.upload()
    assert pool.tables[1] < 6 * len(keys)
    assert {chunk_entry(pool, layout.LIGHT, key) for key in keys[::7].tolist()} == {~3}


def test_a_small_change_uploads_little_and_no_change_nothing():
    uploads = Uploads()
    pool, keys = PagePool(uploads), [(x, 0, 0) for x in range(20)]
    pages = np.arange(2)[:, None] + np.zeros(layout.PAGE_WORDS)
    write(pool, layout.LIGHT, keys, np.zeros((20, 64)), pages)
    pool.upload()
    assert uploads.total > 2_000_000
    uploads.total = 0
    write(pool, layout.LIGHT, keys, np.zeros((20, 64)), pages)
    pool.upload()
    assert uploads.total == 0
    write(pool, layout.LIGHT, keys[:1], [[1] + [0] * 63], pages)
    for _ in range(100):
        pool.upload()
    assert 0 < uploads.total < 3000


def test_a_pool_too_large_for_the_driver_raises_until_it_fits():
    uploads = Uploads()
    uploads.most_texels = 20_000
    pool, pages = PagePool(uploads), np.ones((1, layout.PAGE_WORDS), np.int32)
    write(pool, layout.LIGHT, [(x, 0, 0) for x in range(3)], np.zeros((3, 64)), pages)
    for _ in range(2):
        with pytest.raises(GraphicsError, match="20,000"):
            pool.upload()
    write(pool, layout.LIGHT, [(0, 0, 0), (1, 0, 0)], np.full((2, 64), ~5), pages)
    pool.upload()
    assert read(pool, layout.LIGHT, (2, 0, 0)) == [pages.tobytes()] * 64


def test_an_occluded_light_warns_once_where_nothing_could_stop_it(caplog):
    with tecs.App((16, 16), offscreen=True, quality="low") as app:
        light = app.world.spawn(PointLight3D(occluded=True))
        app.step()
        app.world.set(light, Transform3D((0, 1, 0)))
        app.step()
    assert caplog.text.count("no solid cells") == 1


def test_the_first_chunk_of_a_volume_with_no_pages_is_found():
    pool, entries = PagePool(Uploads()), [~0, ~15] * 32
    write(pool, layout.LIGHT, [(0, -1, 0)], [entries], np.zeros((0, layout.PAGE_WORDS)))
    pool.upload()
    assert read(pool, layout.LIGHT, (0, -1, 0)) == entries
