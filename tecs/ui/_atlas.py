"""Packs many small pictures into one texture, so that they can share a draw."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._rect import Rect

_FIRST_SIDE = 256
_LARGEST_SIDE = 8192


class AtlasFull(Exception):
    def __init__(self, atlas: "Atlas") -> None:
        self.atlas = atlas


@dataclass
class _Shelf:
    y: int
    height: int
    used: int = 0


class Atlas:
    """Nothing is taken out. When it is full it is cleared, and what is still shown is put back."""

    def __init__(self, name: str, channels: int) -> None:
        self.name = name
        self.pixels = np.zeros((_FIRST_SIDE, _FIRST_SIDE, channels), np.uint8)
        self.places: dict[Hashable, Rect] = {}
        self.changed = True
        self._shelves: list[_Shelf] = []

    def add(self, key: Hashable, pixels: NDArray[np.uint8]) -> Rect:
        height, width = pixels.shape[:2]
        shelf = self._shelf_for(width, height)
        place = self.places[key] = Rect(shelf.used, shelf.y, width, height)
        shelf.used += width
        self.pixels[place.y : place.bottom, place.x : place.right] = np.atleast_3d(pixels)
        self.changed = True
        return place

    def clear(self, *, grow: bool) -> None:
        side, _, channels = self.pixels.shape
        self.places, self._shelves = {}, []
        if grow:
            if side == _LARGEST_SIDE:
                raise ValueError(
                    f"The {self.name} that the UI shows at once do not fit a texture of "
                    f"{side} pixels a side. Show fewer, or smaller ones."
                )
            self.pixels = np.zeros((side * 2, side * 2, channels), np.uint8)

    def _shelf_for(self, width: int, height: int) -> _Shelf:
        side = len(self.pixels)
        for shelf in self._shelves:
            if height <= shelf.height <= height * 1.5 + 2 and shelf.used + width <= side:
                return shelf
        top = sum(shelf.height for shelf in self._shelves)
        if width > side or top + height > side:
            raise AtlasFull(self)
        self._shelves.append(_Shelf(top, height))
        return self._shelves[-1]
