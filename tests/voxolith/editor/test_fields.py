"""Saving from a field, the palette's fields, and menus with a search."""

from pathlib import Path

import numpy as np
import pytest

import voxolith as vx
from tecs.gfx import ModelNode

pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")


@pytest.mark.parametrize(
    ("field", "typed", "saved"),
    [("Item/Name", "crate", 'name = "crate"'), ("Item/Position.1", "12.5", "[6, 12.5, 0]")],
)
def test_ctrl_s_saves_what_is_being_typed(user, field, typed, saved):
    user.click(f"Outliner/{user.loose}", field)
    user.keys("control+a"), user.type(typed)
    user.keys("control+s")
    assert saved in Path("level.toml").read_text().replace(".0", "")
    assert not user.session.dirty and not user.editor.gui.io.want_text_input


def test_other_shortcuts_stay_with_the_field(user):
    user.click(f"Outliner/{user.loose}", "Item/Name")
    user.keys("control+d", "delete")
    assert len(user.session.ids) == 3 and user.editor.gui.io.want_text_input


def test_an_unknown_component_leaves_the_animation_section(user):
    with Path("level.toml").open("a") as file:
        file.write("components.Unheard = {}\n")
    user.session.open("level.toml")
    hero = user.session.ids[2]
    user.session.select(hero), user.wait(3)
    assert "Unheard" in user.session.item(hero).problem and user.sees("Clip/Clip")


def swatches(user):
    return [name for name in user.editor.ui.places if name.removeprefix("Palette/").isdecimal()]


def test_the_palette_shows_each_look_once(user):
    palette = user.app.voxels.palette
    palette.add_distinct(vx.Role("another model's brick", palette[1].color))
    palette.add(vx.Role("lamp", palette[1].color, material=vx.RoleMaterial(emission=3)))
    user.wait(2)
    assert [role.color for role in palette] == [palette[1].color] * 3
    assert swatches(user) == ["Palette/1", "Palette/3"]


def test_the_hex_field_sets_the_brush_and_leaves_the_level(user):
    palette, brushes = user.app.voxels.palette, user.editor.viewport.brushes
    brick = palette[1].color
    user.click("Palette/1")
    user.fill("Palette/Brush", "#2040ff")
    assert palette[1].color == brick and not user.session.dirty
    assert np.multiply(palette[brushes.value].color, 255) == pytest.approx((0x20, 0x40, 0xFF))
    user.fill("Palette/Brush", "#CC3333")
    assert brushes.value == 1 and len(palette) == 2
    user.fill("Palette/Brush", "no colour")
    assert brushes.value == 1 and "no colour" in user.errors()[0]
    user.click("Palette/Picker")
    start = user.find("Palette/Shade", across=0.2)
    user.drag(start, start + 10, start + 20)
    user.keys("escape")
    assert brushes.value == len(palette) == 3 and palette[1].color == brick


def test_a_long_list_of_clips_is_searched(user, monkeypatch):
    clips = user.session.clips(user.hero) + [(f"Dance {n}", 1.0) for n in range(200)]
    monkeypatch.setattr(user.session, "clips", lambda id: clips)
    user.click(f"Outliner/{user.hero}", "Clip/Clip")
    assert not user.sees("Clip/Clip=Dance 173")
    user.type("73 DAN")
    shown = [name for name in user.editor.ui.places if name.startswith("Clip/Clip=")]
    assert shown == ["Clip/Clip=Dance 73", "Clip/Clip=Dance 173"]
    user.keys("control+a"), user.type("wal"), user.keys("enter")
    entity = user.session.item(user.hero).entity
    assert user.app.world.get(entity, ModelNode).clip == "Walk"
