"""Reading and rewriting a large scene file, against tomlkit on the whole text; and voxelising."""

import tomllib

import tomlkit

from tecs.gfx import models
from tools.bench._harness import Row, faster, race, show
from tools.dev import ROOT
from voxolith.formats import voxelize
from voxolith.scene.editing import SceneFile

ITEMS = 10_000
ITEM = '[[instance]]\nname = "lamp {0}"\nsource = "lamp.vox"\nposition = [{0}, 0, 0]\n\n'


def rows():
    text, folder = "".join(map(ITEM.format, range(ITEMS))), ROOT / "assets"

    def read():
        return SceneFile.parse(text.encode(), "lamps.toml", folder)

    file, document = read(), tomlkit.parse(text)
    entries = {**file.entries, 1: file.entries[1].changed(position=(1, 2, 3))}
    document["instance"][0]["position"] = [1, 2, 3]
    assert tomllib.loads(file.rewritten(entries, {}, folder)) == document.unwrap()
    ours, theirs = race(read, lambda: tomlkit.parse(text), rounds=1)
    yield faster(f"Read and check {ITEMS:,} items", ours, "tomlkit.parse", theirs, 1)
    (seconds,) = race(lambda: file.rewritten(entries, {}, folder), rounds=3)
    yield Row(f"Rewrite {ITEMS:,} items, one changed", show(seconds))
    hero = models.load(folder / "hero.glb")
    (seconds,) = race(lambda: voxelize(hero, resolution=128, filled=True), rounds=3)
    yield Row("Voxelise the hero at 128, filled", show(seconds))
