"""The inspector's components: those of the selected items, or of an entity that a game spawned."""

import json
from collections.abc import Callable, Collection
from functools import partial

from imgui_bundle import imgui

from ...scene.editing import components_on
from .. import _live
from .._widgets import DIM, ERROR
from .._workbench import Workbench
from ..session import Field
from ._chosen import Chosen

_MOST_NUMBERS = 16  # a longer list, like any other nested value, is edited as JSON


def draw(editor: Workbench, chosen: Chosen) -> None:
    session, ui, ids = editor.session, editor.ui, list(chosen.ids)
    added = chosen.item.values["components"]
    imgui.separator_text("Components")
    # What was added comes first: the rest only repeats the fields above.
    for name in sorted(chosen.components, key=lambda name: name not in added):
        if ui.header(f"Component/{name}"):
            edit = partial(editor.change, f"Edit {name}", session.set_field, ids, name)
            fields = session.fields(chosen.item.id, name)
            draw_fields(editor, name, fields, edit, chosen.mixed_fields(name))
            if name in added and ui.button(f"{name}/Remove", "Remove"):
                editor.later(partial(session.remove_component, ids, name))
    for name in added if chosen.is_single else ():
        if name not in chosen.components and ui.header(f"Component/{name}"):
            ui.text("It is kept in the file, but could not be made. See --game.", ERROR)
            if ui.button(f"{name}/Remove", "Remove"):
                editor.later(partial(session.remove_component, ids, name))
    addable = [name for name in session.component_names() if name not in chosen.components]
    if (picked := ui.choice("Item/Add", "a component...", addable)) is not None:
        editor.later(partial(session.add_component, ids, addable[picked]))
        ui.open_header(f"Component/{addable[picked]}")


def draw_entity(editor: Workbench, entity: int) -> None:
    world = editor.app.world
    editor.ui.text("This entity is not in the scene file: edits are not undone or saved.", DIM)
    for name in components_on(world, entity):
        if editor.ui.header(f"Component/{name}"):
            edit = partial(editor.attempt, _live.set_field, world, entity, name)
            draw_fields(editor, name, _live.fields(world, entity, name), edit)


def draw_fields(
    editor: Workbench,
    component: str,
    fields: list[Field],
    edit: Callable[[str, object], object],
    mixed: Collection[str] = (),
) -> None:
    for field in fields:
        with editor.ui.mixed(field.name in mixed):
            new = _field(editor, component, field)
        if new is not None:
            edit(field.name, new)


def _field(editor: Workbench, component: str, field: Field) -> object:
    """Show the widget that suits a field, and return its new value or None."""
    ui, name, value = editor.ui, f"{component}/{field.name}", field.value
    if not field.editable:
        ui.label(name)
        ui.text(f"{value!s:.200}", DIM)
        return None
    if choices := editor.session.choices(component, field.name):
        picked = ui.choice(name, str(value), [str(choice) for choice in choices])
        return None if picked is None else choices[picked]
    if isinstance(value, bool):
        return ui.check(name, value)
    if isinstance(value, str):
        return ui.string(name, value)
    if isinstance(value, int | float):
        return ui.number(name, value, 0.02)
    is_short = isinstance(value, list) and 0 < len(value) <= _MOST_NUMBERS
    if is_short and all(type(part) in (int, float) for part in value):
        return ui.numbers(name, value, 0.02)
    typed = ui.string(name, json.dumps(value, ensure_ascii=False))
    return None if typed is None else editor.attempt(_parsed, typed)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(f'Expected JSON, such as [1, 2] or {{"a": true}}, not {text}') from None
