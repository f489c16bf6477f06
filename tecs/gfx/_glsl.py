"""GLSL as lines that remember where they were written, so that a mistake can be traced back."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..support import AssetError

_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"\s*(//.*)?')
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


class GlslLine(NamedTuple):
    file: str
    number: int  # from 1
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.number}"


Glsl = tuple[GlslLine, ...]


def glsl_lines(text: str, file: str) -> Glsl:
    lines = re.split(r"\r\n?|\n", text.rstrip())
    return tuple(GlslLine(file, number, line) for number, line in enumerate(lines, 1))


def read_glsl(path: Path, elsewhere: Callable[[str], Path] | None = None) -> Glsl:
    """Read a file and all that it includes, from beside it or else from `elsewhere`.

    Raises `AssetError` for a file that cannot be read, or that includes itself.
    """

    def read(path: Path, within: tuple[Path, ...], asker: str) -> list[GlslLine]:
        if path.resolve() in within:
            raise AssetError(f"{asker}{path} includes itself")
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise AssetError(f"{asker}{path}: {error.strerror}") from None
        lines: list[GlslLine] = []
        for line in glsl_lines(text, str(path)):
            if (match := _INCLUDE.fullmatch(line.text)) is None:
                lines.append(line)
                continue
            if "\0" in match[1]:
                raise AssetError(f"{line.place}: {match[1]!r} is not the name of a file")
            included = path.parent / match[1]
            if elsewhere is not None and not included.exists():
                included = elsewhere(match[1])
            lines += read(included, (*within, path.resolve()), f"{line.place}: ")
        return lines

    return tuple(read(path, (), ""))


def code_of(lines: Sequence[GlslLine]) -> str:
    """Return the text without its comments. Each line keeps its place."""
    text = "\n".join(line.text for line in lines)
    return _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)


def line_at(lines: Sequence[GlslLine], code: str, offset: int) -> GlslLine:
    """Return the line that holds a character of `code_of(lines)`."""
    return lines[code.count("\n", 0, offset)]
