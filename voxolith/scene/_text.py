"""A scene file as text: decoding it, finding its tables, and changing one table's keys.

tomlkit keeps comments but is slow, so it is only given the tables that changed.
"""

import codecs
import json
import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from tecs.support import log

_STRING = r'''"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*\''''
_TOKEN = re.compile(
    rf"{_STRING}|#[^\n]*|(?P<line>^[ \t]*\[)|(?P<open>\[)|(?P<shut>\])", re.M | re.S
)
_HEADER = re.compile(r"""[ \t]*\[(\[)?\s*["']?([\w-]*)["']?\s*(\.)?""")
_PATHS = re.compile(
    rf'(?P<paths>\bsource[ \t]*=[ \t]*"(?!")[^"\n]*"|\benvironment[ \t]*=[ \t]*\[[^\]]*\])'
    rf"|{_STRING}|#[^\n]*",
    re.S,
)
_SEPARATOR = re.compile(r"\\\\|\\(?!u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})")
_NO_BREAK = re.compile(rf"{_STRING}|#[^\n]*|\xa0", re.S)
_BARE = re.compile(r"[A-Za-z0-9_-]+")

Spellings = dict[str, list[str]]  # for each path key with slashes, each way that it was typed


class Block(NamedTuple):
    """A header with the comments right above it, and its keys. The first block has no header."""

    table: str
    number: int  # among the tables of its name
    text: str


def decode(data: bytes, name: str) -> tuple[str, str, Spellings]:
    """Return a file's text with \\n for line ends and / in paths, and how it wrote those."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16")
    elif 0 in data[:2] and any(data[:2]):
        text = data.decode("utf-16-le" if data[0] else "utf-16-be")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252")
            if "\0" not in text:
                log.warning("%s is not UTF-8, so it is read as Windows-1252", name)
    if "\0" in text:
        raise UnicodeError("it holds zero bytes")
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    spellings: Spellings = {}

    def with_slashes(found: re.Match[str]) -> str:
        if not found["paths"]:
            return found[0]
        spellings.setdefault(plain := _SEPARATOR.sub("/", found[0]), []).append(found[0])
        return plain

    if "\\" in text:  # to TOML, "art\tree.vox" holds a tab
        text = _PATHS.sub(with_slashes, text)
    if "\xa0" in text:  # text copied from a web page has no-break spaces
        text = _NO_BREAK.sub(lambda m: " " if m[0] == "\xa0" else m[0], text)
    return text, newline, spellings


def respelled(text: str, spellings: Spellings) -> str:
    """Give back their backslashes to the paths that are still as `decode` left them."""
    left = {plain: iter(typed) for plain, typed in spellings.items()}
    return _PATHS.sub(lambda m: next(left.get(m[0], iter(())), m[0]), text) if left else text


@lru_cache(1)
def blocks_of(text: str) -> list[Block]:
    """Split valid TOML at its headers. The blocks' texts join to give it back."""
    blocks, counts = [], dict[str, int]()
    table, number, start = "", 0, 0  # of the block that is being read
    depth = 0  # of square brackets
    comments, comments_end = 0, -2  # where the last run of comment lines begins and ends
    for token in _TOKEN.finditer(text):
        if token.lastgroup is None and token[0][0] == "#":
            line = text.rfind("\n", 0, token.start()) + 1
            if not text[line : token.start()].strip():
                comments = comments if line == comments_end + 1 else line
                comments_end = token.end()
        elif token.lastgroup == "line" and not depth:
            header = _HEADER.match(text, token.start())
            assert header is not None
            owned = token.start() == comments_end + 1 and comments > 0
            cut = comments if owned else token.start()
            blocks.append(Block(table, number, text[start:cut]))
            table, start = header[2], cut
            if header[1] and not header[3]:
                counts[table] = counts.get(table, -1) + 1
            number = counts.get(table, 0)
        if token.lastgroup:
            depth += -1 if token.lastgroup == "shut" else 1
    return [*blocks, Block(table, number, text[start:])]


@lru_cache(1)
def _rows_of(text: str) -> dict[tuple[str, int], list[tuple[int, str]]]:
    """Return the lines of each table and its subtables, with their numbers."""
    found: dict[tuple[str, int], list[tuple[int, str]]] = {}
    line = 1
    for block in blocks_of(text):
        rows = found.setdefault((block.table, block.number), [])
        rows += enumerate(block.text.split("\n"), line)
        line += block.text.count("\n")
    return found


def line_of(text: str, table: str, number: int, key: str, inner: str = "") -> int | None:
    """Return the line of a key within a table's key, or of that key, or of the table's header."""
    name = rf"""\s*["']?{re.escape(key)}["']?\s*"""
    within = rf"""\s*["']?{re.escape(inner)}["']?\s*[=.\]]"""
    patterns = [rf"(\s*\[[^.]*\.)?{name}\.{within}", within] if inner else []
    patterns += [rf"{name}[=.]", rf"\s*\[[^.]*\.{name}[.\]]"] if key else []
    patterns += [r"\s*\["] if table else []
    rows = _rows_of(text).get((table, number), [])
    found = (line for pattern in patterns for line, row in rows if re.match(pattern, row))
    return next(found, None)


def _key(key: str) -> str:
    return key if _BARE.fullmatch(key) else spelled(key)


def spelled(value: Any) -> str:
    """Return a value as TOML, on one line."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_key(k)} = {spelled(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    return repr(value)


def new_block(table: str, values: Mapping[str, Any], *, listed: bool) -> str:
    rows = (f"{_key(key)} = {spelled(value)}\n" for key, value in values.items())
    return (f"[[{table}]]\n" if listed else f"[{table}]\n") + "".join(rows)


def values_in(text: str, table: str) -> dict[str, Any]:
    found = tomllib.loads(text)[table]
    return found[0] if isinstance(found, list) else found


def changed_block(text: str, table: str, changes: Mapping[str, Any]) -> str:
    """Set some keys of the one table in `text` ("" is the top level). None removes a key."""
    import tomlkit

    def assign(target: Any, key: str, value: Any) -> None:
        if isinstance(value, Mapping) and isinstance(inner := target.get(key), dict):
            if isinstance(inner, tomlkit.items.Table) and value:
                for name in inner.keys() - value.keys():
                    del inner[name]
                for name, part in value.items():
                    if name not in inner or tomlkit.item(inner[name]).unwrap() != part:
                        assign(inner, name, part)
                return
            if not isinstance(inner, tomlkit.items.InlineTable):
                del target[key]
        target[key] = tomlkit.value(spelled(value))

    # Blank lines and loose comments at the end stay there, below any new key.
    rows = text.rstrip("\n").split("\n")
    while len(rows) > 1 and (not rows[-1].strip() or re.fullmatch(r"\s*#[^\"']*", rows[-1])):
        rows.pop()
    body = "\n".join(rows)
    document = tomlkit.parse(body + "\n")
    found: Any = document[table] if table else document
    target = found[0] if isinstance(found, list) else found
    for key, value in changes.items():
        if value is None:
            del target[key]
        else:
            assign(target, key, value)
    return document.as_string().rstrip("\n") + (text[len(body) :] or "\n")
