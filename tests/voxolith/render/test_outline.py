import numpy as np
import pytest

import voxolith as vx
from tests.drawing import look
from voxolith.render._outline import edges_of

pytestmark = pytest.mark.voxolith(size=(160, 120), quality="low")


def is_red(app, camera, point):
    row, column = camera.at(point)
    near = app.capture().color[row - 1 : row + 2, column - 1 : column + 2]
    return bool((near == (255, 0, 0)).all(axis=-1).any())


def test_the_edges_are_those_of_the_union():
    stairs = np.array([[(0, 0, 0), (1, 0.5, 1)], [(0, 0.5, 0.5), (1, 1, 1)]])
    edges = edges_of(stairs)
    assert len(edges) == 18 and np.ptp(edges, axis=1).sum() == 6 + 2 * 4
    overlapping = np.array([[(0, 0, 0), (0.7, 1, 1)], [(0.2, 0, 0), (1, 1, 1)]])
    assert np.ptp(edges_of(overlapping), axis=1).sum(axis=1).tolist() == [1] * 12


@pytest.mark.parametrize("cell", [(-33, 0, -1), (900_000, -40, 70)])
def test_it_follows_the_shape_and_is_only_in_the_picture(voxolith_app, cell):
    app, voxels, cell = voxolith_app, voxolith_app.voxels, np.array(cell)
    slab = voxels.blocks.add("slab", shape="slab", color="#888")
    voxels.set(*cell, slab)
    camera = look(app, cell + (1.2, 1.6, 3), cell + 0.5, 40)
    plain = app.capture()
    vx.outline_block(app, voxels.raycast(cell + (0.5, 3, 0.5), (0, -1, 0), 9), color="#f00")
    outlined = app.capture()
    assert (outlined.depth == plain.depth).all() and (outlined.entity == plain.entity).all()
    assert is_red(app, camera, cell + (0.5, 0.5, 1)) and is_red(app, camera, cell + (1, 0.25, 1))
    assert not is_red(app, camera, cell + (0.5, 1, 1))
    assert not is_red(app, camera, cell + (0.5, 0, 0))  # hidden behind the slab
    voxels.set(*cell, slab(half="top"))
    assert is_red(app, camera, cell + (0.5, 1, 1)) and not is_red(app, camera, cell + (0.5, 0, 1))
    voxels.set(*cell, 0)
    assert not is_red(app, camera, cell + (0.5, 1, 1))
    voxels.set(*cell, slab)
    vx.outline_block(app, None)
    assert (app.capture().color == plain.color).all()


def test_its_width_is_in_pixels_in_a_world_of_plain_colors(voxolith_app):
    app = voxolith_app
    app.voxels.set(0, 0, 0, app.voxels.palette.add("#888"))
    for distance in (4, 7):
        look(app, (0.5, 0.5, distance), (0.5, 0.5, 0))
        vx.outline_block(app, app.pick(80, 60), color="#f00", width=3)
        assert (app.capture().color[60] == (255, 0, 0)).all(axis=-1).sum() == 6


@pytest.mark.voxolith(headless=True)
def test_bad_arguments_raise_without_a_picture_too(voxolith_app):
    vx.outline_block(voxolith_app, (1, 2, 3))
    for target, options in [((1, 2), {}), ((0.5, 0, 0), {}), ((2**40, 0, 0), {}), (7, {})]:
        with pytest.raises((ValueError, TypeError), match="cell to outline"):
            vx.outline_block(voxolith_app, target, **options)
    with pytest.raises(ValueError, match="pixels wide"):
        vx.outline_block(voxolith_app, None, width=0)
    with pytest.raises(ValueError, match="colour"):
        vx.outline_block(voxolith_app, None, color="red")
