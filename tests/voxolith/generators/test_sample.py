from collections import Counter

import numpy as np
import pytest

from voxolith.generators import Terrain
from voxolith.world import Box, Palette


def tops(cubes):
    """Return the count of cubes up to the highest in each column, and that cube's value."""
    counts = cubes.shape[1] - (cubes[:, ::-1] != 0).argmax(axis=1)
    return counts, np.take_along_axis(cubes, counts[:, None] - 1, axis=1)[:, 0]


def shares(palette, values):
    found = Counter()
    for value, count in zip(*np.unique(values, return_counts=True), strict=True):
        family = palette[int(value)].id.split(".")[0]
        found["leaf" if family == "needle" else family] += count / values.size
    return found


@pytest.fixture(scope="module")
def land():
    palette = Palette()
    return palette, Terrain(palette, seed=7, sea_level=3)


def test_a_stride_of_one_is_the_real_cells(land):
    box = Box((40, -40, -7), (75, 50, 30))
    assert np.array_equal(land[1].sample(box, 1), land[1](box))


@pytest.mark.parametrize("stride", [2, 3, 4, 8, 64])
def test_cubes_do_not_depend_on_the_box(land, stride):
    def sample(lo, hi):
        return land[1].sample(Box(np.multiply(lo, stride), np.multiply(hi, stride)), stride)

    whole = sample((-20, -30, 5), (31, 45, 40))
    assert whole.shape == (51, 75, 35) and whole.dtype == np.uint16 and whole.flags.f_contiguous
    assert np.array_equal(sample((-3, -1, 11), (20, 9, 33)), whole[17:40, 29:39, 6:28])
    for y in range(-30, 45, 2):  # the short cuts for sky and bedrock
        assert np.array_equal(sample((0, y, 5), (9, y + 1, 9))[:, 0], whole[20:29, y + 30, :4])


@pytest.mark.parametrize("stride", [2, 5, 16, 64])
def test_the_surface_is_within_half_a_cube_and_every_sea_stays(stride):
    terrain = Terrain(Palette(), seed=2, sea_level=-5, scatter=())
    cubes = terrain.sample(Box((0, -320, 0), (stride * 120, 320, stride * 90)), stride)
    counts, values = tops(cubes)
    x, z = np.ogrid[:120, :90]
    heights = terrain.height(x * stride + stride // 2, z * stride + stride // 2)
    assert np.abs(counts * stride - 320 - np.maximum(heights, -5)).max() <= stride / 2
    assert np.array_equal(values == terrain.values["water"], heights < -5)
    assert np.array_equal((cubes != 0).sum(axis=1), counts)  # no caves


def test_woods_water_and_snow_keep_their_shares(land):
    palette, terrain = land
    box = Box((-512, -64, -512), (512, 128, 512))
    fine = shares(palette, tops(terrain.sample(box, 2))[1])
    real = shares(palette, tops(terrain(Box((0, -40, 0), (256, 76, 256))))[1])
    near = shares(palette, tops(terrain.sample(Box((0, -2, 0), (256, 76, 256)), 2))[1])
    assert real["leaf"] > 0.05 and near["leaf"] == pytest.approx(real["leaf"], rel=0.25)
    for stride in (4, 8, 16, 32):
        coarse = shares(palette, tops(terrain.sample(box, stride))[1])
        assert 0.6 < coarse["leaf"] / fine["leaf"] < 2, stride
        for family in ("water", "snow"):
            deviation = (fine[family] / (1024 // stride) ** 2) ** 0.5  # of so few columns
            assert abs(coarse[family] - fine[family]) < 0.1 * fine[family] + 2 * deviation


def test_the_games_values_stand_in_for_roles():
    palette = Palette()
    Terrain(palette)
    terrain = Terrain(palette, blocks={"water": 1, "leaf": 2, "grass": 3})
    for stride in (2, 32):
        cubes = terrain.sample(Box((0, -64, 0), (stride * 150, 64, stride * 150)), stride)
        found = {palette[int(v)].id.split(".")[0] for v in np.unique(cubes) if v > 3}
        assert {1, 2, 3} <= set(np.unique(cubes)) and not found & {"water", "leaf", "grass"}


def test_bad_strides(land):
    box = Box((0, 0, 0), (8, 8, 12))
    with pytest.raises(ValueError, match="multiple of the stride"):
        land[1].sample(box, 8)
    with pytest.raises(ValueError, match="stride is from 1"):
        land[1].sample(box, 0)
    with pytest.raises(TypeError, match="stride is an integer"):
        land[1].sample(box, 2.0)
