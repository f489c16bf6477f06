"""What must hold of a snapshot's entities. A load checks it, and so does a save."""

from typing import Any

import numpy as np

from ._component import ComponentInfo
from ._entities import INDEX_MASK, Ids
from ._indexes import Keys, Links
from ._rows import Fills
from ._single import KEY

Tables = list[tuple[Ids, Fills]]


def check_tables(tables: Tables, free: Ids) -> Keys:
    """Raise ValueError or TypeError unless the ids, links and keys are sound. Return the keys."""
    indices = np.sort(np.concatenate([free, *(ids for ids, _ in tables)]) & INDEX_MASK)
    if not np.array_equal(indices, np.arange(1, len(indices) + 1)):
        raise ValueError("its entity ids repeat or leave gaps")
    _check_links(tables)
    keys = Keys()
    for entities, fills in tables:
        if KEY in fills:
            keys.check(fills[KEY][0].tolist())
            keys.claim(fills[KEY][0].tolist(), entities.tolist())
    return keys


def check_objects(info: ComponentInfo, values: list[Any]) -> None:
    """Raise ValueError unless each of a column's values is of the column's class."""
    for value in (edge for edges in values for edge in edges) if info.many else values:
        if not isinstance(value, info.cls):
            raise ValueError(f"a value is a {type(value).__qualname__}")


def _check_links(tables: Tables) -> None:
    edges: dict[ComponentInfo, dict[int, int]] = {}
    for entities, fills in tables:
        for info in (info for info in fills if info.relation):
            targets = fills[info][0].tolist()
            if not info.fields:
                each = list(map(info.targets, targets))
                if any(not found or len(set(found)) != len(found) for found in each):
                    raise ValueError(f"{info.name} has a missing or repeated target")
                targets = [found[0] for found in each]
            if info.acyclic:
                edges.setdefault(info, {}).update(zip(entities.tolist(), targets, strict=True))
    for info, pairs in edges.items():
        Links().check_acyclic(info, pairs)
