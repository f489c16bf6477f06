"""The art of the survival template: its blocks, icons, torch, arrow, characters and sounds."""

import numpy as np

from voxolith.formats import entity_to_vox
from voxolith.generators._canvas import Canvas
from voxolith.model import Entity, Role, RoleMaterial

from . import blocks, characters, sounds
from .blocks import BARK, OAK, RING, SIDE, STEM, STONE, X, Y, chance, noise, over, paint

_SHARED = "dirt grass_top grass_side sand stone cobbles planks log_side log_end leaves water "
_SHARED += "tall_grass poppy"
_IRON = "#8d96a3 #b4bdc9 #d5dce5 #f1f5f9"
_SNOW = "#cfdbe8 #dfe8f2 #ecf2f8 #fafcfe"
_ALONG, _ACROSS = X - Y + SIDE - 1, X + Y - (SIDE - 1)  # a tool lies from bottom left to top right


def _ore(name: str, ramp: str) -> np.ndarray:
    vein = noise(name, 1, 1)
    return over(vein > 0.85, paint(ramp, 2.2 * vein - 1.6), blocks.stone())


def _needles() -> np.ndarray:
    sprays = noise("needles", 0, 2)
    return over(sprays > -1.1, paint("#173f2d #1f5038 #296244 #377552", 1.5 + sprays))


def _cactus() -> np.ndarray:
    ribs = paint("#2f6630 #3f7d3a #529446 #68a956", np.array([0, 2, 3, 1])[X % 4])
    return over((X % 4 == 2) & (chance("spines") > 0.75), paint("#e8e3b0", 0), ribs)


def _chest(*, is_side: bool) -> np.ndarray:
    boards = paint(OAK, 1.6 + 0.5 * noise("chest", 6) + 0.8 * (Y % 5 == 1))
    bound = over((RING == 7) | (is_side & (Y == 5)), paint(BARK, 1), boards)
    return over(is_side & (abs(X - 7.5) < 1) & (abs(Y - 5.5) < 2), paint(_IRON, 7 - Y), bound)


def _outlined(image: np.ndarray) -> np.ndarray:
    padded = np.pad(image[..., 3] > 0, 1)
    beside = padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    return over(padded[1:-1, 1:-1], image, over(beside, paint("#1d1a20", 0)))


def _shaft(start: int, end: int) -> np.ndarray:
    shape = np.isin(_ACROSS, (0, 1)) & (start <= _ALONG) & (end >= _ALONG)
    return over(shape, paint(OAK, 3 - 2 * _ACROSS))


def _lump(ramp: str, wide: float, high: float) -> np.ndarray:
    shape = np.hypot((X - 7.5) / wide, (Y - 8) / high) + 0.06 * noise(ramp, 2, 2) < 1
    return over(shape, paint(ramp, 1.6 - _ACROSS / 5 + 0.4 * noise(ramp)))


def _pickaxe(ramp: str) -> np.ndarray:
    radius = np.hypot(X - 2, Y - 13)
    head = (abs(radius - 11.6) < 1.5 - abs(_ACROSS) / 12) & (abs(_ACROSS) < 10)
    return over(head, paint(ramp, radius - 9.6), _shaft(4, 22))


def _bow() -> np.ndarray:
    radius = np.hypot(X - 2, Y - 13)
    string = over((_ALONG == 15) & (abs(_ACROSS) < 11), paint("#e9e4d4", 0))
    return over((abs(radius - 11) < 1) & (_ALONG > 13), paint(OAK, radius - 9), string)


def _arrow_icon() -> np.ndarray:
    tip = (_ALONG > 20) & (abs(_ACROSS - 0.5) < (28 - _ALONG) / 2)
    feather = (_ALONG > 3) & (_ALONG < 10) & (abs(_ACROSS - 0.5) < 3)
    shaft = over(feather, paint("#c9433a #f1ece2", _ALONG // 2 % 2), _shaft(4, 24))
    return over(tip, paint(STONE, 3 - _ACROSS), shaft)


def _meat() -> np.ndarray:
    bone = over((abs(_ACROSS) < 2) & (_ALONG > 3) & (_ALONG < 14), paint("#f1ece2", 0))
    flesh = np.hypot((_ALONG - 18) / 8, _ACROSS / 6) < 1
    return over(flesh, paint("#7d3520 #a04a28 #c06a38 #d98d52", 1.6 - _ACROSS / 3), bone)


def _berry_bush() -> np.ndarray:
    shape = (np.hypot(X - 7.5, Y - 11) < 7.2) & (noise("bush", 1, 1) > -1.2)
    leaves = over(shape, paint(STEM, 1 + noise("twigs", 1)))
    return over(shape & (chance("berries") > 0.86), paint("#c22545 #ee4f68", Y % 2), leaves)


def images() -> dict[str, np.ndarray]:
    shared = blocks.images()
    icons = {
        "stick": _shaft(5, 25),
        "coal": _lump("#1f1f24 #303038 #45454f #5d5d69", 5, 4.5),
        "iron": _lump(_IRON, 6, 3.5),
        "stone_pickaxe": _pickaxe(STONE),
        "iron_pickaxe": _pickaxe(_IRON),
        "bow": _bow(),
        "arrow": _arrow_icon(),
        "meat": _meat(),
    }
    return {
        **{name: shared[name] for name in _SHARED.split()},
        **{name: _outlined(icon) for name, icon in icons.items()},
        "door": np.concatenate([shared["door_top"], shared["door_bottom"]]),
        "snow": paint(_SNOW, 2 + 0.55 * noise("snow", 2, 1)),
        "coal_ore": _ore("coal", "#17171b #26262c #3a3a42"),
        "iron_ore": _ore("iron", "#a8714e #cf9a72 #ecc39c"),
        "needles": _needles(),
        "cactus": _cactus(),
        "chest_side": _chest(is_side=True),
        "chest_top": _chest(is_side=False),
        "berries": _berry_bush(),
    }


def _torch() -> Entity:
    flame = Role("flame", "#ffc861", material=RoleMaterial(emission=4))
    ember = Role("ember", "#ff7a2a", material=RoleMaterial(emission=2))
    c = Canvas("prop.torch", 0, 2, 12, (Role("wood", "#7b5d3c"), flame, ember))
    c.paint(c.box((0, 1), (0, 8), (0, 1)), "wood")
    c.paint(c.box((0, 1), 9, (0, 1)), "ember")
    c.paint(c.box((0, 1), (10, 11), (0, 1)), "flame")
    return c.entity("torch", {})


def _arrow() -> Entity:
    """Points towards +Z."""
    roles = Role("wood", "#b68d54"), Role("flint", "#74777f"), Role("feather", "#f1ece2")
    c = Canvas("prop.arrow", 0, 7, 3, roles)
    fins = abs(c.x) + abs(c.y - 1) <= 1
    c.paint(c.box(0, 1, (-6, 6)), "wood")
    c.paint(fins & (c.z >= -6) & (c.z <= -4), "feather")
    c.paint((fins & (c.z == 5)) | c.box(0, 1, 6), "flint")
    return c.entity("arrow", {})


def files() -> dict[str, bytes]:
    return {
        **{f"{name}.png": blocks.png(image) for name, image in images().items()},
        "torch.vox": entity_to_vox(_torch()),
        "arrow.vox": entity_to_vox(_arrow()),
        "hero.glb": characters.hero(),
        "ghoul.glb": characters.ghoul(),
        "dig.wav": sounds.dig(),
        "build.wav": sounds.build(),
        "hurt.wav": sounds.hurt(),
        "bow.wav": sounds.bow(),
    }
