"""How a palette's values were given out, which is what a load recognizes them by."""

import threading
from typing import NamedTuple

from ..model import Role


class Allocations(NamedTuple):
    runs: dict[tuple[Role, ...], int]  # the base of each model's roles
    added: list[int]  # the values from `add`
    first: dict[int, Role]  # what changed values were when they were given out
    declared: int | None = None  # how many values the game had when play began
    preset: tuple[int, ...] = ()  # the changed values that are as the game had them by then


class Provenance:
    """A palette's roles, with what each was given out for and what the game defined it as."""

    def __init__(self) -> None:
        self.declared: int | None = None  # how many values the game had when play began
        self.defined_blocks: set[str] = set()  # the game's; any others came with a file
        self._lock = threading.RLock()
        self._roles: list[Role] = []
        self._definitions: list[Role] = []  # the roles as the game had them, before play did
        self._runs: dict[tuple[Role, ...], int] = {}  # as allocated, whatever was changed since
        self._added: dict[Role, int] = {}  # as they are now
        self._first: dict[int, Role] = {}  # what changed values were when they were given out

    def allocations(self) -> Allocations:
        """Return how the values were given out, for a file to hold."""
        with self._lock:
            runs, first = dict(self._runs), dict(self._first)
            preset = tuple(filter(self.was_preset, sorted(first)))
            return Allocations(runs, list(self._added.values()), first, self.declared, preset)

    def original(self, value: int) -> Role:
        """Return the role that a value was given out for, whatever was changed since."""
        return self._first.get(value, self._roles[value - 1])

    def definition(self, value: int) -> Role:
        """Return a value's role as the game defined it: see `declare`."""
        roles = self._definitions if value <= len(self._definitions) else self._roles
        return roles[value - 1]

    def was_preset(self, value: int) -> bool:
        """Say whether a value's present role is known to be the game's definition."""
        return value <= len(self._definitions) and self.definition(value) == self._roles[value - 1]

    def declare(self, *, with_changes: bool) -> None:
        """Note that play begins, so that later additions and changes are not the game's own.

        Values that have no definition yet get their present roles, or else their original ones.
        """
        with self._lock:
            known = len(self._definitions)
            self._definitions += self._roles[known:]
            if not with_changes:
                for value, role in self._first.items():
                    if value > known:
                        self._definitions[value - 1] = role
            if self.declared is None and self._roles:
                self.declared = len(self._roles)

    def first_id(self, value: int) -> str:
        return self.original(value).id

    def disagreement(self, other: "Provenance") -> int | None:
        """Return the lowest value that the two gave to different roles, whatever changed since."""
        shared = range(1, min(len(self._roles), len(other._roles)) + 1)
        values = [v for v in shared if self.first_id(v) != other.first_id(v)]
        # Imported models number their roles alike, so ids alone cannot tell two runs apart.
        lengths = {base: len(run) for run, base in other._runs.items()}
        for run, base in self._runs.items():
            has_moved = other._runs.get(run, base) != base
            if base in shared and (has_moved or lengths.get(base) != len(run)):
                values.append(base)
        return min(values, default=None)

    def answer_to_originals(self) -> None:
        """A game that adds its roles after loading gets the values of one that adds them before."""
        added = self._outside_runs()[::-1]  # so that the lowest of equal roles wins
        self._added = {self._roles[v - 1]: v for v in added} | {self.original(v): v for v in added}

    def _outside_runs(self) -> list[int]:
        """Return the values that were given out one at a time, in order."""
        in_runs = {v for run, base in self._runs.items() for v in range(base, base + len(run))}
        return [v for v in range(1, len(self._roles) + 1) if v not in in_runs]

    def _take_lists(self, other: "Provenance") -> None:
        self.declared = other.declared
        self.defined_blocks = set(other.defined_blocks)
        self._roles = list(other._roles)
        self._definitions = list(other._definitions)
        self._runs = dict(other._runs)
        self._added = dict(other._added)
        self._first = dict(other._first)

    def _extend_with(self, game: "Provenance") -> None:
        """Give a saved palette the game's definitions, and the game's values beyond its own."""
        size = len(self._roles)
        self.declared = game.declared
        self.defined_blocks = game.defined_blocks
        self._roles += game._roles[size:]
        self._definitions = list(game._definitions)
        self._runs = {run: base for run, base in game._runs.items() if base > size} | self._runs
        self._first |= {v: role for v, role in game._first.items() if v > size}

    def _forget_above(self, size: int) -> None:
        del self._roles[size:], self._definitions[size:]
        self.declared = min(self.declared or 0, size) or None
        self._runs = {run: base for run, base in self._runs.items() if base <= size}
        self._added = {role: v for role, v in self._added.items() if v <= size}
        self._first = {v: role for v, role in self._first.items() if v <= size}
