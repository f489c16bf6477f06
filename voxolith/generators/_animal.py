"""Rigged farm animals. They face +Z, and the species share one skeleton and its clips."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tecs.support import quaternion

from ..model import Bone, Clip, Entity, Rig, Role, Track
from ._canvas import Canvas, Field, Mask, Span, rounded, shades
from ._checks import choose

# Each leg's side and its span in z.
_LEGS = {
    "FrontLeg.L": (1, (2, 3)),
    "FrontLeg.R": (-1, (2, 3)),
    "BackLeg.L": (1, (-5, -4)),
    "BackLeg.R": (-1, (-5, -4)),
}
_BONES = ("Body", "Head", "Tail", *_LEGS)
_FACE = (Role("eye", "#221c26"), Role("white", "#fbf8f1"), Role("pink", "#e9918f"))
_PHASE = np.linspace(0, 1, 33)


def animal(seed: int = 0, *, species: Literal["sheep", "pig", "cow"] = "sheep") -> Entity:
    """A four-legged animal about 20 cells long, with the looping clips "Idle" and "Walk".

    The seed picks its fleece or markings. Size it with its instance's `Transform3D.scale`.
    """
    roles, leg, sculpt = choose("species", species, _SPECIES)
    beast = _Beast(f"animal.{species}", seed, 12, 20, _FACE + roles)
    beast.legs(leg)
    pivots = {"Body": (0, leg + 3, 0), **sculpt(beast, leg)}
    pivots |= {name: (side * 2.5, leg + 0.5, sum(z) / 2) for name, (side, z) in _LEGS.items()}
    entity = beast.entity("animal", {"species": species}, bones=beast.bones)
    bones = [
        Bone(name, tuple(np.add(pivots[name], entity.model.anchor)), "Body" if index else None)
        for index, name in enumerate(_BONES)
    ]
    clips = (_idle(), _walk(leg))
    return replace(entity, id=f"{species}.{beast.seed}", rig=Rig(bones), clips=clips)


class _Beast(Canvas):
    def __init__(self, kind: str, seed: int, reach: int, height: int, roles: tuple[Role, ...]):
        super().__init__(kind, seed, reach, height, roles)
        self.bones = np.zeros_like(self.cells)

    def part(self, bone: str, mask: Mask) -> Mask:
        self.bones[mask] = _BONES.index(bone)
        return mask

    def pair(self, role: str, x: Span, y: Span, z: Span, bone: str = "Head") -> None:
        """Paint a box and its mirror image."""
        mask = self.box(x, y, z)
        self.paint(self.part(bone, mask | mask[::-1]), role)

    def barrel(self, half: int, y: tuple[int, int], z: tuple[int, int]) -> Mask:
        """Select a box with its edges cut away."""
        faces = (abs(self.x) == half) * 1 + np.isin(self.y, y) + np.isin(self.z, z)
        return self.box((-half, half), y, z) & (faces < 2)

    def legs(self, length: int) -> None:
        for name, (side, z) in _LEGS.items():
            leg = self.part(name, self.box((side * 2, side * 3), (0, length + 1), z))
            self.paint(leg, "skin")
            self.paint(leg & (self.y == 0), "hoof")


_Pivots = dict[str, tuple[float, float, float]]


def _sheep(b: _Beast, leg: int) -> _Pivots:
    core = (abs(b.x) / 5) ** 3 + (abs(b.y - leg - 4) / 4.5) ** 3 + (abs(b.z + 1) / 6.9) ** 3
    curls = b.patches(2)
    fleece = rounded(core <= 1 + curls * 0.3) & (b.y >= leg)
    fleece |= b.barrel(4, (leg, leg + 7), (-7, 5))
    b.shade(fleece, "coat", b.y - leg + curls * 2, [2, 5.5])
    y = leg + 5
    b.pair("skin", (0, 2), (y, y + 4), (4, 9))
    b.pair("skin", (0, 1), (y, y + 1), 10)
    b.paint(b.part("Head", b.barrel(3, (y + 4, y + 6), (3, 9))), "coat.2")
    b.pair("skin", (3, 4), y + 3, 7)
    b.pair("skin", 4, y + 2, 7)
    b.pair("white", 2, (y + 2, y + 3), 9)
    b.pair("eye", 2, y + 2, 9)
    b.pair("pink", 0, y + 1, 10)
    b.pair("coat.1", (0, 1), (leg + 4, leg + 6), (-9, -7), "Tail")
    return {"Head": (0, y + 1, 4), "Tail": (0, leg + 6, -7)}


def _pig(b: _Beast, leg: int) -> _Pivots:
    body = b.barrel(4, (leg, leg + 7), (-7, 5))
    b.shade(body, "coat", b.y - leg, [2])
    b.paint(body & (b.patches(3.5) > b.between(0.35, 0.9)), "spot")
    y = leg + 2
    b.pair("coat.1", (0, 3), (y, y + 5), (4, 8))
    b.pair("pink", (0, 2), (y, y + 2), (9, 10))
    b.pair("hoof", 1, y + 1, 10)
    b.pair("white", 3, y + 3, 8)
    b.pair("eye", 2, y + 3, 8)
    b.pair("coat.0", (2, 3), (y + 6, y + 7), 7)
    b.pair("pink", 3, y + 7, 8)
    b.pair("pink", 0, leg + 5, (-9, -8), "Tail")
    b.pair("pink", 0, leg + 6, (-10, -9), "Tail")
    return {"Head": (0, y + 3, 4), "Tail": (0, leg + 5.5, -7.5)}


def _cow(b: _Beast, leg: int) -> _Pivots:
    body = b.barrel(4, (leg, leg + 7), (-7, 5))
    b.shade(body, "coat", b.y - leg, [2])
    b.paint(body & (b.patches(3.5) > 0.15), "spot")
    b.pair("pink", (0, 1), leg - 1, (-3, -1), "Body")
    y = leg + 4
    b.pair("spot", (0, 3), (y, y + 5), (4, 9))
    b.pair("coat.1", 0, (y + 2, y + 5), (6, 9))
    b.pair("pink", (0, 2), (y - 1, y + 1), (8, 11))
    b.pair("hoof", 1, y + 1, 11)
    b.pair("white", (2, 3), y + 3, 9)
    b.pair("eye", 2, y + 3, 9)
    b.pair("spot", (4, 5), y + 4, (6, 7))
    b.pair("horn", (2, 3), y + 6, 7)
    b.pair("horn", 3, y + 7, 7)
    b.pair("coat.0", 0, (leg + 2, leg + 6), -8, "Tail")
    b.pair("spot", 0, (leg, leg + 1), -8, "Tail")
    return {"Head": (0, y + 2, 4), "Tail": (0, leg + 6.5, -8)}


def _hide(coat: str, **others: str) -> tuple[Role, ...]:
    return (*shades("coat", coat), *(Role(name, color) for name, color in others.items()))


# Roles, length of leg and sculptor.
_SPECIES: dict[str, tuple[tuple[Role, ...], int, Callable[[_Beast, int], _Pivots]]] = {
    "sheep": (_hide("#d6cdbb #ebe4d4 #faf6ec", skin="#b08d72", hoof="#4a3b36"), 4, _sheep),
    "pig": (_hide("#eba59f #f7bdb3", skin="#eba59f", hoof="#96565a", spot="#b98479"), 3, _pig),
    "cow": (
        _hide("#e0d8c8 #f6f1e6", skin="#e0d8c8", hoof="#4a3b36", spot="#7b4a30", horn="#ecdcb0"),
        5,
        _cow,
    ),
}


def _wave(cycles: int, start: float = 0.0) -> Field:
    return np.sin(2 * np.pi * (cycles * _PHASE - start))


def _turn(bone: str, seconds: float, pitch: ArrayLike, yaw: ArrayLike = 0) -> Track:
    x, y = (quaternion.from_axis_angle(*turn) for turn in (((1, 0, 0), pitch), ((0, 1, 0), yaw)))
    return Track(bone, "rotation", _PHASE * seconds, quaternion.multiply(y, x))


def _idle() -> Clip:
    """Look about, then dip the head to graze."""
    seconds = 5.0
    grazing = np.interp(_PHASE, (0.45, 0.58, 0.87, 1), (0, 1, 1, 0))
    grazing = grazing * grazing * (3 - 2 * grazing)
    looking = 0.35 * _wave(2) * (_PHASE < 0.5)
    head = _turn("Head", seconds, grazing * (0.75 + 0.07 * _wave(8)), looking)
    return Clip("Idle", seconds, [head, _turn("Tail", seconds, 0.2, 0.4 * _wave(4))])


def _walk(leg: int) -> Clip:
    """Swing diagonal legs together, lowering the body so that the hooves stay on the ground."""
    seconds = 0.8
    swing = 0.55 * _wave(1)
    drop = (leg + 0.5) * (np.cos(swing) - 1) + np.abs(np.sin(swing))
    tracks = [
        Track("Body", "translation", _PHASE * seconds, np.outer(drop, (0, 1, 0))),
        _turn("Head", seconds, 0.06 * _wave(2, 0.2), 0.05 * _wave(1, 0.1)),
        _turn("Tail", seconds, 0.25, 0.4 * _wave(1, 0.25)),
    ]
    tracks += [_turn(name, seconds, swing * x * np.sign(z[0])) for name, (x, z) in _LEGS.items()]
    return Clip("Walk", seconds, tracks)
