"""Commands on the components of an item's entity."""

import math
from typing import Any, NamedTuple

from ...scene.arranging import field_choices, registered_name
from ...scene.editing import component_names, components_on, fields_of, starting_fields
from ._history import History
from ._items import Ids, Items, listed

_LIGHTS = ("PointLight3D", "SpotLight3D")
_OWN = ("Transform3D", "Name", *_LIGHTS)  # their fields are keys of the item


class Field(NamedTuple):
    """`value` is plain data if the field is editable, and may otherwise be a description."""

    name: str
    value: Any
    editable: bool


class Components:
    def __init__(self, history: History, items: Items) -> None:
        self._history, self._items = history, items

    def components(self, id: int) -> list[str]:
        entity = self._history.scene.entity(id)
        return (
            [*components_on(self._history.app.world, entity), *self._history.scene.withheld(id)]
            if entity
            else []
        )

    def component_names(self) -> list[str]:
        """Return the components that can be added: a game's own too, once it is imported."""
        return component_names()

    def choices(self, component: str, field: str) -> tuple[Any, ...]:
        """Return the names of an enum's members, or a literal's values. Other fields have none."""
        return field_choices(component, field)

    def fields(self, id: int, component: str) -> list[Field]:
        component = registered_name(component)
        settable = component in _OWN or component in component_names()
        withheld = self._history.scene.withheld(id).get(component)
        found = fields_of(
            self._history.app.world, self._history.scene.entity(id) or 0, component, withheld
        )
        return [Field(name, value, plain and settable) for name, value, plain in found]

    def _components_of(self, id: int) -> dict[str, Any]:
        entry = self._history.scene.entries[id]
        if entry.kind == "stamp":
            raise ValueError("A stamp has no components: switch it to an instance")
        return entry["components"]

    def _spelling(self, id: int, component: str) -> str:
        """Return a component's name as an item's table has it, or else as the manual does."""
        wanted = registered_name(component)
        held = (name for name in self._components_of(id) if registered_name(name) == wanted)
        short = wanted.removeprefix("voxolith.")
        return next(held, short if registered_name(short) == wanted else wanted)

    def set_field(self, id: Ids, component: str, field: str, value: Any) -> None:
        """Set a field of a component, on one item or several."""
        ids = listed(id)
        for each in ids:
            names = [known.name for known in self.fields(each, component)]
            if field not in names:
                raise ValueError(f"{component} has no field {field!r}; it has {', '.join(names)}")
        if component == "Transform3D":
            self._set_transforms(ids, field, value)
        elif component == "Name":
            self._items.set_all(ids, name=value or None)
        elif component in _LIGHTS and field.endswith("_angle"):
            degrees = round(math.degrees(value), 4)
            self._items.set_all(ids, **{field.replace("angle", "degrees"): degrees})
        elif component in _LIGHTS:
            self._items.set_all(ids, **{field: value})
        else:
            changed = {}
            for each in ids:
                held, name = self._components_of(each), self._spelling(each, component)
                fields = {**held.get(name, starting_fields(name)), field: value}
                changed[each] = {**held, name: fields}
            self._set_components(f"Set {component}.{field}", changed)

    def _set_transforms(self, ids: list[int], field: str, value: Any) -> None:
        scene, draft = self._history.scene, self._items.draft()
        given = dict.fromkeys(("position", "rotation", "scale")) | {field: value}
        for id in draft.with_descendants(ids):  # so that a child ends up there too
            if id in ids:
                place, snaps = draft.located(id), scene.holds_stamps(id)
                draft.set(id, place.placed(**given, snaps=snaps))
        label = {"position": "Move", "rotation": "Rotate", "scale": "Scale"}[field]
        self._items.put(label, draft.changes)

    def add_component(self, id: Ids, component: str) -> None:
        """Give a component to one item or several. Those that have it keep theirs."""
        added = {}
        for each in listed(id):
            held, name = self._components_of(each), self._spelling(each, component)
            if name not in held:
                added[each] = {**held, name: starting_fields(name)}
        if added:
            self._set_components(f"Add {component}", added)

    def remove_component(self, id: Ids, component: str) -> None:
        """Take a component from one item or several, even one that is unknown here."""
        kept = {}
        for each in listed(id):
            held, name = dict(self._components_of(each)), self._spelling(each, component)
            if held.pop(name, None) is not None:
                kept[each] = held
        if not kept:
            raise ValueError(f"{component} cannot be removed: it was not added to this item")
        self._set_components(f"Remove {component}", kept)

    def _set_components(self, label: str, changes: dict[int, dict[str, Any]]) -> None:
        entries = self._history.scene.entries
        self._items.put(
            label, {id: entries[id].changed(components=new or None) for id, new in changes.items()}
        )
