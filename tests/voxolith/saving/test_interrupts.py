"""Ctrl-C and kills. Set VOXOLITH_CRASHES to the number of random ones to try of each."""

import json
import os
import signal
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

import tecs
import voxolith as vx
from tecs import Name, Transform3D
from tecs.ecs._archetype import Archetype
from tecs.support import uninterrupted
from tests.corpus import ROOT

pytestmark = pytest.mark.voxolith(headless=True)


@pytest.fixture(autouse=True)
def default_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks a process that has used NumPy")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_signals_at_random_moments_leave_only_whole_saves(tmp_path, name):
    trials = int(os.environ.get("VOXOLITH_CRASHES", "6"))
    command = [sys.executable, "-m", "tests.voxolith.saving.crashes", name, str(trials), tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(name, outcomes := json.loads(done.stdout))
    allowed = {"whole", "whole, after a write was cut short", "no file yet"}
    assert outcomes.keys() <= ({"whole"} if name == "SIGINT" else allowed), done.stderr
    assert sum(outcomes.values()) == trials


def test_ctrl_c_at_any_call_of_a_frame_arrives_and_leaves_a_world_that_saves(voxolith_app):
    world, voxels = voxolith_app.world, voxolith_app.voxels
    named = world.new_query(Name, on_removed=lambda ids: world.despawn(world.spawn()))
    box = vx.Box((30, 0, 0), (34, 1, 1))

    def play(dt):
        parent = world.spawn(Name("a"), Transform3D())
        world.set(parent, tecs.EntityKey(str(parent)))
        for archetype in named:
            world.spawn(tecs.ChildOf(parent))
            world.batch_despawn(archetype.entities)
        for _ in named:
            break
        voxels.fill(box, 1 - voxels.get(30, 0, 0))

    world.add_system(play)
    world.update(0)
    tracer = sys.gettrace()
    for moment in count():
        calls = count()

        def interrupt(frame, event, argument, moment=moment, calls=calls):
            if next(calls) == moment:
                sys.settrace(tracer)
                signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)

        try:
            sys.settrace(interrupt)
            world.update(0)
        except KeyboardInterrupt:
            world.load_snapshot(world.save_snapshot())
            assert len(np.unique(voxels.read(box))) == 1
        else:
            break
        finally:
            sys.settrace(tracer)
    assert 200 < next(calls) <= moment  # it ended because the frame has no more calls


def test_the_guard_keeps_a_games_handler_and_gives_it_back(monkeypatch):
    monkeypatch.setattr("tecs.support._interrupts._owners", set())  # apps that other tests left
    seen = []

    @uninterrupted
    def change():
        ctrl_c()
        seen.append("changed")

    signal.signal(signal.SIGINT, mine := lambda *_: seen.append("handled"))
    with vx.App(headless=True):
        vx.App(headless=True).close()
        change()
        ctrl_c()
    assert seen == ["changed", "handled", "handled"]
    assert signal.getsignal(signal.SIGINT) is mine and sys.getprofile() is None


def test_a_second_ctrl_c_gets_out_of_a_callback_that_is_stuck(voxolith_app, monkeypatch):
    world, reached = voxolith_app.world, []
    monkeypatch.setattr("tecs.support._interrupts._PATIENCE", -1)

    def stuck(ids):
        for press in range(3):
            ctrl_c()
            reached.append(press)

    query, entity = world.new_query(Name, on_removed=stuck), world.spawn(Name("a"))
    with pytest.raises(KeyboardInterrupt):
        world.despawn(entity)
    assert reached == [0] and not world.is_alive(entity) and not query.count()


def test_ctrl_c_waits_for_a_load_and_for_a_save(voxolith_app, tmp_path):
    app, path = voxolith_app, tmp_path / "game.vxw"
    entity = app.world.spawn(Name("saved"))
    app.voxels.set(0, 0, 0, 1)
    stop = app.world.observe(vx.GameSaving, lambda _: ctrl_c())
    with pytest.raises(KeyboardInterrupt):
        app.save(path)
    stop()
    app.voxels.set(0, 0, 0, 2)
    app.world.set(entity, Name("later"))
    app.world.observe(tecs.Despawned, lambda _: ctrl_c())
    with pytest.raises(KeyboardInterrupt):
        app.load(path)
    assert (app.voxels.get(0, 0, 0), app.world.get(entity, Name)) == (1, "saved")


@pytest.mark.parametrize("fault", ["torn", "junk"])
def test_a_world_that_would_not_load_never_replaces_a_save(
    voxolith_app, tmp_path, monkeypatch, fault
):
    app, path = voxolith_app, tmp_path / "game.vxw"
    app.world.spawn(vx.VoxelInstance(vx.generators.rock(seed=1)))
    app.save(path)
    good = path.read_bytes()
    if fault == "torn":  # as by an exception from a signal that is not guarded
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Archetype, "_append", lambda *_: 1 / 0)
            app.world.spawn(Name("a"))
        app.world.spawn(Name("b"))
    else:
        for archetype in app.world.new_query(vx.VoxelInstance):
            archetype.get_mut(vx.VoxelInstance)[0] = "junk"
    with pytest.raises(
        (RuntimeError, TypeError), match="half done" if fault == "torn" else "a str"
    ):
        app.save(path)
    assert path.read_bytes() == good
