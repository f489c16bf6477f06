"""Blocks as flat arrays for kernels, made from roles alone: a palette's or a model's.

A set of tables never changes, so threads may share it. Adding roles keeps the numbers of forms and
faces. The arrays are writable only so that kernels see one type.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import PLAIN, BlockState, Role
from . import _layout as at
from ._forms import CUBE_KEY, Form, forms_of, key_of
from ._geometry import normals_of, turn_of

_WHOLE = np.uint64(2**64 - 1)


class ShapeTables(NamedTuple):
    """By value, up to `attaches`. Form `f` has `boxes[box_start[f] : box_start[f + 1]]`."""

    kind: NDArray[np.uint8]
    solid: NDArray[np.bool_]  # its boxes stop things; rays hit them either way
    climbable: NDArray[np.bool_]
    form: NDArray[np.int32]  # for a value that joins, the first of its variants
    joins: NDArray[np.uint8]  # 0, FENCE or PANE
    attaches: NDArray[np.uint8]
    box_start: NDArray[np.int32]
    boxes: NDArray[np.float64]  # (n, 6): lo and hi within the cell


class LiquidTables(NamedTuple):
    """By value. A flooded block has a source's height, for when no liquid is beside it."""

    liquid: NDArray[np.uint16]  # the value of the source of the liquid that it holds, or 0
    level: NDArray[np.uint8]  # 0 at a source, and one more for each cell from it
    falling: NDArray[np.bool_]
    height: NDArray[np.float64]  # of the surface, unless the same liquid lies above
    flooded: NDArray[np.bool_]


class FaceTables(NamedTuple):
    """Form `f` has the faces from `start[f]` to `start[f + 1]`.

    A mask is four words for a side's 16x16 bits: bit `u + 16 * v`, along `SIDE_AXES`.
    """

    start: NDArray[np.int32]
    cover: NDArray[np.uint64]  # (forms, 6, 4): what the form's opaque faces surely cover
    full_sides: NDArray[np.uint8]  # by form: a bit for each side that it covers wholly
    corners: NDArray[np.float32]  # (n, 4, 3), anticlockwise; a triangle repeats its last
    normals: NDArray[np.float32]
    uvs: NDArray[np.float32]  # (n, 4, 2), v down
    image: NDArray[np.uint8]  # of the role's texture: 0 side, 1 top, 2 bottom
    colors: NDArray[np.float32]  # (n, 4): sRGB and opacity, which multiply the role's
    materials: NDArray[np.float32]  # (n, 3): metallic, roughness, emission; -1 for the role's
    side: NDArray[np.int8]  # the side of the cell that it lies on, or -1
    footprint: NDArray[np.uint64]  # (n, 4): what it may touch of that side


@dataclass(frozen=True, eq=False)
class BlockTables:
    """All that kernels know of blocks. The arrays that stand alone go by value."""

    revision: int
    shapes: ShapeTables
    liquids: LiquidTables
    faces: FaceTables
    block: NDArray[np.uint16]  # the lowest value of the same block, or 0 for a plain role
    opaque: NDArray[np.bool_]  # its form's cover hides what lies behind
    cutout: NDArray[np.bool_]
    falls: NDArray[np.bool_]
    turn: NDArray[np.uint8]  # a row of TURNS
    light: NDArray[np.uint8]  # (values, 3)
    light_filter: NDArray[np.uint8]


def kind_of(block: BlockState) -> int:
    if block.liquid is not None:
        return at.LIQUID
    if block.shape != "cube":
        return at.SHAPE
    return at.CUTOUT if block.cutout else at.CUBE


def liquid_height(block: BlockState) -> float:
    assert block.liquid is not None
    if block.get("falling"):
        return 1.0
    return at.SOURCE_HEIGHT * (1 - int(block.get("level") or 0) / (block.liquid.reach + 1))


def tables_of(roles: Sequence[Role], size: int = 256, revision: int = 0) -> BlockTables | None:
    """Return tables of `size` values, in which value `i + 1` is `roles[i]`.

    It is None if no role is a block. Values with no role are plain cubes.
    """
    blocks = {value: role.block for value, role in enumerate(roles, 1) if role.block is not None}
    if not blocks:
        return None
    solid, opaque = np.ones(size, np.bool_), np.ones(size, np.bool_)
    for value, role in enumerate(roles, 1):
        if role.material is not None or role.block is not None:
            material = role.material or PLAIN
            solid[value] = not material.liquid and (role.block is None or role.block.solid)
            opaque[value] = material.opacity >= 1 and not (role.block and role.block.cutout)
    solid[0] = opaque[0] = False

    def column(dtype: type, entries: list[Any], plain: int = 0) -> NDArray[Any]:
        table: NDArray[Any] = np.full((size, *np.shape(entries[0])), plain, dtype)
        table[list(blocks)] = entries
        table[0] = 0
        return table

    states = list(blocks.values())
    forms, first_forms = _number_forms(states)
    faces = _face_tables(forms)
    form = column(np.int32, first_forms, at.CUBE_FORM)
    groups: dict[object, int] = {"fence": at.FENCE, "pane": at.PANE}
    joins = column(np.uint8, [groups.get(it.shape, 0) for it in states])
    shapes = ShapeTables(
        kind=column(np.uint8, [kind_of(it) for it in states], at.CUBE),
        solid=solid,
        climbable=column(np.bool_, [it.climbable for it in states]),
        form=form,
        joins=joins,
        attaches=np.where(solid, faces.full_sides[form], 0).astype(np.uint8) | joins,
        box_start=_starts([len(it.boxes) for it in forms]),
        boxes=np.concatenate([it.boxes for it in forms]).reshape(-1, 6),
    )
    lowest = {it.name: value for value, it in reversed(blocks.items())}
    return BlockTables(
        revision,
        shapes,
        _liquid_tables(blocks, size),
        faces,
        block=column(np.uint16, [lowest[it.name] for it in states]),
        opaque=opaque,
        cutout=column(np.bool_, [it.cutout for it in states]),
        falls=column(np.bool_, [it.falls for it in states]),
        turn=column(np.uint8, [turn_of(it) for it in states]),
        light=column(np.uint8, [it.light for it in states]),
        light_filter=column(np.uint8, [it.light_filter for it in states]),
    )


def _number_forms(states: list[BlockState]) -> tuple[list[Form], list[int]]:
    """Return the forms from `CUBE_FORM` on, and the number of each state's first."""
    forms, numbers, first = list(forms_of(CUBE_KEY)), {CUBE_KEY: at.CUBE_FORM}, []
    for state in states:
        key = key_of(state)
        if key not in numbers:
            numbers[key] = at.CUBE_FORM + len(forms)
            forms += forms_of(key)
        first.append(at.NO_FORM if state.liquid is not None else numbers[key])
    return forms, first


def _starts(counts: list[int]) -> NDArray[np.int32]:
    return np.cumsum([0, 0, *counts]).astype(np.int32)  # NO_FORM has none


def _face_tables(forms: list[Form]) -> FaceTables:
    columns = zip(*(form.faces for form in forms), strict=True)
    corners, uvs, image, looks = map(np.concatenate, columns)
    cover = np.array([np.zeros((6, 4), np.uint64), *(form.cover for form in forms)])
    return FaceTables(
        start=_starts([len(form.sides) for form in forms]),
        cover=cover,
        full_sides=((cover == _WHOLE).all(axis=2) @ (1 << np.arange(6))).astype(np.uint8),
        corners=np.ascontiguousarray(corners, np.float32),
        normals=np.ascontiguousarray(normals_of(corners), np.float32),
        uvs=np.ascontiguousarray(uvs, np.float32),
        image=image.astype(np.uint8),
        colors=np.ascontiguousarray(looks[:, :4], np.float32),
        materials=np.ascontiguousarray(looks[:, 4:], np.float32),
        side=np.concatenate([form.sides for form in forms]),
        footprint=np.concatenate([form.footprints for form in forms]),
    )


def _liquid_tables(blocks: dict[int, BlockState], size: int) -> LiquidTables:
    tables = LiquidTables(
        np.zeros(size, np.uint16),
        np.zeros(size, np.uint8),
        np.zeros(size, np.bool_),
        np.zeros(size),
        np.zeros(size, np.bool_),
    )
    liquids = {value: it for value, it in blocks.items() if it.liquid is not None}
    # A model may hold a liquid without its source. Any of its states then stands for it.
    sources = {it.name: value for value, it in reversed(liquids.items())}
    sources |= {it.name: value for value, it in reversed(liquids.items()) if it.default}
    for value, it in blocks.items():
        if it.liquid is not None:
            tables.liquid[value] = sources[it.name]
            tables.level[value] = int(it.get("level") or 0)
            tables.falling[value] = bool(it.get("falling"))
            tables.height[value] = liquid_height(it)
        elif it.floods in sources and it.get("flooded"):
            tables.liquid[value] = sources[it.floods]
            tables.height[value] = at.SOURCE_HEIGHT
            tables.flooded[value] = True
    return tables
