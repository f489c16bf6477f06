"""Shows and edits the selection: its entry in the scene file, its clips, and its components."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from imgui_bundle import imgui

from tecs.gfx import PointLight3D, SpotLight3D

from ...scene.editing import components_on
from .. import _live
from .._actions import ACTIONS
from .._widgets import DIM, ERROR, printable
from .._workbench import Workbench
from ..session import Field, Item
from . import _animation

_ORIENTATIONS = [f"{90 * (o & 3)}\u00b0{', mirrored' * (o > 3)}" for o in range(8)]
_LIGHT_TYPES = ("point", "spot")
_ANGLES = ("pitch_degrees", "yaw_degrees", "roll_degrees")  # about X, Y and Z
_ANGLE_FORMS = [f"{axis} %.5g\u00b0" for axis in "XYZ"]
_MOST_NUMBERS = 16  # a longer list, like any other nested value, is edited as JSON


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(f'Expected JSON, such as [1, 2] or {{"a": true}}, not {text}') from None


class Inspector:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor

    def draw(self) -> None:
        editor, session, ui = self._editor, self._editor.session, self._editor.ui
        if session.selection:
            item = session.item(session.selection[-1])
            imgui.push_id(item.id)
            self._item(item)
            imgui.pop_id()
        elif editor.entity is not None and editor.app.world.is_alive(editor.entity):
            imgui.push_id(f"entity {editor.entity}")
            self._entity(editor.entity)
            imgui.pop_id()
        else:
            ui.text("Click something in the scene or in the outliner.", DIM)

    def _set(self, item: Item, key: str, value: Any) -> None:
        if value is not None:
            label = f"Set {key.replace('_', ' ')}"
            self._editor.change(label, self._editor.session.set, item.id, **{key: value})

    def _item(self, item: Item) -> None:
        editor, session, ui = self._editor, self._editor.session, self._editor.ui
        if len(session.selection) > 1:
            ui.text(f"{len(session.selection):,} items are selected. The last is shown.", DIM)
        if item.problem:
            ui.text(editor.brief(item.problem), ERROR)
        if (name := ui.string("Item/Name", item.name)) is not None:
            editor.attempt(session.rename, item.id, name)
        if item.source is not None:
            ui.label("Source")
            if ui.button("Item/Source", "\uf07c"):
                editor.files.choose_source(item.id)
            ui.tip("Choose another file")
            imgui.same_line()
            ui.text(item.source.name, DIM)
            ui.tip(item.source)
        if item.voxel:
            ui.label("Kind")
            for kind in ("stamp", "instance"):
                if ui.button(f"Item/{kind}", kind.title(), on=item.kind == kind):
                    convert = session.to_stamp if kind == "stamp" else session.to_instance
                    if item.kind != kind:
                        editor.later(partial(convert, item.id))
                imgui.same_line(0, 3)
            imgui.new_line()
        if session.has_edits(item.id):
            ui.label("Hand edits")
            if ui.button("Item/Discard edits", "Discard"):
                editor.later(partial(session.discard_edits, item.id))
        self._set(item, "hidden", ui.check("Item/Hidden", bool(item.values.get("hidden"))))
        imgui.separator_text("Placement")
        if item.kind == "stamp":
            self._set(item, "origin", ui.numbers("Item/Origin", list(item.values["origin"])))
            current = _ORIENTATIONS[item.values["orientation"]]
            self._set(item, "orientation", ui.choice("Item/Orientation", current, _ORIENTATIONS))
        else:
            self._placement(item)
        if item.kind == "light":
            self._light(item)
        elif item.kind == "instance":
            _animation.draw(editor, item)
        if item.entity is not None and item.kind != "stamp":
            self._components(item)
        imgui.spacing()
        for name in ("Duplicate", "Delete"):
            if ui.button(f"Item/{name}", name):
                ACTIONS[name].trigger(editor)
            imgui.same_line()
        imgui.new_line()

    def _placement(self, item: Item) -> None:
        ui, values = self._editor.ui, item.values
        self._set(item, "position", ui.numbers("Item/Position", [*map(float, values["position"])]))
        angles = [float(values[key]) for key in _ANGLES]
        turned = ui.numbers("Item/Rotation", angles, 1.0, _ANGLE_FORMS) or angles
        ui.tip("Pitch about X, yaw about Y and roll about Z")
        for key, old, new in zip(_ANGLES, angles, turned, strict=True):
            self._set(item, key, new if new != old else None)
        if "scale" in values:
            self._set(item, "scale", ui.numbers("Item/Scale", [*map(float, values["scale"])], 0.01))

    def _light(self, item: Item) -> None:
        ui, values = self._editor.ui, item.values
        imgui.separator_text("Light")
        if (picked := ui.choice("Item/Type", values["type"], _LIGHT_TYPES)) is not None:
            self._set(item, "type", _LIGHT_TYPES[picked])
        self._set(item, "color", ui.light_color("Item/Colour", self._light_color(item)))
        for key in ("intensity", "range"):
            new = ui.number(f"Item/{key.title()}", float(values[key]), 0.1 + values[key] / 100)
            self._set(item, key, new and max(new, 0.01))
        self._set(item, "occluded", ui.check("Item/Occluded", values["occluded"]))
        ui.tip("Solid cells stop its light")
        if values["type"] == "spot":
            inner, outer = values["inner_degrees"], values["outer_degrees"]
            self._set(item, "inner_degrees", ui.slider("Item/Inner", inner, 0, outer - 1, "%.0f"))
            self._set(item, "outer_degrees", ui.slider("Item/Outer", outer, inner + 1, 89, "%.0f"))

    def _light_color(self, item: Item) -> list[float]:
        """The file may spell it in several ways; the component always has it linear."""
        world, entity = self._editor.app.world, item.entity or 0
        light = world.get(entity, PointLight3D) or world.get(entity, SpotLight3D)
        return [1.0, 1.0, 1.0] if light is None else [float(part) for part in light.color]

    def _components(self, item: Item) -> None:
        editor, session, ui = self._editor, self._editor.session, self._editor.ui
        imgui.separator_text("Components")
        present = session.components(item.id)
        for name in present:
            if self._header(name):
                edit = partial(editor.change, f"Edit {name}", session.set_field, item.id, name)
                self.draw_fields(name, session.fields(item.id, name), edit)
                if name in item.values["components"] and ui.button(f"{name}/Remove", "Remove"):
                    editor.later(partial(session.remove_component, item.id, name))
        addable = [name for name in session.component_names() if name not in present]
        if (picked := ui.choice("Item/Add", "a component...", addable)) is not None:
            editor.later(partial(session.add_component, item.id, addable[picked]))

    def _entity(self, entity: int) -> None:
        editor, world = self._editor, self._editor.app.world
        editor.ui.text("This entity is not in the scene file: edits are not undone or saved.", DIM)
        for name in components_on(world, entity):
            if self._header(name):
                edit = partial(editor.attempt, _live.set_field, world, entity, name)
                self.draw_fields(name, _live.fields(world, entity, name), edit)

    def _header(self, name: str) -> bool:
        shade = imgui.get_style_color_vec4(imgui.Col_.frame_bg)
        imgui.push_style_color(imgui.Col_.header, shade)
        opened = imgui.collapsing_header(printable(name).replace("#", " "))
        imgui.pop_style_color()
        self._editor.ui.mark(f"Component/{name}")
        return opened

    def draw_fields(
        self, owner: str, fields: list[Field], edit: Callable[[str, Any], object]
    ) -> None:
        ui = self._editor.ui
        for field in fields:
            name, value, new = f"{owner}/{field.name}", field.value, None
            if not field.editable:
                ui.label(name)
                ui.text(f"{value!s:.200}", DIM)
            elif isinstance(value, bool):
                new = ui.check(name, value)
            elif isinstance(value, str):
                new = ui.string(name, value)
            elif isinstance(value, int | float):
                new = ui.number(name, value, 0.02)
            elif (
                isinstance(value, list)
                and 0 < len(value) <= _MOST_NUMBERS
                and all(type(part) in (int, float) for part in value)
            ):
                new = ui.numbers(name, value, 0.02)
            elif (typed := ui.string(name, json.dumps(value, ensure_ascii=False))) is not None:
                new = self._editor.attempt(_parsed, typed)
            if new is not None:
                edit(field.name, new)
