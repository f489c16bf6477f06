import numpy as np
import PIL.Image
import pytest

from tecs import AssetError
from tecs.gfx._environment import ENVIRONMENTS
from tecs.gfx._environment_maps import load_environment, prefilter
from tecs.support._color import srgb_to_linear


def directions(side):
    """Texel directions and solid angles, from OpenGL's cube-map table."""
    t, s = np.meshgrid(*[(np.arange(side) + 0.5) * 2 / side - 1] * 2, indexing="ij")
    o = np.ones_like(s)
    faces = [(o, -t, -s), (-o, -t, s), (s, o, t), (s, -o, -t), (s, -t, o), (-s, -t, -o)]
    points = np.moveaxis(np.array(faces), 1, -1).reshape(-1, 3)
    lengths = np.linalg.norm(points, axis=1)
    return points / lengths[:, None], lengths**-3


def lopsided_sky(side):
    d, _ = directions(side)
    sun = d @ (0.6, 0.64, -0.48) > 0.97
    cube = np.stack([sun, (d[:, 0] > 0.2) & (d[:, 2] > -0.3), 0.5 + 0.5 * np.sin(7 * d[:, 1])], -1)
    return cube.reshape(6, side, side, 3).astype(np.float32)


def assert_is_the_integral(result, cube, roughness):
    lights, areas = directions(cube.shape[1])
    normals, _ = directions(result.shape[1])
    for i in np.random.default_rng(1).permutation(len(normals))[:25]:
        cosines = np.maximum(lights @ normals[i], 0)
        weights = cosines * areas
        if roughness is not None:
            halves = lights + normals[i]
            n_h = halves @ normals[i] / np.maximum(np.linalg.norm(halves, axis=1), 1e-9)
            weights = weights / (n_h**2 * (roughness**4 - 1) + 1) ** 2
        expected = weights @ cube.reshape(-1, 3) / weights.sum()
        np.testing.assert_allclose(result.reshape(-1, 3)[i], expected, atol=0.025)


@pytest.mark.parametrize("side", [64, 75, 150])
def test_levels_match_brute_force_integration(side):
    cube = lopsided_sky(side)
    sky = prefilter("sky", cube)
    assert [m.shape[1] for m in sky.mips] == [side >> i for i in range(side.bit_length())]
    assert np.array_equal(sky.mips[0], cube)
    for level, mip in enumerate(sky.mips[1:], 1):
        assert mip.dtype == np.float32 and mip.flags.c_contiguous
        assert_is_the_integral(mip, cube, min(level / sky.rough_level, 1))
    assert_is_the_integral(sky.irradiance, cube, None)


def write_faces(folder, sizes):
    paths = [folder / f"{i}.png" for i in range(6)]
    for i, (path, size) in enumerate(zip(paths, sizes, strict=True)):
        PIL.Image.new("RGB", size, (40 * i, 128, 255)).save(path)
    return paths


@pytest.mark.parametrize("side", [1, 5, 64])
def test_faces_are_linear_and_in_order(tmp_path, side):
    assert load_environment("flat", write_faces(tmp_path, [(side, side)] * 6)) == "flat"
    sky = ENVIRONMENTS.pop("flat")
    expected = srgb_to_linear([(40 * i / 255, 128 / 255, 1) for i in range(6)])
    np.testing.assert_allclose(sky.mips[0][:, 3, 7], expected, atol=1e-6)
    for cube in (*sky.mips, sky.irradiance):
        np.testing.assert_allclose(cube[..., 1], expected[0, 1], rtol=1e-4)


def test_bad_faces_register_nothing(tmp_path):
    with pytest.raises(AssetError, match=r"5\.png.*square"):
        load_environment("bad", write_faces(tmp_path, [(4, 4)] * 5 + [(4, 3)]))
    paths = write_faces(tmp_path, [(4, 4)] * 5 + [(8, 8)])
    with pytest.raises(AssetError, match=r"5\.png.*one size"):
        load_environment("bad", paths)
    with pytest.raises(AssetError, match="absent"):
        load_environment("bad", [tmp_path / "absent.png"] * 6)
    with pytest.raises(ValueError, match="six"):
        load_environment("bad", paths[:5])
    with pytest.raises(TypeError, match="six"):
        load_environment("bad", "px.png")
    with pytest.raises(ValueError, match="name"):
        load_environment("", paths)
    assert "bad" not in ENVIRONMENTS
