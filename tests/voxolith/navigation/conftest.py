import pytest

import voxolith as vx
from tests.navigation import add_blocks


@pytest.fixture
def app():
    with vx.App(headless=True) as app:
        yield app


@pytest.fixture
def yard(app):
    """Level ground from 0 to 21 by 0 to 11, with its top at 0, and blocks to build with."""
    stone = app.blocks.add("stone")
    add_blocks(app.blocks)
    app.voxels.fill(vx.Box((0, -8, 0), (21, 0, 11)), stone)
    return app
