"""Random edits in an app that draws: what is seen comes back too."""

import os
import random
from contextlib import suppress

import pytest

from tecs.gfx import Fog
from tests.sample_level import SCENE, exact, looks
from voxolith.editor.session import Brush
from voxolith.scene import load_scene

pytestmark = pytest.mark.voxolith(size=(96, 64), quality="low")


@pytest.fixture
def s(level):
    return level


def random_edit(s, rng, folder):
    cell = [rng.randint(-9, 9), rng.randint(-2, 8), rng.randint(-9, 9)]
    id, vox = rng.choice(s.ids or [0]), folder / rng.choice(["a.vox", "b.vox", "art/tree.vox"])
    color, value = f"#{rng.randrange(2**24):06x}", rng.randint(1, len(s.app.voxels.palette))
    brush = Brush(rng.choice(["box", "sphere"]), rng.randint(1, 7))

    def stroke():
        s.begin("Stroke")
        for _ in range(3):
            random_edit(s, rng, folder)
        rng.choice([s.end, s.end, s.cancel])()

    edits = [
        lambda: s.add_stamp(vox, cell, rng.randrange(8)),
        lambda: s.add_instance(vox, cell),
        lambda: s.add_light(cell, rng.choice(["point", "spot"]), color=color),
        lambda: s.duplicate(id, offset=cell),
        lambda: s.delete(id),
        lambda: s.rename(id, rng.choice(["", "hero", '100% "家" ##\\'])),
        lambda: s.move([id], cell),
        lambda: s.set_transform(id, rotation=[rng.gauss(0, 1) for _ in range(4)]),
        lambda: s.set_transform(id, scale=rng.choice([(1, 1, 1), (-1, 1, 1), (2, 0.5, 1)])),
        lambda: s.set(id, hidden=rng.random() < 0.5),
        lambda: s.set(id, clip="Run", playing=False, time=0.25, morphs={"Blink": 1}),
        lambda: s.to_instance(id),
        lambda: s.to_stamp(id),
        lambda: s.add_component(id, "Health"),
        lambda: s.remove_component(id, "Health"),
        lambda: s.set_field(id, "Health", "push", cell),
        lambda: s.add_voxels(cell, s.add_color(color), brush),
        lambda: s.erase_voxels(cell, brush),
        lambda: s.paint_voxels(cell, value, brush),
        lambda: s.set_color(value, color),
        lambda: s.set_lighting(time_of_day=rng.uniform(7, 17), fog=Fog(30, 99)),
        lambda: s.set_lighting(sky_color=color, fog=None, shadow_distance=50),
        stroke,
    ]
    with suppress(ValueError, KeyError):  # it does not suit that item
        rng.choice(edits)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SESSION_SEEDS", 6))))
def test_random_edits_undo_redo_save_and_reopen(s, folder, seed):
    rng, start = random.Random(seed), exact(s)
    for _ in range(60):
        random_edit(s, rng, folder)
        if rng.random() < 0.1:
            s.undo()
    s.rename(s.add_light((0, 9, 0)), "last")
    end = exact(s)
    while s.undo():
        pass
    assert exact(s) == start and not s.dirty
    assert s.save().read_text() == SCENE
    while s.redo():
        pass
    assert exact(s) == end and s.dirty
    seen, picture = looks(s.app), s.app.capture().color
    path = s.save(folder / "other" / "copy.toml" if seed % 2 else None)
    text = path.read_bytes()
    s.open(path)
    assert looks(s.app) == seen and not s.messages
    assert (s.app.capture().color != picture).any(axis=2).mean() < 0.003  # faces that coincide
    assert s.save().read_bytes() == text
    s.new()
    load_scene(s.app, path)
    assert looks(s.app) == seen
