"""Pixel art for blocks, 16 pixels a side. An animated one is a strip of frames, the first on top.

Images are RGBA. Each is painted by picking from a short ramp of colors, as pixel art is.
"""

import io
import zlib
from collections.abc import Callable

import numpy as np
import PIL.Image

SIDE = 16
FRAMES = 16
WHEAT_AGES = 4
Y, X = np.indices((SIDE, SIDE))
RING = np.maximum(abs(X - 7.5), abs(Y - 7.5)).astype(int)  # 0 in the middle, 7 at the border

DIRT = "#5d4029 #6f4d31 #7f5a3a #8d6844 #a07d58"
TURF = "#4f8a34 #5a983a #66a541 #72b148 #82bd55"
STONE = "#62656e #74777f #82858c #90939a #a2a4a9"
OAK = "#6e4c2a #96703f #a98049 #b68d54 #c39b61"
BARK = "#38281a #4a3521 #5b4229 #6b4f32 #7b5d3c"
STRAW = "#8f6c22 #b48d2e #d0a93c #e3c04f #f2d877"
STEM = "#3c7429 #4c8a31 #5fa03b #78b44a #97c860"


def paint(ramp: str, shade: np.ndarray | float) -> np.ndarray:
    """Return an image of the ramp's colors, where shade 0 is its first."""
    colors = np.array([[*bytes.fromhex(color[1:]), 255] for color in ramp.split()], np.uint8)
    index = np.rint(np.broadcast_to(shade, X.shape)).astype(int)
    return colors[index.clip(0, len(colors) - 1)]


def over(mask: np.ndarray, front: np.ndarray, back: np.ndarray | int = 0) -> np.ndarray:
    return np.where(mask[..., None], front, back).astype(np.uint8)


def chance(name: str, shape: tuple[int, ...] = X.shape) -> np.ndarray:
    """Return numbers from 0 to 1 that depend only on the name, in any version of NumPy."""
    count = int(np.prod(shape))
    bits = np.random.PCG64(zlib.crc32(name.encode())).random_raw(count)
    return (bits >> 40).reshape(shape) / 2**24


def noise(name: str, across: int = 0, down: int = 0) -> np.ndarray:
    """Return noise that tiles, with a deviation of 1, smeared by so many pixels each way."""
    field = chance(name)
    for axis, reach in ((1, across), (0, down)):
        for _ in range(reach):
            field = field + np.roll(field, 1, axis)
    return (field - field.mean()) / field.std()


def dirt() -> np.ndarray:
    pebbles = chance("pebbles") > 0.96
    return paint(DIRT, 2 + 0.7 * noise("dirt", 1, 1) + 2 * pebbles - np.roll(pebbles, 1, 0))


def grass_top() -> np.ndarray:
    return paint(TURF, 2 + 0.55 * noise("turf", 0, 1) + 0.45 * noise("tufts", 3, 3))


def grass_side() -> np.ndarray:
    fringe = 2 + (3 * chance("fringe", (SIDE,))).astype(int)[X]
    shaded = over(fringe == Y, paint(DIRT, 0), dirt())
    return over(fringe > Y, paint(TURF, 2.6 - 0.5 * Y + 0.5 * noise("blades")), shaded)


def farmland() -> np.ndarray:
    furrows = np.array([0, 1.6, 2.4, 1.2])[Y % 4]
    return paint("#38261a #473020 #553a26 #64462e", furrows + 0.5 * noise("tilth", 2))


def path() -> np.ndarray:
    grit = chance("grit") > 0.93
    return paint("#8f7650 #a2885d #b0966a #bca478 #cdbb96", 2 + 0.6 * noise("path", 2, 1) + grit)


def sand() -> np.ndarray:
    return paint("#c9b57e #d6c48f #e0d09e #eadcb0", 1.6 + 0.6 * noise("sand", 1))


def stone() -> np.ndarray:
    beds = noise("beds", 7, 1)
    return paint(STONE, 2 + 0.6 * beds + 0.4 * (beds - np.roll(beds, 1, 0)) + 0.2 * noise("rock"))


def cobbles() -> np.ndarray:
    rows, columns = np.indices((3, 3)).reshape(2, -1)
    centers = np.column_stack([columns + rows % 2 / 2, rows]) + 0.55 * chance("cobbles", (9, 2))
    offsets = (np.dstack([X, Y])[:, :, None] - centers * SIDE / 3 + 8) % SIDE - 8
    nearest = np.linalg.norm(offsets, axis=-1).argmin(axis=-1)
    joint = (nearest != np.roll(nearest, -1, 0)) | (nearest != np.roll(nearest, -1, 1))
    shade = 1.4 + 1.5 * chance("tones", (9,))[nearest] + np.roll(joint, 1, 0) + 0.3 * noise("pits")
    return over(joint, paint("#4f5158 #5b5d63", chance("mortar")), paint(STONE, shade))


def ashlar() -> np.ndarray:
    along = X + Y // 8 * 4
    tone = chance("ashlar", (2, 2))[Y // 8, along // 8 % 2]
    shade = 1.7 + tone + 0.45 * noise("chisel", 2, 1) + (Y % 8 == 0)
    joint = (Y % 8 == 7) | (along % 8 == 7)
    return paint("#8d8577 #aaa190 #b7ae9c #c2baa8 #cfc8b7", np.where(joint, 0, shade.clip(1, 4)))


def ore() -> np.ndarray:
    vein = noise("vein", 2, 2)
    return over(vein > 0.9, paint(STRAW, 2.4 * vein - 0.6), stone())


def leaded_glass() -> np.ndarray:
    """Gray, so that a block's color tints it."""
    lead = ((X + Y) % 16 == 7) | ((X - Y) % 16 == 8)
    pane = paint("#c4c4c4 #dadada #eeeeee #ffffff", 1.8 + 0.8 * noise("ripples", 3, 3))
    pane[..., 3] = 225
    return over(lead, paint("#3a3a3a", 0), pane)


def planks() -> np.ndarray:
    board = Y // 4
    grain = np.array([2.8, 2.2, 3.0, 2.4])[board] + 0.55 * noise("grain", 8)
    butt = np.array([3, 11, 6, 14])[board] == X
    return paint(OAK, np.select([Y % 4 == 3, butt], [0, 1], grain.clip(1, 4)))


def log_side() -> np.ndarray:
    return paint(BARK, 2.2 + 0.95 * noise("bark", 0, 9))


def log_end() -> np.ndarray:
    return over(RING < 7, paint(OAK, 3.6 - 1.6 * (RING % 2) + 0.3 * noise("rings")), log_side())


def plaster() -> np.ndarray:
    return paint("#d8ccb2 #e2d8c0 #e9e0cb #f0e9d8", 1.7 + 0.6 * noise("plaster", 2, 2))


def roof() -> np.ndarray:
    along = X + Y // 4 * 2
    tone = chance("tiles", (4, 4))[Y // 4, along // 4 % 4]
    shade = np.array([0.2, 1.8, 2.2, 2.9])[Y % 4] + 1.2 * tone - 1.1 * (along % 4 == 0)
    return paint("#6d2f24 #8b3d2b #a34a32 #b55a3a #c56e48", shade)


def bookshelf() -> np.ndarray:
    book = np.cumsum(chance("spines", (2, SIDE)) > 0.35, axis=1)[Y // 8, X] + 3 * (Y // 8)
    covers = paint("#96352e #2f5a8c #c9a043 #3f7345 #d9ceb0 #69407c #a8602c", book * 3 % 7)
    covers = over((Y % 8 == 5) & (book % 2 == 0), paint("#e8d9a0", 0), covers)
    books = over(book * 5 % 3 < Y % 8, covers, paint("#2e2013", 0))
    return over((Y % 8 == 7) | (RING == 7), paint(OAK, 2 + 0.6 * noise("shelf", 5)), books)


def hay_side() -> np.ndarray:
    straw = paint(STRAW, 2.3 + 0.8 * noise("hay", 0, 6))
    return over(np.isin(Y, (3, 12)), paint("#7a4423 #8f5429", X % 2), straw)


def hay_end() -> np.ndarray:
    return paint(STRAW, 2 + 0.9 * noise("stubble"))


def wool() -> np.ndarray:
    return paint("#cfcfcf #e0e0e0 #efefef #ffffff", 1.2 + (X // 2 + Y // 2) % 2 + noise("wool") / 3)


def leaves() -> np.ndarray:
    clumps = noise("leaves", 1, 1)
    shade = 1.9 + 0.6 * clumps + 0.7 * (clumps - np.roll(clumps, 1, 0))
    return over(clumps > -0.8, paint("#27561f #336b27 #41802f #52953a #6baa48", shade))


def window() -> np.ndarray:
    bars = (RING == 7) | (X == 8) | (Y == 8)
    glint = np.isin(X + Y, (6, 23)) & (X % 8 > 1) & (X % 8 < 6)
    return over(bars, paint(BARK, 3 + 0.6 * noise("sash")), over(glint, paint("#dff1f7", 0)))


def lit_window() -> np.ndarray:
    panes = paint("#f59a38 #ffb650 #ffd078", 0.2 + Y / 9 + 0.3 * noise("panes", 2, 2))
    return over((RING == 7) | (X == 8) | (Y == 8), paint(BARK, 0), panes)


def _door() -> np.ndarray:
    boards = paint(OAK, np.where(X % 4 == 1, 0.4, 1.7 + 0.5 * noise("door", 0, 8)))
    return over((X < 2) | (X > 13), paint(BARK, 3.3 + 0.5 * noise("stile", 0, 5)), boards)


def door_top() -> np.ndarray:
    frame = (abs(X - 7.5) < 5) & (Y > 2) & (Y < 12)
    lights = (abs(X - 7.5) < 4) & (abs(X - 7.5) > 1) & np.isin(Y, (4, 5, 6, 8, 9, 10))
    return over(~lights, over(frame | (Y < 2), paint(BARK, 3), _door()))


def door_bottom() -> np.ndarray:
    rails = over(np.isin(Y, (3, 4, 14, 15)), paint(BARK, 4 - Y % 2), _door())
    return over((abs(X - 12.5) < 1) & (Y < 2), paint("#e9c35a #b48a2c", Y), rails)


def ladder() -> np.ndarray:
    rails = over(np.isin(X, (2, 3, 12, 13)), paint(OAK, 1.6 - X % 2 + 0.3 * noise("rails")))
    return over(np.isin(Y % 4, (1, 2)) & (abs(X - 7.5) < 7), paint(OAK, 5 - 2 * (Y % 4)), rails)


def _stalks(name: str, roots: range, tall: float, lean: float) -> list[tuple[np.ndarray, ...]]:
    """Return for each stalk how far every pixel is to the right of it, and below its tip."""
    stalks = []
    for root, (length, bend) in zip(roots, chance(name, (len(roots), 2)), strict=True):
        height = round(tall * (0.68 + 0.32 * length))
        drift = np.rint(lean * (2 * bend - 1) * ((SIDE - 1 - Y) / height) ** 2)
        stalks.append((X - root - drift, Y - (SIDE - height)))
    return stalks


def tall_grass() -> np.ndarray:
    image = np.zeros((SIDE, SIDE, 4), np.uint8)
    for aside, below in _stalks("blades of grass", range(2, 15, 2), 11, 3.5):
        image = over((aside == 0) & (below >= 0), paint(STEM, 3.8 - below / 3), image)
    return image


def wheat(age: int) -> np.ndarray:
    ramp = (STEM, STEM, "#6d8a2c #88a035 #a3b440 #bec452 #d6d36e", STRAW)[age]
    image = np.zeros((SIDE, SIDE, 4), np.uint8)
    for aside, below in _stalks("wheat", range(1, 15, 3), (4, 8, 13, 16)[age], 1.4):
        image = over((aside == 0) & (below >= 0), paint(ramp, 3 - below / 6), image)
        blade = (abs(aside) == 1) & (below == 2 + 2 * age + aside)
        image = over(blade, paint(ramp, 2), image)
        if age >= 2:
            ear = np.isin(aside, (0, 1)) & (below >= 1) & (below <= 2 + age)
            image = over(ear, paint(ramp, 4 - (below + aside) % 2 * 1.6), image)
    return image


def _flower(petals: str, heart: str) -> np.ndarray:
    image = np.zeros((SIDE, SIDE, 4), np.uint8)
    for x, y in ((10, 5), (5, 9)):
        stem = ((x == X) & (y < Y)) | ((X - x == 14 - Y) & (abs(X - x - 1.5) < 1))
        image = over(stem, paint(STEM, 1 + Y % 2), image)
        head = np.hypot(X - x, (Y - y) * 1.2) < 2.45
        image = over(head, paint(petals, 1 + (y - Y) / 1.5), image)
        image = over((x == X) & (y == Y), paint(heart, 0), image)
    return image


def poppy() -> np.ndarray:
    return _flower("#a51f1c #d3302a #ee5540", "#2b1c1c")


def daisy() -> np.ndarray:
    return _flower("#cfd4dc #f1f2f0 #ffffff", "#f0bd2e")


def _waves(frame: int, name: str) -> np.ndarray:
    """Return ripples that tile, and come round again after the last frame."""
    waves = ((1, 2, 1), (-1, 3, -1), (2, 1, -1), (0, 4, 2), (-2, 3, 1), (3, 5, -2))
    return sum(
        np.sin(2 * np.pi * ((kx * X + ky * Y) / SIDE + speed * frame / FRAMES + phase))
        for (kx, ky, speed), phase in zip(waves, chance(name, (len(waves),)), strict=True)
    ) / np.sqrt(3)


def _strip(frame: Callable[[int], np.ndarray]) -> np.ndarray:
    return np.concatenate([frame(index) for index in range(FRAMES)])


def water() -> np.ndarray:
    ramp = "#2272b4 #287dbf #3089c8 #429ad2 #7cc0e4"
    return _strip(lambda frame: paint(ramp, 1.7 + 0.9 * _waves(frame, "water")))


def waterfall() -> np.ndarray:
    ramp = "#2a80c2 #3a92cd #5aaedb #97d0ec #e2f4fb"
    streaks = noise("streaks", 0, 10)
    return _strip(lambda frame: paint(ramp, 1.7 + streaks + 0.35 * _waves(frame, "spray")))


def lava() -> np.ndarray:
    ramp = "#9c2408 #cc420c #ec6a14 #fa9a26 #ffd35c"
    return _strip(lambda frame: paint(ramp, 2 + _waves(frame, "lava")))


def fire() -> np.ndarray:
    tongues = noise("tongues", 2, 5)

    def flames(frame: int) -> np.ndarray:
        heat = (Y - 3) / 2.6 - ((X - 7.5) / 4.4) ** 2 + 0.8 * np.roll(tongues, -frame, 0)
        return over(heat > 0.2, paint("#c5330c #ec6414 #fa9a26 #ffcf52 #fff0b0", heat - 0.4))

    return _strip(flames)


def images() -> dict[str, np.ndarray]:
    painters = (
        *(dirt, grass_top, grass_side, farmland, path, sand, stone, cobbles, planks, log_side),
        *(log_end, plaster, roof, bookshelf, hay_side, hay_end, wool, leaves, window, door_top),
        *(door_bottom, ladder, tall_grass, poppy, daisy, water, waterfall, lava, fire),
        *(ashlar, ore, leaded_glass, lit_window),
    )
    named = {painter.__name__: painter() for painter in painters}
    return named | {f"wheat_{age}": wheat(age) for age in range(WHEAT_AGES)}


def png(image: np.ndarray) -> bytes:
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG", optimize=True)
    return file.getvalue()
