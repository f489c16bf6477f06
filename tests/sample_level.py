"""A small level as a person would type it, and ways to compare what a session shows of it."""

import pytest

from tecs import Disabled, Name, Transform3D
from tecs.gfx import ModelNode, PointLight3D, SpotLight3D
from tests.scenes import Health, colors
from voxolith import (
    Box,
    VoxelInstance,
)
from voxolith.editor.session import Session

AREA = Box((-40, -24, -40), (40, 32, 40))
SCENE = """\
# My level
version = 1

[terrain]   # small
size = [24, 20]
depth = 4
scatter = false

# The first
[[stamp]]
source = 'a.vox'
origin = [0, 2, 0]  # on the grass

[[instance]]
name = "hero"
position = [ 5, 3, 1.50 ]
source = "hero.glb"

[instance.components.Health]
points = 9 # tough

# The second
[[stamp]]
name = \"\"\"
[[light]]\"\"\"
source = "b.vox"
origin = [
  1, 1,
  1,
]

[camera]
position = [20, 25, 30]

# The end
"""


@pytest.fixture
def level(voxolith_app, folder):
    """A session that has the scene open."""
    (folder / "level.toml").write_text(SCENE, newline="\n")
    session = Session(voxolith_app, state=folder.parent / "state")
    session.open(folder / "level.toml")
    return session


def entities(app):
    world, rows = app.world, []
    kinds = [VoxelInstance, ModelNode, PointLight3D, SpotLight3D]
    for e in world.new_query(include_any=kinds, include_disabled=True).entities().tolist():
        parts = [Name, Transform3D, Disabled, Health, *kinds[1:]]
        voxels = world.get(e, VoxelInstance)
        roles = voxels and [role.color for role in voxels.entity.model.roles]
        rows.append(repr([roles, *(world.get(e, part) for part in parts)]))
    return sorted(rows)


def looks(app):
    return colors(app.voxels, AREA).tobytes(), entities(app), repr(app.lighting)


def exact(s):
    voxels = s.app.voxels
    items = [(id, dict(s.item(id).values)) for id in s.ids]
    return voxels.read(AREA).tobytes(), voxels.palette.roles, looks(s.app), s.app.quality, items
