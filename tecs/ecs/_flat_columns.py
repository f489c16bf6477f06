"""The fields that one system's kernels use in every step, from any number of archetypes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from ._component import info_of
from ._flat_copy import FlatCopy, Wanted
from ._flat_query import FlatQuery
from ._layout import Layout

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]  # by the name of a field


class FlatColumns(Generic[T]):
    """`FlatQuery.edit` for several components at once, with no scope and little work in a step.

    `bind` gets the `Arrays` of each component in `read`, and makes of them whatever the kernels
    take. It is called again only once rows have come or gone. Every row must have the components.
    """

    def __init__(
        self,
        flat: FlatQuery,
        bind: Callable[..., T],
        *,
        read: Mapping[type, Sequence[str]],
        written: Mapping[type, Sequence[str]],
    ) -> None:
        self._flat, self._bind = flat, bind
        self._wanted: list[Wanted] = []
        for component, names in read.items():
            info, changing = info_of(component), written.get(component, ())
            for name in dict.fromkeys([*names, *changing]):
                self._wanted.append(Wanted(info, info.field_names.index(name), name in changing))
        self._components = list(read)
        self._written = [info_of(component) for component in written]
        self._layout: Layout | None = None
        self._copy: FlatCopy | None = None
        self._bound: T

    def load(self) -> T:
        """Return what `bind` made, with the arrays as the components are now."""
        if (layout := self._flat._layout()) is not self._layout:
            self._lay_out(layout)
        if self._copy is not None:
            self._copy.load()
        return self._bound

    def store(self, *, unchanged: type | None = None) -> None:
        """Write back and mark the `written` fields. Say if a component's are surely `unchanged`."""
        layout = self._layout
        if layout is not self._flat._layout():
            raise RuntimeError("Rows moved while their columns were being edited")
        if self._copy is not None:
            self._copy.store()
            return
        for info in self._written:
            if info.cls is not unchanged:
                for column in layout.columns(info):
                    assert column is not None
                    column.writes += 1

    def _lay_out(self, layout: Layout) -> None:
        for component in self._components:
            columns = layout.columns(info_of(component))
            for archetype, column in zip(layout.archetypes, columns, strict=True):
                if column is None:
                    raise KeyError(f"{archetype!r} has no {component.__name__}")
        if len(layout.archetypes) == 1:
            own, count = layout.archetypes[0], layout.count
            copy, arrays = None, [own.arrays(it.info.cls)[it.number][:count] for it in self._wanted]
        else:
            copy = FlatCopy(layout, self._wanted)
            arrays = copy.arrays
        named: dict[type, Arrays] = {component: {} for component in self._components}
        for wanted, array in zip(self._wanted, arrays, strict=True):
            named[wanted.info.cls][wanted.info.field_names[wanted.number]] = array
        self._bound = self._bind(*named.values())
        self._layout, self._copy = layout, copy
