import numpy as np
import pytest

from tecs import World
from tecs.gfx import PointLight3D, SpotLight3D, Tint

LINEAR = (1.0, 0.603827, 0.246201)  # of #ffcc88
every_kind = pytest.mark.parametrize("kind", [PointLight3D, SpotLight3D, Tint])


@every_kind
def test_a_hex_color_is_made_linear_wherever_a_color_is_given(kind):
    world, assigned = World(), kind()
    assigned.color = "#fc8"
    entity = world.spawn(kind)
    world.get_mut(entity, kind).color = "#ffcc88"
    for value in (kind(color="#ffcc88"), assigned, world.get(entity, kind)):
        assert value.color == pytest.approx((*LINEAR, 1)[: len(value.color)], abs=1e-6)


def test_a_tint_keeps_its_alpha_linear_and_a_batch_takes_a_color_each():
    assert Tint("#ffcc8880").color == pytest.approx((*LINEAR, 128 / 255), abs=1e-6)
    assert np.array_equal(Tint(["#f00", "#00f"]).color, [(1, 0, 0, 1), (0, 0, 1, 1)])


@every_kind
@pytest.mark.parametrize("text", ["orange", "ffcc88", "#ffcc8", "#ggcc88", ""])
def test_a_bad_string_names_the_field(kind, text):
    with pytest.raises(ValueError, match=f'{kind.__name__}.color takes "#rrggbb"'):
        kind(color=text)


def test_a_light_refuses_an_alpha():
    with pytest.raises(ValueError, match="has no alpha"):
        PointLight3D("#ffcc8880")
