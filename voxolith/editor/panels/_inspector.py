"""Shows and edits the selection, be it one item or many: the keys that its items share."""

from functools import partial

from imgui_bundle import imgui

from tecs.gfx import PointLight3D, SpotLight3D

from .._actions import ACTIONS
from .._widgets import DIM, ERROR
from .._workbench import Workbench
from ..session import Item
from . import _animation, _components, _model
from ._chosen import Chosen

_ORIENTATIONS = [
    f"{turn}\u00b0{mirror}" for mirror in ("", ", mirrored") for turn in (0, 90, 180, 270)
]
_LIGHT_TYPES, _SHAPES = ("point", "spot"), ("box", "sphere")
_ANGLES = ("pitch_degrees", "yaw_degrees", "roll_degrees")  # about X, Y and Z
_ANGLE_FORMS = [f"{axis} %.5g\u00b0" for axis in "XYZ"]


class Inspector:
    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self._chosen: Chosen | None = None

    def draw(self) -> None:
        editor = self._editor
        if editor.session.selection:
            if self._chosen is None or not self._chosen.is_current:
                self._chosen = Chosen(editor)
            imgui.push_id(self._chosen.item.id)
            self._items(self._chosen)
            imgui.pop_id()
        elif editor.entity is not None and editor.app.world.is_alive(editor.entity):
            imgui.push_id(f"entity {editor.entity}")
            _components.draw_entity(editor, editor.entity)
            imgui.pop_id()
        else:
            editor.ui.text("Click something in the scene or in the outliner.", DIM)

    def _items(self, chosen: Chosen) -> None:
        editor, ui, item = self._editor, self._editor.ui, chosen.item
        if chosen.is_single:
            self._identity(item)
        else:
            ui.text(f"{len(chosen.ids):,} items. A change here goes to all of them.", DIM)
        self._check(chosen, "hidden")
        if chosen.has("tag"):
            with ui.mixed(chosen.is_mixed("tag")):
                tag = ui.string("Item/Tag", item.values["tag"] or "")
                chosen.set("tag", tag and tag.strip())
        is_one_file = not chosen.is_mixed("source")
        if is_one_file and item.voxel:
            _model.part_and_frame(editor, chosen)
        self._placement(chosen)
        if chosen.has("intensity"):
            self._light(chosen)
        if is_one_file and not item.voxel:
            _animation.draw(editor, chosen)
            _model.meshes(editor, chosen)
        if item.entity is not None and item.kind != "stamp" and chosen.has("components"):
            _components.draw(editor, chosen)
        imgui.spacing()
        buttons = ["Duplicate", "Delete"]
        if not chosen.is_single:
            buttons.insert(0, "Group")
        elif item.kind == "group":
            buttons.insert(0, "Ungroup")
        for name in buttons:
            if ui.button(f"Item/{name}", name):
                ACTIONS[name].trigger(editor)
            imgui.same_line()
        imgui.new_line()

    def _identity(self, item: Item) -> None:
        editor, session, ui = self._editor, self._editor.session, self._editor.ui
        if item.problem:
            ui.text(editor.brief(item.problem), ERROR)
        if (name := ui.string("Item/Name", item.name)) is not None:
            editor.attempt(session.rename, item.id, name.strip())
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

    def _check(self, chosen: Chosen, key: str) -> None:
        ui = self._editor.ui
        with ui.mixed(chosen.is_mixed(key)):
            chosen.set(key, ui.check(f"Item/{key.title()}", bool(chosen.item.values[key])))

    def _choice(self, chosen: Chosen, key: str, options: tuple[str, ...]) -> None:
        ui = self._editor.ui
        with ui.mixed(chosen.is_mixed(key)):
            picked = ui.choice(f"Item/{key.title()}", chosen.item.values[key], options)
        chosen.set(key, None if picked is None else options[picked])

    def _vector(self, chosen: Chosen, key: str, kind: type[float], speed: float = 0.1) -> None:
        if chosen.has(key):
            ui, numbers = self._editor.ui, [*map(kind, chosen.item.values[key])]
            with ui.mixed(*chosen.mixed_parts(key)):
                if edit := ui.one_of_numbers(f"Item/{key.title()}", numbers, speed):
                    chosen.set_part(key, *edit)

    def _placement(self, chosen: Chosen) -> None:
        editor, ui, item = self._editor, self._editor.ui, chosen.item
        if not (chosen.has("origin") or chosen.has("position")):
            ui.text("Stamps and other items move together by the handles.", DIM)
            return
        is_within = chosen.is_single and item.parent is not None
        imgui.separator_text("Placement in its parent" if is_within else "Placement")
        self._vector(chosen, "origin", int)
        if chosen.has("orientation"):
            with ui.mixed(chosen.is_mixed("orientation")):
                current = _ORIENTATIONS[item.values["orientation"]]
                chosen.set("orientation", ui.choice("Item/Orientation", current, _ORIENTATIONS))
        self._vector(chosen, "position", float)
        if all(map(chosen.has, _ANGLES)):
            angles = [float(item.values[key]) for key in _ANGLES]
            with ui.mixed(*map(chosen.is_mixed, _ANGLES)):
                if edit := ui.one_of_numbers("Item/Rotation", angles, 1.0, _ANGLE_FORMS):
                    chosen.set(_ANGLES[edit[0]], edit[1])
            ui.tip("Pitch about X, yaw about Y and roll about Z")
        self._vector(chosen, "scale", float, 0.01)
        if chosen.has("height") and (bounds := editor.session.bounds(item.id)) is not None:
            now = float(item.values["height"] or round(bounds.hi[1] - bounds.lo[1], 4))
            with ui.mixed(not chosen.is_single and item.values["height"] is None):
                height = ui.number("Item/Fit to height", now, now / 200)
            ui.tip("Scales the model evenly, until it is so many cells tall")
            if height is not None:
                editor.change("Fit to height", editor.session.fit_height, chosen.ids, height)
        if chosen.has("shape"):
            self._choice(chosen, "shape", _SHAPES)
        self._vector(chosen, "size", float)

    def _light(self, chosen: Chosen) -> None:
        ui, values = self._editor.ui, chosen.item.values
        imgui.separator_text("Light")
        self._choice(chosen, "type", _LIGHT_TYPES)
        with ui.mixed(chosen.is_mixed("color")):
            chosen.set("color", ui.light_color("Item/Colour", self._light_color(chosen.item)))
        for key in ("intensity", "range"):
            with ui.mixed(chosen.is_mixed(key)):
                new = ui.number(f"Item/{key.title()}", float(values[key]), 0.1 + values[key] / 100)
            chosen.set(key, new and max(new, 0.01))
        self._check(chosen, "occluded")
        ui.tip("Solid cells stop its light")
        if values["type"] == "spot" and not chosen.is_mixed("type"):
            inner, outer = values["inner_degrees"], values["outer_degrees"]
            with ui.mixed(chosen.is_mixed("inner_degrees")):
                chosen.set("inner_degrees", ui.slider("Item/Inner", inner, 0, outer - 1, "%.0f"))
            with ui.mixed(chosen.is_mixed("outer_degrees")):
                chosen.set("outer_degrees", ui.slider("Item/Outer", outer, inner + 1, 89, "%.0f"))

    def _light_color(self, item: Item) -> list[float]:
        """The file may spell it in several ways; the component always has it linear."""
        world, entity = self._editor.app.world, item.entity or 0
        light = world.get(entity, PointLight3D) or world.get(entity, SpotLight3D)
        return [1.0, 1.0, 1.0] if light is None else [float(part) for part in light.color]
