"""Cuts text into what a reader takes for single characters: a letter with its accents, a flag."""

import unicodedata

_JOINER = "\u200d"
_MARKS = ("Mn", "Mc", "Me")
_SKIN_TONES = range(0x1F3FB, 0x1F400)
_FLAG_HALVES = range(0x1F1E6, 0x1F200)
_TAGS = range(0xE0020, 0xE0080)


def clusters(text: str) -> list[str]:
    """Return pieces that join to `text`. A caret stands only between them."""
    if text.isascii():
        return list(text)
    starts = [0]
    for index in range(1, len(text)):
        if not _continues(text[index - 1], text[index], index - starts[-1]):
            starts.append(index)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _continues(before: str, character: str, length: int) -> bool:
    code = ord(character)
    if code in _FLAG_HALVES:
        return length == 1 and ord(before) in _FLAG_HALVES
    category = unicodedata.category(character)
    if before == _JOINER and category == "So":
        return True
    return category in _MARKS or character == _JOINER or code in _SKIN_TONES or code in _TAGS
