import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import voxolith as vx
from voxolith.editor.thumbnails import SIDE, Thumbnails

pytestmark = pytest.mark.voxolith(size=(1280, 720), quality="low")


def wait_until(condition, step):
    end = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < end
        step(), time.sleep(0.03)


def test_a_search_finds_models_in_folders_below_a_little_at_a_time(user):
    Path("town/props").mkdir(parents=True)
    shutil.copy("block.vox", "town/props/Barrel.vox")
    for number in range(450):
        Path(f"town/barrel {number}.txt").touch()
    user.click("Assets/Search")
    user.editor.gui.type("barr TOWN"), user.wait()
    assert not user.sees("Assets/town/props/Barrel.vox")
    user.wait(4)
    assert not user.sees("Assets/block.vox")
    user.click("Assets/town/props/Barrel.vox")
    assert user.editor.viewport.placer.source == Path("town/props/Barrel.vox").absolute()


def test_thumbnails_are_drawn_once_by_another_process_and_follow_the_file(user, tmp_path):
    def color_of_block():
        x, y = user.find("Assets/block.vox").astype(int)
        return user.app.capture().color[y - 8, x].argmax()

    def run(condition):
        wait_until(condition, lambda: user.wait(dt=0.2))

    Path("bad.vox").write_bytes(b"not voxels")
    thumbnails = user.editor.assets.pictures.thumbnails
    thumbnails.folder = cache = tmp_path / ".cache"
    user.click("Assets/Pictures")
    assert user.sees("Assets/hero.glb") and not user.sees("Pictures/hero.glb")
    run(lambda: user.sees("Pictures/hero.glb") and user.sees("Pictures/block.vox"))
    run(lambda: list(cache.glob("*.txt")))
    assert color_of_block() == 0 and not user.errors()

    again = Thumbnails(cache)
    hero, bad = (again.get(Path(name), again.name(Path(name))) for name in ("hero.glb", "bad.vox"))
    assert hero.shape == (SIDE, SIDE, 4) and hero[0, 0, 3] == 0 and "bad.vox" in bad
    assert hero[..., 3].any(axis=1).mean() > 0.9 and again._process is None

    model = vx.EntityModel.from_array(np.ones((3, 3, 3), np.uint8), [vx.Role("blue", "#2020e0")])
    Path("block.vox").write_bytes(vx.entity_to_vox(vx.Entity("block", "model", model)))
    run(lambda: len(list(cache.glob("*.png"))) == 3)
    user.wait(12, dt=1)
    assert color_of_block() == 2
    process = thumbnails._process
    user.editor.close()
    assert process.poll() is not None


@pytest.mark.skipif(sys.platform == "win32", reason="it needs `false`")
def test_a_machine_that_cannot_draw_them_is_not_asked_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    thumbnails, causes = Thumbnails(tmp_path / "cache"), []
    for number in range(5):
        (source := tmp_path / f"{number}.vox").touch()
        name = thumbnails.name(source)
        wait_until(lambda at=(source, name): thumbnails.get(*at), thumbnails.update)
        causes.append(thumbnails.get(source, name))
    assert [cause.startswith("No pictures") for cause in causes] == [False] * 3 + [True] * 2
    assert not os.listdir(tmp_path / "cache")
