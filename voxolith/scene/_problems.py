"""Mistakes in a scene: first by key, and then with their places in a file."""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tecs import AssetError


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the end of a message about a word that is not one of those known."""
    names = list(known)
    lowered = {name.lower(): name for name in names}
    close = difflib.get_close_matches(word.lower(), lowered, 1, 0.7)
    close = close or [name for name in lowered if name.startswith(f"{word.lower()}_")]
    if close:
        return f"did you mean {lowered[close[0]]!r}?"
    return f"expected one of: {', '.join(names)}" if names else "there are none"


class Mistake(ValueError):
    """What is wrong with one key of a table. `inner` is the key at fault within its value."""

    def __init__(self, key: str, cause: object, inner: str = "") -> None:
        super().__init__(f"{key}: {cause}")
        self.key, self.inner = key, inner


class Mistakes(ValueError):
    """Several at once."""

    def __init__(self, found: Sequence[Mistake]) -> None:
        super().__init__("\n".join(map(str, found)))
        self.found = found


def raise_any(found: Sequence[Mistake]) -> None:
    if found:
        raise found[0] if len(found) == 1 else Mistakes(found)


def under(key: str, error: Exception) -> list[Mistake]:
    """Return the mistakes in a key's value, each as one of that key."""
    errors = error.found if isinstance(error, Mistakes) else [error]
    return [Mistake(key, each, each.key if isinstance(each, Mistake) else "") for each in errors]


class Problem(NamedTuple):
    """One mistake in a scene file. `str` gives it as a line for people."""

    file: str
    line: int | None  # from 1
    table: str  # such as "instance", or empty for the file as a whole
    number: int | None  # among the items of that kind, from 1
    key: str
    message: str

    @property
    def place(self) -> str:
        parts = [self.file, *([f"line {self.line}"] if self.line else [])]
        if self.table:
            parts.append(f"[[{self.table}]] {self.number}" if self.number else f"[{self.table}]")
        return ", ".join(parts)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class SceneError(AssetError):
    """All that is wrong with a scene file. `problems` has each mistake, in the file's order."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(problems, key=lambda problem: problem.line or 0))
        super().__init__("\n".join(summary(self.problems)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.problems,)


def summary(problems: Iterable[Problem]) -> list[str]:
    """Return a line for each problem. One that comes many times, as a lost file does, has one."""
    alike: dict[str, list[Problem]] = {}
    for problem in problems:
        alike.setdefault(problem.message, []).append(problem)
    lines = []
    for first, *others in alike.values():
        also = [f"line {other.line}" if other.line else other.place for other in others[:5]]
        if len(others) > len(also):
            also.append(f"{len(others) - len(also):,} more")
        lines.append(f"{first} (also at {', '.join(also)})" if also else str(first))
    return lines
