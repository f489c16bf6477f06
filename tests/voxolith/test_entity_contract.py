"""What holds for any voxel entity, whether a file or a generator made it."""

import math

import numpy as np
import pytest

import voxolith as vx
from tecs import Transform3D
from tests.corpus import ROOT
from tests.drawing import look

LAMP = ROOT / "assets" / "lamp.vox"


@pytest.mark.parametrize("make", [lambda: vx.entity_from_vox(LAMP), lambda: vx.generators.rock(3)])
def test_the_box_is_tight_the_data_is_x_fastest_and_values_count_roles_from_one(make):
    model = make().model
    (sx, sy, sz), cells = model.size, np.argwhere(model.to_array())
    assert (cells.min(0).tolist(), cells.max(0).tolist()) == ([0, 0, 0], [sx - 1, sy - 1, sz - 1])
    for x, y, z in cells[::7].tolist():
        value = vx.model_at(model, x, y, z)
        assert model.data[x + y * sx + z * sx * sy] == value
        assert vx.role_value(model, model.roles[value - 1].id) == value
    assert vx.role_value(model, "no such role") == 0
    assert not len(model.to_sparse().data) and vx.voxel_count(model.to_sparse()) == len(cells)


def test_an_import_takes_a_name_a_kind_and_any_anchor():
    lamp = vx.entity_from_vox(LAMP.read_bytes(), id="lamp", kind="prop.lamp", anchor=(1, 2, 0.5))
    assert (lamp.id, lamp.kind, lamp.model.anchor) == ("lamp", "prop.lamp", (1, 2, 0.5))
    assert [role.id for role in lamp.model.roles[:2]] == ["color.0", "color.1"]
    assert lamp.rig is lamp.model.bones is None and not lamp.clips


def test_a_generated_entity_says_how_it_was_made():
    meta = vx.generators.rock(3, width=9).meta
    assert (meta["generator"], meta["seed"], meta["parameters"]["width"]) == ("rock", 3, 9)


@pytest.mark.voxolith(size=(161, 91), quality="low")
def test_an_instance_stands_at_any_heading_and_a_stamp_can_be_carved(voxolith_app):
    app, model = (
        voxolith_app,
        vx.EntityModel.from_array(np.ones((4, 4, 4), int), [vx.Role("a", "#888")]),
    )
    block, turn = vx.Entity("block", "prop", model), (0, math.sin(0.15), 0, math.cos(0.15))
    look(app, (0, 1.5, 20), (0, 1.5, 0))
    entity = app.world.spawn(vx.VoxelInstance(block), Transform3D(rotation=turn))
    assert app.capture().depth[45, 80] == pytest.approx(20 - 2 / math.cos(0.3), 1e-3)
    app.world.despawn(entity)
    app.voxels.stamp(block, (0, 0, 0))
    app.voxels.fill(vx.Box((-1, 1, 0), (1, 2, 2)), 0)
    assert app.capture().depth[45, 80] == pytest.approx(20, 1e-3)
