"""The adventurer and the knight: 8 units tall, standing on y = 0 and facing +Z."""

import numpy as np

from .figure import Figure
from .skeleton import HEEL, JOINTS, SIDES, TOE

QUARTER = np.pi / 2
FACE = {
    "skin": "#ffd3ac #eeb088",
    "dark": "#2b2233 #3d2c38",
    "white": "#ffffff #f1ece2",
    "leather": "#96603a #62391f",
    "gold": "#ffdb70 #d49a2f",
}


def hero() -> bytes:
    swatches = FACE | {
        "hair": "#c2642c #7d3519",
        "cloth": "#35a89c #1d6f74",
        "sleeve": "#f6ecd6 #d9c7a4",
        "trousers": "#4d4a68 #37344e",
        "scarf": "#ee5a45 #b92f33",
        "pack": "#c99a5a #96693a",
        "blanket": "#7f9fd1 #4c659c",
    }
    figure = Figure(swatches, list(JOINTS), metals=["gold"])
    _torso(figure, "cloth")
    _limbs(figure, sleeve="sleeve", glove="leather", hand="skin", leg="trousers", boot="leather")
    _head(figure)
    _hair(figure)
    _scarf(figure)
    figure.blob("pack", "Chest", (0, 4.15, -1.12), (0.85, 0.75, 0.52), square=0.45)
    figure.blob("leather", "Chest", (0, 4.57, -1.18), (0.92, 0.4, 0.57), square=0.45)
    figure.block("gold", "Chest", (0, 4.25, -1.7), (0.12, 0.14, 0.04))
    roll = [(y, 0, 0, r, r) for y, r in ((-1.05, 0.26), (-0.95, 0.34), (0.95, 0.34), (1.05, 0.26))]
    figure.rigid("blanket", "Chest", roll, at=(0, 3.25, -1.25), turn=(0, 0, QUARTER), square=1)
    figure.blob("pack", "Hips", (0.72, 3.05, 0.66), (0.28, 0.3, 0.2), square=0.5, turn=(0, 0.6, 0))
    for side, sign in SIDES:
        figure.block("leather", "Chest", (sign * 0.62, 4.42, 0.66), (0.1, 0.5, 0.09))
        figure.block("gold", "Chest", (sign * 0.62, 4.1, 0.73), (0.13, 0.08, 0.05))
        at, tilt = (sign * 1.2, 4.62, 0), (0, 0, sign * 0.35)
        figure.blob("cloth", f"UpperArm.{side}", at, (0.46, 0.44, 0.48), turn=tilt)
    return figure.to_glb("Hero")


def knight() -> bytes:
    swatches = FACE | {
        "steel": "#eef2f7 #9aa6b8",
        "mail": "#7b8496 #525a6c",
        "cloth": "#3f66cc #243a8a",
        "plume": "#f2584a #b3252f",
        "hair": "#5a4034 #3d2a24",
    }
    # Limbs before the head and right before left, unlike the hero: joints must match by name.
    legs, arms = ("Thigh", "Shin", "Foot"), ("UpperArm", "Forearm", "Hand")
    order = ["Hips", *(f"{bone}.{side}" for bone in legs for side in "RL"), "Spine", "Chest"]
    order += [*(f"{bone}.{side}" for bone in arms for side in "RL"), "Head"]
    figure = Figure(swatches, order, metals=["gold", "steel", "mail"])
    _torso(figure, "cloth")
    _limbs(figure, sleeve="mail", glove="steel", hand="mail", leg="mail", boot="steel")
    _head(figure)
    _helm(figure)
    plate = [(3.55, 0, 0, 1.08, 0.84), (4.3, 0, 0.06, 1.18, 0.92), (4.85, 0, 0, 1.12, 0.76)]
    figure.rigid("steel", "Chest", [*plate, (5.25, 0, 0, 0.65, 0.55)], sides=12, smooth=False)
    figure.block("gold", "Chest", (0, 4.32, 0.94), (0.2, 0.2, 0.05), turn=(0, 0, QUARTER / 2))
    cape = [
        (1.9, 0, -1.5, 1.35, 0.1, "Spine"),
        (3.5, 0, -1.1, 1.2, 0.14, "Spine Chest"),
        (4.7, 0, -0.85, 1.0, 0.14, "Chest"),
        (5.15, 0, -0.5, 0.75, 0.16, "Chest"),
    ]
    figure.tube("plume", cape, sides=8, smooth=False)
    for side, sign in SIDES:
        arm, place = f"UpperArm.{side}", {"at": (sign * 1.3, 4.6, 0), "turn": (0, 0, -sign * 0.4)}
        dome = [(y, 0, 0, r, r) for y, r in ((0, 0.62), (0.35, 0.54), (0.58, 0.25))]
        figure.rigid("steel", arm, dome, smooth=False, **place)
        figure.rigid("gold", arm, [(-0.1, 0, 0, 0.66, 0.66), (0.04, 0, 0, 0.66, 0.66)], **place)
        figure.blob("steel", f"Shin.{side}", (sign * 0.52, 1.72, 0.26), (0.34, 0.3, 0.26))
    for swatch, out, size in (("gold", 0, 1), ("cloth", 0.06, 0.82)):
        outline = ((-1.15, 0.06), (-0.65, 0.6), (0.1, 0.85), (0.85, 0.85))
        rings = [(y * size, 0, 0, 0.08, half * size) for y, half in outline]
        at = (2.1 + out, 3.4, 0)
        figure.rigid(swatch, "Forearm.L", rings, at=at, sides=4, square=0, smooth=False)
    figure.blob("gold", "Forearm.L", (2.24, 3.45, 0), (0.12, 0.24, 0.24))
    return figure.to_glb("Knight")


def ghoul() -> bytes:
    """It comes in crowds, so it wears little."""
    swatches = FACE | {
        "skin": "#9cc47c #6a9458",
        "dark": "#c9302a #7d1a1c",
        "leather": "#4a3a34 #30251f",
        "gold": "#8a8468 #5c5844",
        "hair": "#39492f #273320",
        "rags": "#6a5a86 #43385c",
    }
    figure = Figure(swatches, list(JOINTS), metals=[])
    _torso(figure, "rags")
    _limbs(figure, sleeve="rags", glove="skin", hand="skin", leg="leather", boot="leather")
    _head(figure)
    for _, sign in SIDES:
        ear = [(0, 0, 0, 0.3, 0.12), (1.1, 0, -0.2, 0.02, 0.02)]
        place = {"at": (sign * 1.1, 6.3, 0.1), "turn": (0, 0, -sign * 1.1)}
        figure.rigid("skin", "Head", ear, sides=4, smooth=False, **place)
    return figure.to_glb("Ghoul")


def _torso(figure: Figure, cloth: str) -> None:
    tunic = [
        (2.35, 0, 0, 1.2, 0.92, "Hips"),
        (3.2, 0, 0, 0.95, 0.7, "Hips"),
        (3.6, 0, 0, 0.95, 0.7, "Spine"),
        (4.25, 0, 0, 1.06, 0.76, "Chest"),
        (4.85, 0, 0, 1.05, 0.68, "Chest"),
        (5.15, 0, 0, 0.55, 0.45, "Chest"),
    ]
    body = figure.tube(cloth, tunic, sides=12, square=0.7)
    x, y, _ = body["positions"].T
    hem = y < 2.5  # swings with the nearer leg, which would otherwise poke through it
    left, right = (figure.joints.index(f"Thigh.{side}") for side in "LR")
    body["joints"][hem, 1] = np.where(x[hem] > 0, left, right)
    body["weights"][hem, :2] = 0.35, 0.65
    belt = [(3.1, 0, 0, 1.04, 0.79), (3.42, 0, 0, 1.01, 0.76)]
    figure.rigid("leather", "Hips", belt, sides=12, square=0.7)
    figure.block("gold", "Hips", (0, 3.26, 0.77), (0.23, 0.2, 0.05))


def _limbs(figure: Figure, *, sleeve: str, glove: str, hand: str, leg: str, boot: str) -> None:
    for side, sign in SIDES:
        upper, fore, palm = f"UpperArm.{side}", f"Forearm.{side}", f"Hand.{side}"
        arm = [
            (3.3, sign * 1.59, 0, 0.27, 0.28, fore),
            (3.85, sign * 1.48, 0, 0.32, 0.33, f"{upper} {fore}"),
            (4.3, sign * 1.33, 0, 0.34, 0.35, upper),
            (4.85, sign * 1.15, 0, 0.26, 0.3, upper),
        ]
        figure.tube(sleeve, arm, sides=8)
        cuff = [(2.95, sign * 1.66, 0, 0.28, 0.29), (3.55, sign * 1.54, 0, 0.38, 0.39)]
        figure.rigid(glove, fore, cuff, sides=8)
        figure.blob(hand, palm, (sign * 1.7, 2.66, 0.02), (0.32, 0.37, 0.36))
        figure.blob(hand, palm, (sign * 1.56, 2.76, 0.33), (0.13, 0.19, 0.14), sides=6)
        thigh, shin, foot = f"Thigh.{side}", f"Shin.{side}", f"Foot.{side}"
        x = sign * 0.52
        trousers = [
            (1.2, x, 0, 0.33, 0.35, shin),
            (1.7, x, 0, 0.38, 0.41, f"{thigh} {shin}"),
            (2.2, x, 0, 0.44, 0.47, thigh),
            (2.95, sign * 0.45, 0, 0.42, 0.46, f"{thigh} Hips"),
        ]
        figure.tube(leg, trousers, sides=8)
        shaft = [
            (0.35, x, 0, 0.36, 0.38, foot),
            (0.7, x, 0, 0.35, 0.37, shin),
            (1.08, x, 0, 0.39, 0.41, shin),
            (1.1, x, 0, 0.47, 0.49, shin),
            (1.42, x, 0, 0.49, 0.51, shin),
        ]
        figure.tube(boot, shaft, sides=8)
        middle, half = (TOE + HEEL) / 2, (TOE - HEEL) / 2
        shoe = [(0.12, x, middle, 0.42, half), (0.42, x, middle, 0.41, half - 0.02)]
        figure.rigid(boot, foot, [*shoe, (0.64, x, 0.12, 0.28, 0.42)], sides=8, square=0.6)
        sole = [(y, x, middle, 0.44, half + 0.02) for y in (0, 0.13)]
        figure.rigid("dark", foot, sole, sides=8, square=0.6)


def _head(figure: Figure) -> None:
    profile = ((5.2, 0.55), (5.4, 0.95), (5.85, 1.2), (6.5, 1.24), (7.1, 1.17), (7.5, 0.8))
    rings = [(y, 0, 0.05, r, r * 0.9) for y, r in profile]
    figure.rigid("skin", "Head", rings, sides=14, square=0.75)
    figure.blob("skin", "Head", (0, 6.0, 1.15), (0.13, 0.11, 0.13), sides=6)
    for _, sign in SIDES:
        x, facing = sign * 0.5, (0, sign * 0.22, 0)
        eye = figure.blob("dark", "Head", (x, 6.3, 1.09), (0.16, 0.25, 0.08), turn=facing)
        eye["Blink"][:, 1] = (6.22 - eye["positions"][:, 1]) * 0.86
        glint = figure.blob("white", "Head", (x + 0.04, 6.4, 1.16), (0.05, 0.06, 0.03), sides=4)
        glint["Blink"][:] = (0, -0.18, -0.15)
        at, slant = (x, 6.72, 1.08), (0, sign * 0.22, sign * 0.1)
        figure.block("hair", "Head", at, (0.2, 0.04, 0.05), turn=slant)["Smile"][:, 1] = 0.06
    lips = [(x, -0.9 * x * x, 0, 0.035 - 0.05 * abs(x), 0.04) for x in np.linspace(-0.24, 0.24, 5)]
    mouth = figure.rigid("dark", "Head", lips, at=(0, 5.69, 1.04), turn=(0, 0, -QUARTER), sides=4)
    x, y, _ = mouth["positions"].T
    lower = y < 5.69 + 0.9 * x * x
    mouth["Smile"][:, 0] = x * 0.3
    mouth["Smile"][:, 1] = 0.9 * x * x - lower * (0.1 - 1.7 * x * x)


def _hair(figure: Figure) -> None:
    cap = [
        (5.6, 0, -0.5, 0.85, 0.6),
        (6.1, 0, -0.42, 1.27, 0.88),
        (6.85, 0, -0.2, 1.38, 1.14),
        (7.1, 0, 0.02, 1.37, 1.3),
        (7.55, 0, 0, 1.12, 1.08),
        (7.85, 0, -0.05, 0.55, 0.55),
    ]
    figure.rigid("hair", "Head", cap, sides=12, square=0.85, smooth=False)
    lock = [(-0.5, 0, 0, 0.03, 0.03), (-0.05, 0, 0.06, 0.33, 0.18), (0.45, 0, -0.25, 0.3, 0.2)]
    for x, y, z, swing in ((-0.85, 7.1, 1, -0.3), (-0.3, 7.28, 1.2, -0.55), (0.3, 7.3, 1.2, -0.5)):
        turn = (0, x * 0.6, swing)
        figure.rigid("hair", "Head", lock, at=(x, y, z), turn=turn, sides=6, smooth=False)
    place = {"at": (0.9, 7.12, 0.95), "turn": (0, 0.6, 0.35)}
    figure.rigid("hair", "Head", lock, sides=6, smooth=False, **place)
    tuft = [(7.7, 0.1, 0, 0.3, 0.3), (7.92, 0.25, 0.1, 0.16, 0.16), (8, 0.6, 0.25, 0.02, 0.02)]
    figure.rigid("hair", "Head", tuft, sides=6, smooth=False)
    for _, sign in SIDES:
        figure.blob("skin", "Head", (sign * 1.27, 6.2, 0.15), (0.15, 0.25, 0.17), sides=6)


def _scarf(figure: Figure) -> None:
    profile = ((4.82, 0.78), (4.98, 0.98), (5.22, 0.98), (5.38, 0.75))
    figure.rigid("scarf", "Chest", [(y, 0, 0.03, r, r * 0.9) for y, r in profile], square=0.9)
    tail = [(4.2, 0.12, 0.8, 0.03, 0.03), (4.65, 0.05, 0.8, 0.36, 0.08), (5, 0, 0.78, 0.55, 0.12)]
    figure.rigid("scarf", "Chest", tail, sides=6, smooth=False)


def _helm(figure: Figure) -> None:
    options = {"sides": 12, "square": 0.85, "smooth": False}
    neck = [(5.25, 0, -0.42, 1.4, 1.05), (5.9, 0, -0.32, 1.42, 1.08), (6.9, 0, -0.2, 1.4, 1.14)]
    figure.rigid("steel", "Head", neck, **options)
    dome = ((6.9, 1.38), (7.35, 1.24), (7.7, 0.8), (7.85, 0.2))
    figure.rigid("steel", "Head", [(y, 0, 0.03, r, r * 0.96) for y, r in dome], **options)
    figure.rigid("gold", "Head", [(y, 0, 0.03, 1.45, 1.4) for y in (6.82, 7.02)], **options)
    figure.block("gold", "Head", (0, 6.75, 1.36), (0.1, 0.48, 0.05))
    for _, sign in SIDES:
        at, droop = (sign * 0.27, 5.84, 1.14), (0, 0, -sign * 0.3)
        figure.blob("hair", "Head", at, (0.32, 0.1, 0.1), turn=droop, sides=6)
    plume = [
        (-1.9, 0, -6.7, 0.03, 0.05),
        (-1.45, 0, -7.45, 0.24, 0.4),
        (-0.6, 0, -7.85, 0.28, 0.36),
    ]
    plume += [(0.15, 0, -7.9, 0.2, 0.27), (0.55, 0, -7.75, 0.06, 0.1)]
    figure.rigid("plume", "Head", plume, turn=(QUARTER, 0, 0), sides=6, smooth=False)
