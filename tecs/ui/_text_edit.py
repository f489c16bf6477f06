"""One line of text with a caret and a selection, apart from how it is shown."""

import unicodedata
from collections import deque
from itertools import accumulate

from ._clusters import clusters

_MOST_UNDOS = 100


def cleaned(text: str) -> str:
    """Return text for one line: breaks and tabs become spaces, and other controls go."""
    spaced = " ".join(text.splitlines()).replace("\t", " ")
    return "".join(c for c in spaced if unicodedata.category(c) not in ("Cc", "Cs"))


class TextEdit:
    """`caret` and `mark` count clusters. The selection lies between them."""

    def __init__(self) -> None:
        self.text = ""
        self.clusters: list[str] = []
        self.caret = self.mark = 0
        self._undone: list[tuple[str, int, int]] = []
        self._done: deque[tuple[str, int, int]] = deque(maxlen=_MOST_UNDOS)
        self._typing_at: int | None = None  # letters typed here join the last step to undo

    def reset(self, text: str) -> None:
        self.text, self.clusters = text, clusters(text)
        self.move(len(self.clusters))
        self._done.clear()
        self._undone.clear()

    @property
    def span(self) -> tuple[int, int]:
        return min(self.caret, self.mark), max(self.caret, self.mark)

    @property
    def selected(self) -> str:
        return "".join(self.clusters[slice(*self.span)])

    def move(self, to: int, *, extend: bool = False) -> None:
        self.caret, self._typing_at = min(max(to, 0), len(self.clusters)), None
        if not extend:
            self.mark = self.caret

    def select(self, start: int, end: int) -> None:
        self.move(start)
        self.move(end, extend=True)

    def _is_word(self, index: int) -> bool:
        return 0 <= index < len(self.clusters) and self.clusters[index][0].isalnum()

    def word_edge(self, way: int) -> int:
        """Return the far side of the next word from the caret, leftwards for -1."""
        at, ahead = self.caret, min(way, 0)
        for in_word in (False, True):
            while 0 <= at + ahead < len(self.clusters) and self._is_word(at + ahead) == in_word:
                at += way
        return at

    def select_word(self) -> None:
        start = end = self.caret
        while self._is_word(start - 1):
            start -= 1
        while self._is_word(end):
            end += 1
        self.select(start, end)

    def replace(self, text: str, limit: int) -> None:
        """Put as much of `text` in place of the selection as keeps it within `limit` characters."""
        start, end = self.span
        before, after = "".join(self.clusters[:start]), "".join(self.clusters[end:])
        room = max(limit - len(before) - len(after), 0)
        pieces = clusters(cleaned(text[: 4 * limit]))
        totals = accumulate(map(len, pieces))
        kept = "".join(piece for piece, total in zip(pieces, totals, strict=True) if total <= room)
        if not kept and (text or start == end):
            return
        typed = len(pieces) == 1 and not kept.isspace()
        if not (typed and self._typing_at == self.caret):
            self._done.append((self.text, self.caret, self.mark))
        self._undone.clear()
        self.text = before + kept + after
        self.clusters = clusters(self.text)
        self.move(len(clusters(before + kept)))
        self._typing_at = self.caret if typed else None

    def undo(self, *, redo: bool = False) -> None:
        source, keeper = (self._undone, self._done) if redo else (self._done, self._undone)
        if source:
            keeper.append((self.text, self.caret, self.mark))
            self.text, caret, mark = source.pop()
            self.clusters = clusters(self.text)
            self.select(mark, caret)
