"""Look-ups that must stay in step with the columns: unique keys and relationships."""

from collections.abc import Iterable, Sequence
from typing import Any

from ._component import ComponentInfo


class Keys:
    """Who holds each `EntityKey`. It follows calls, so a staged duplicate is refused at once."""

    def __init__(self) -> None:
        self.owner: dict[str, int] = {}
        self.key_of: dict[int, str] = {}
        self.leaving: set[int] = set()  # staged to despawn, unless another staged change saves them

    def check(self, keys: Sequence[Any], takers: Iterable[int] = ()) -> None:
        """Raise unless `keys` are distinct, and free once `takers` give up their own."""
        own, seen = set(takers), set()
        for key in keys:
            if not isinstance(key, str):
                raise TypeError(f"An EntityKey is a string, not {key!r:.60}")
            owner = self.owner.get(key)
            if key in seen or not (owner is None or owner in own or owner in self.leaving):
                raise ValueError(f"The EntityKey {key!r} is already in use")
            seen.add(key)

    def claim(self, keys: Sequence[str], entities: Sequence[int]) -> None:
        self.release(entities)
        if self.leaving:
            self.release([self.owner[key] for key in keys if key in self.owner])
        self.owner.update(zip(keys, entities, strict=True))
        self.key_of.update(zip(entities, keys, strict=True))

    def release(self, entities: Iterable[int]) -> None:
        for entity in self.key_of.keys() & entities:
            del self.owner[self.key_of.pop(entity)]


class Links:
    """Every relationship's edges, in both directions. It follows the columns."""

    def __init__(self) -> None:
        self.targets: dict[ComponentInfo, dict[int, tuple[int, ...]]] = {}
        self.sources: dict[int, dict[tuple[ComponentInfo, int], None]] = {}

    def of(self, info: ComponentInfo, source: int) -> tuple[int, ...]:
        return self.targets[info].get(source, ()) if info in self.targets else ()

    def point(self, info: ComponentInfo, source: int, targets: tuple[int, ...]) -> None:
        """Replace all of one entity's edges of one kind."""
        known, edge = self.targets.setdefault(info, {}), (info, source)
        for target in known.pop(source, ()):
            del self.sources[target][edge]
            if not self.sources[target]:
                del self.sources[target]
        if targets:
            known[source] = targets
        for target in targets:
            self.sources.setdefault(target, {})[edge] = None

    def check_acyclic(self, info: ComponentInfo, new: dict[int, int]) -> None:
        """Raise if these edges of an exclusive relationship would close a loop."""
        known = self.targets.get(info, {})
        pointed_at, clear = set(new.values()), set[int]()
        for start in new:
            if start not in pointed_at and start not in self.sources:
                continue
            path: set[int] = set()
            node = start
            while node and node not in clear:
                if node in path:
                    raise ValueError(f"{info.name} would make a cycle through entity {node}")
                path.add(node)
                node = new[node] if node in new else known.get(node, (0,))[0]
            clear |= path

    def dependants(self, entities: Iterable[int]) -> list[int]:
        """Return the other entities that despawn with these, nearest first."""
        seen = set(entities)
        queue = sorted(self.sources.keys() & seen)
        given = len(queue)
        for target in queue:
            for info, source in self.sources.get(target, ()):
                if info.cascade and source not in seen:
                    seen.add(source)
                    queue.append(source)
        return queue[given:]
