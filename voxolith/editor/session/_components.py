"""Commands on the components of an item's entity."""

import math
from typing import Any, NamedTuple

from ...scene.editing import component_names, components_on, fields_of, starting_fields
from ._history import History
from ._items import Items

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
        entity = self._history.stage.entity(id)
        return (
            [*components_on(self._history.app.world, entity), *self._history.stage.withheld(id)]
            if entity
            else []
        )

    def component_names(self) -> list[str]:
        """Return the components that can be added: a game's own too, once it is imported."""
        return component_names()

    def fields(self, id: int, component: str) -> list[Field]:
        settable = component in _OWN or component in component_names()
        withheld = self._history.stage.withheld(id).get(component)
        found = fields_of(
            self._history.app.world, self._history.stage.entity(id) or 0, component, withheld
        )
        return [Field(name, value, plain and settable) for name, value, plain in found]

    def _components_of(self, id: int) -> dict[str, Any]:
        entry = self._history.stage.entries[id]
        if entry.kind == "stamp":
            raise ValueError("A stamp has no components: switch it to an instance")
        return entry["components"]

    def set_field(self, id: int, component: str, field: str, value: Any) -> None:
        names = [known.name for known in self.fields(id, component)]
        if field not in names:
            raise ValueError(f"{component} has no field {field!r}; it has {', '.join(names)}")
        if component == "Transform3D":
            self._items.set_transform(id, **{field: value})
        elif component == "Name":
            self._items.rename(id, value)
        elif component in _LIGHTS and field.endswith("_angle"):
            self._items.set(
                id, **{field.replace("angle", "degrees"): round(math.degrees(value), 4)}
            )
        elif component in _LIGHTS:
            self._items.set(id, **{field: value})
        else:
            held = self._components_of(id)
            fields = {**held.get(component, starting_fields(component)), field: value}
            self._set_components(f"Set {component}.{field}", id, {**held, component: fields})

    def add_component(self, id: int, component: str) -> None:
        if component not in (held := self._components_of(id)):
            added = {**held, component: starting_fields(component)}
            self._set_components(f"Add {component}", id, added)

    def remove_component(self, id: int, component: str) -> None:
        if component not in (held := self._components_of(id)):
            raise ValueError(f"{component} cannot be removed: it was not added to this item")
        kept = {name: fields for name, fields in held.items() if name != component}
        self._set_components(f"Remove {component}", id, kept)

    def _set_components(self, label: str, id: int, components: dict[str, Any]) -> None:
        self._items.put(
            label, {id: self._history.stage.entries[id].changed(components=components or None)}
        )
