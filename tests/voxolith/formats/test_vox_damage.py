import random
import tracemalloc

import numpy as np
import pytest

from tecs.support._errors import AssetError
from tests.voxolith.formats.vox_files import (
    chunk,
    group,
    ints,
    material,
    model,
    pairs,
    palette,
    scene,
    shape,
    transform,
    vox,
)
from voxolith.formats import entities_from_vox, entity_from_vox
from voxolith.model import EntityModel

DOT = model((1, 1, 1), [(0, 0, 0, 1)])
GOOD = vox(
    chunk(b"PACK", ints(2)),
    model((3, 4, 5), [(0, 0, 0, 1), (2, 3, 4, 2), (1, 1, 1, 3)]),
    DOT,
    transform(0, 1),
    group(1, 2, 3),
    transform(2, 4, {"_r": 17, "_t": "100 -200 300"}, {"_f": 3}, _name="arm", _loop=1),
    transform(3, 5, layer=0),
    shape(4, (0, 0), (1, 2)),
    shape(5, 1),
    chunk(b"LAYR", ints(0) + pairs(_hidden=0) + ints(-1)),
    chunk(b"RGBA", bytes(range(16))),
    material(1, _type="_blend", _emit=0.5, _flux=2, _trans=0.25, _voxolith_unlit=1),
    chunk(b"MATT", ints(2, 1, 0x3F000000, 2, 0x3F000000)),
)


def doubling(levels, *end):
    return b"".join([*(group(i, i + 1, i + 1) for i in range(levels)), *end])


def lattice(side, step):
    cells = np.argwhere(np.ones((side,) * 3)) * step
    return model((side * step,) * 3, np.c_[cells, np.ones(len(cells))])


BAD = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "Slab6": ints(2, 2, 2) + bytes(8 + 768),
    "not a MagicaVoxel": b"\x89PNG\r\n\x1a\n" + bytes(40),
    "Teardown": vox(chunk(b"SIZE", ints(1, 1, 1)), chunk(b"TDCZ", bytes(20))),
    "MAIN": b"VOX " + ints(150) + DOT,
    "wrong length": vox(b"XYZI" + ints(-12, 0)),
    "2000000000 voxels": vox(chunk(b"SIZE", ints(1, 1, 1)), chunk(b"XYZI", ints(2 * 10**9))),
    "no SIZE": vox(chunk(b"XYZI", ints(0))),
    "no XYZI": vox(chunk(b"SIZE", ints(1, 1, 1))),
    "gives the size": vox(model((1, 10**9, 1), [])),
    "outside its size": vox(model((2, 2, 2), [(0, 0, 0, 1)] * 5000 + [(0, 2, 0, 1)])),
    "palette ends": vox(DOT, chunk(b"RGBA", b"")),
    "PACK": vox(chunk(b"PACK", ints(5)), DOT),
    "cycle": vox(DOT, transform(0, 1), group(1, 2), transform(2, 1, _hidden=1)),
    "node 7": vox(DOT, transform(0, 7)),
    "node 0": vox(DOT, shape(1, 0)),
    "model -1": vox(DOT, scene((-1, {}))),
    "second time": vox(DOT, shape(0, 0), shape(0, 0)),
    "not a rotation": vox(DOT, scene((0, {"_r": 0}))),
    "bad number": vox(DOT, scene((0, {"_t": "1 inf 3"}))),
    "spans": vox(DOT, scene((0, {}), (0, {"_t": "0 2000000000 0"}))),
    "instances": vox(DOT, doubling(200, shape(200, 0))),
    "nodes on its paths": vox(
        DOT, doubling(12, *(transform(i, i + 1) for i in range(12, 400)), shape(400, 0))
    ),
    "voxels, over": vox(lattice(32, 1), doubling(14, shape(14, 0))),
    "MiB": vox(lattice(32, 8), scene(*((0, {"_t": f"{256 * i} 0 0"}) for i in range(200)))),
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_file_is_refused_by_name_and_cause_in_little_memory(cause, tmp_path):
    path = tmp_path / "bad.vox"
    path.write_bytes(BAD[cause])
    tracemalloc.start()
    try:
        with pytest.raises(AssetError, match=rf"bad\.vox: .*{cause}"):
            entity_from_vox(path)
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(AssetError, match=r"gone\.vox"):
        entity_from_vox(tmp_path / "gone.vox")
    with pytest.raises(AssetError, match="folder"):
        entity_from_vox(tmp_path)
    with pytest.raises(TypeError, match="path or bytes"):
        entity_from_vox(3)


def test_a_graph_that_multiplies_nothing_is_empty():
    assert entity_from_vox(vox(doubling(200, group(200)), palette())).model.size == (0, 0, 0)


def test_every_truncation_is_refused():
    for length in range(len(GOOD)):
        with pytest.raises(AssetError, match=r"truncated|empty"):
            entity_from_vox(GOOD[:length])


def test_mutations_give_a_valid_model_or_an_asset_error():
    rng = random.Random(0)
    words = [ints(n) for n in (0, 1, -1, 255, 256, 257, 2**31 - 1, -(2**31))] + [b"9e99", b"nan "]
    loaded = 0
    for turn in range(4000):
        data = bytearray(GOOD)
        for _ in range(rng.randint(1, 3)):
            patch = rng.choice([*words, *(rng.randbytes(1) for _ in words)])
            at = rng.randrange(len(data) - 4)
            data[at : at + len(patch)] = patch
        try:
            parts = entities_from_vox(data) if turn % 2 else [(entity_from_vox(data), None)]
        except AssetError:
            continue
        loaded += 1
        for entity, _ in parts:
            EntityModel(**vars(entity.model))  # checks everything that the reader vouches for
    assert 200 < loaded < 3800


def test_parts_are_limited_by_the_memory_that_they_really_need():
    def forty(voxels):
        return vox(*[voxels] * 40, scene(*((number, {}) for number in range(40))))

    cells = [(x, y, 0, 1) for x in range(256) for y in range(130)] + [(0, 255, 255, 1)]
    assert len(entities_from_vox(forty(model((256,) * 3, cells)))) == 40
    with pytest.raises(AssetError, match="MiB"):
        entities_from_vox(forty(lattice(32, 8)))
