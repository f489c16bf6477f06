"""A small game's blocks, and sessions with no picture, for tests of the editor's voxel tools."""

import numpy as np
import pytest

import tecs
import voxolith as vx
from tests.scenes import write_assets
from voxolith.editor.session import Session

AREA = vx.Box((-48, -24, -48), (48, 40, 48))


@tecs.component(name="levels.Loot")
class Loot:
    coins: int = 1
    note: str = ""


def add_blocks(blocks):
    blocks.add("stairs", color="#a0703c", shape="stairs")
    blocks.add("door", color="#8a5a2b", shape="door")
    blocks.add("log", color="#60401f", states={"axis": ["y", "x", "z"]})
    blocks.add("poppy", color="#c02020", shape="cross")
    blocks.add("water", color="#3070c0", opacity=0.6, liquid=vx.Liquid())
    sides = {"facing": ["+z", "-z", "+x", "-x"]}
    blocks.add("chest", color="#a5692e", states=sides, components=lambda: [Loot(note="new")])


def described(role):
    """What a role is, whatever its value: a block's name and state, or a color and a material."""
    if role.block:
        return role.block.name, role.block.state
    return tuple(np.rint(np.multiply(role.color, 255))), role.material or vx.RoleMaterial()


_NUMBERS = {}


def seen(voxels, box=AREA):
    """Return a box's cells as numbers that mean the same in every palette. Air is 0."""
    table = [_NUMBERS.setdefault(described(role), len(_NUMBERS) + 1) for role in voxels.palette]
    return np.array([0, *table], np.int32)[voxels.read(box)]


def same(one, other):
    return np.array_equal(one, other)


def loaded(path, box=AREA):
    """Return the cells that a game sees in a scene file."""
    with vx.App(headless=True) as app:
        vx.load_scene(app, path)
        return seen(app.voxels, box)


@pytest.fixture
def folder(tmp_path):
    return write_assets(tmp_path / "game")


@pytest.fixture
def s(folder):
    """An empty session."""
    with vx.App(headless=True) as app:
        yield Session(app, state=folder.parent / "state")


@pytest.fixture
def game(s):
    """An empty session in a game that has blocks."""
    add_blocks(s.app.blocks)
    return s
