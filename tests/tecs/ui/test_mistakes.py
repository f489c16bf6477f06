"""Ordinary mistakes with widgets and screens are never silent."""

import pytest

from tecs.ui import Button, Label, Slot, TextField


@pytest.mark.parametrize(
    ("widget", "name", "advice"),
    [
        (Label, "txt", "Did you mean 'text'"),
        (Button, "onclick", "Did you mean 'on_click'"),
        (TextField, "text", "It has .*value"),
        (Slot, "item", "It has .*icon"),
    ],
)
def test_an_attribute_that_a_widget_lacks_is_refused(widget, name, advice):
    with pytest.raises(AttributeError, match=f"no attribute '{name}'. {advice}"):
        setattr(widget(), name, "x")


def test_a_subclass_may_add_attributes():
    class Chest(Slot):
        pass

    chest = Chest()
    chest.item = "gold"
    assert chest.item == "gold"


def test_show_refuses_what_it_would_ignore(app):
    with pytest.raises(TypeError, match="show takes a widget"):
        app.ui.show("Hello")
    with pytest.raises(ValueError, match="close_on needs modal=True"):
        app.ui.show(Label("Hello"), close_on=["escape"])
    assert not app.ui.screens
