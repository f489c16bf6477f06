"""Plays a busy game in forked processes, and ends each with a signal at a random moment.

    python -m tests.voxolith.saving.crashes SIGNAL COUNT FOLDER

It prints how often each outcome came about, as JSON.
"""

import json
import os
import random
import signal
import sys
import time
import traceback
from collections import Counter, deque
from pathlib import Path

import numpy as np

import tecs
import voxolith as vx
from tecs import ChildOf, EntityKey, Name, Transform3D

BOX = vx.Box((-20, 0, -20), (20, 8, 20))
CUBE = vx.EntityModel.from_array(np.ones((3, 3, 3), int), [vx.Role("cube", "#888")])


@tecs.component
class Round:
    number: int = 0


@tecs.component
class Hot:
    pass


def flat(box):
    return np.full(box.size, int(box.lo[1] < 0))


def pattern(number):
    return np.random.default_rng(number).integers(0, 4, BOX.size)


def start(path, streamed):
    app = vx.App(headless=True)
    if streamed:
        app.stream(flat, radius=1, focus=(0, 0, 0))
    if path.exists():
        app.load(path, remap=True)
    else:
        app.world.spawn(EntityKey("round"), Round)
        app.voxels.write(BOX.lo, pattern(0))
    return app


def add_play(app, path):
    world, voxels, stamper = app.world, app.voxels, vx.Stamper(app.voxels)
    shots, counter = deque(world.new_query(Name).entities().tolist()), world.by_key("round")
    hot = world.new_query(Hot, on_removed=lambda ids: world.spawn(tecs.TTL(0.05)))

    def play(dt):
        number = world.get(counter, Round).number + 1
        world.set(counter, Round(number))
        voxels.write(BOX.lo, pattern(number))
        for i in range(20):
            shots.append(shot := world.spawn(Name("shot"), Transform3D()))
            world.set(shot, Hot, EntityKey(f"{shot}"))
            world.spawn(ChildOf(shot), tecs.RelativeTransform3D)
            voxels.set(200 + i, number % 64, 0, number % 3)
        for archetype in hot:
            for shot in archetype.entities.tolist():
                world.remove(shot, Hot)
        while len(shots) > 50:
            world.despawn(shots.popleft())
        world.batch_despawn(world.batch_spawn(30, Hot, Transform3D))
        stamper.place(CUBE, (number % 9, 20, 0))
        if number % 7 == 0:
            app.request_save(path)

    world.add_system(play)
    app.autosave(path, 0)


def state(app):
    world = app.world
    ids = sorted(world.new_query(include_disabled=True).entities().tolist())
    entities = [(e, world.components_of(e), world.get(e, EntityKey)) for e in ids]
    far = app.voxels.read(vx.Box((200, 0, 0), (220, 64, 1)), load=True)
    return entities, app.voxels.read(BOX, load=True).tobytes(), far.tobytes()


def child(path, streamed, ready):
    """Return 0 if Ctrl-C arrives, and the save on closing holds just what the game then did."""
    app = start(path, streamed)
    add_play(app, path)
    try:
        os.write(ready, b"!")
        for _ in range(5000):
            app.step()
        return 2
    except KeyboardInterrupt:
        if random.random() < 0.5:  # a game that saves for itself
            app.autosave(None)
            app.save(path)
    app.close()
    if streamed:
        app.stream(flat, radius=1, focus=(0, 0, 0))
    return 0 if state(app) == state(start(path, streamed)) else 3


def trial(path, streamed, number, delay):
    readable, writable = os.pipe()
    if not (pid := os.fork()):
        code = 1
        try:
            code = child(path, streamed, writable)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)
    os.close(writable)
    os.read(readable, 1)
    os.close(readable)
    time.sleep(delay)
    os.kill(pid, number)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if code != (0 if number == signal.SIGINT else -number):
        return f"exit code {code}"
    if not path.exists():
        return "no file yet"
    cut = Path(f"{path}-journal").exists()
    with start(path, streamed) as app:
        saved = app.world.get(app.world.by_key("round"), Round).number
        cells = app.voxels.read(BOX, load=True)
    # Ctrl-C may come between a round's two changes. Every other save is of a frame's end.
    rounds = (saved, max(saved - 1, 0)) if number == signal.SIGINT else (saved,)
    if not any(np.array_equal(cells, pattern(each)) for each in rounds):
        return "cells and entities disagree"
    return "whole, after a write was cut short" if cut else "whole"


def main(name, count, folder):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for streamed in (False, True):  # every kernel is loaded once, before the forks
        with start(path := Path(folder, f"warm {streamed}.vxw"), streamed) as app:
            add_play(app, path)
            began = time.perf_counter()
            for _ in range(8):
                app.step()
            span = time.perf_counter() - began
        start(path, streamed).close()
    rng, outcomes = random.Random(0), Counter()
    for i in range(int(count)):
        path = Path(folder, f"{i // 3}.vxw")  # a first save, and two games that go on from it
        existed, delay = path.exists(), rng.uniform(0, 2 * span)
        outcome = trial(path, i // 3 % 2, getattr(signal, name), delay)
        outcomes["the file was lost" if existed and not path.exists() else outcome] += 1
    outcomes += Counter("a second file" for _ in Path(folder).glob("*-2.vxw"))
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
