import numpy as np
import pytest

import voxolith as vx


@pytest.fixture
def voxels():
    return vx.BrickWorld()


def test_the_states_of_an_array_equal_those_of_its_values(voxels):
    blocks = voxels.blocks
    wheat = blocks.add("wheat", shape="slab", states={"age": range(4), "wet": (False, True)})
    vine = blocks.add("vine", states={"age": (7, "old"), "wet": (False, True)})
    for kinds, keys in ((wheat.values, "age half wet"), (wheat.values + vine.values, "age wet")):
        values = np.random.default_rng(0).choice(kinds, (9, 2, 7))
        found = blocks.state(values)
        assert list(found) == keys.split()
        for cell in np.ndindex(values.shape):
            state = blocks.state(values[cell])
            assert all(found[key][cell] == state[key] for key in found)
    assert (blocks.state(np.empty(0, np.uint16))["half"] == "top").shape == (0,)
    with pytest.raises(ValueError, match="is air"):
        blocks.state(np.array([wheat, 0]))


def test_mistakes_with_arrays_say_what_to_do(voxels):
    wheat = voxels.blocks.add("wheat", states={"age": range(4)})
    with pytest.raises(TypeError, match="with_state takes an array"):
        wheat(age=np.arange(3))
    with pytest.raises(ValueError, match="has no age 4"):
        voxels.blocks.with_state([wheat], age=np.array([4]))


@pytest.mark.parametrize(
    ("option", "hint"), [("frames", "RoleTexture"), ("reach", "Liquid"), ("material", "one by one")]
)
def test_an_option_that_belongs_elsewhere_says_where(voxels, option, hint):
    with pytest.raises(TypeError, match=hint):
        voxels.blocks.add("water", **{option: 4})
