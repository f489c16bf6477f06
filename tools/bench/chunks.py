"""Drawing the world's chunks, beside the release: culling, kept shadows, and taking meshes in."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ._harness import Row, at_most, faster, show
from ._release import conversation, run_script

_ROUNDS = 11  # in which the two take turns
_MOST_STRAY = 0.002  # of the pixels: those at edges, where rounding picks another face


def _both(quality: str, radius: int, *movers: str) -> tuple[Any, Any]:
    """Return our figures and the release's, once the pictures are known to agree."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        paths = Path(folder, "ours.npy"), Path(folder, "theirs.npy")
        sides = []
        for path, release in zip(paths, (False, True), strict=True):
            talk = conversation("terrain_frames.py", quality, radius, path, release=release)
            sides.append(stack.enter_context(talk))
            sides[-1]("frames nothing")
        ours, theirs = {}, {}
        for moves in movers:
            rounds = [[ask(f"frames {moves}") for ask in sides] for _ in range(_ROUNDS + 1)]
            frames = np.median(rounds[1:], axis=0).tolist()
            for figures, ask, frame in zip((ours, theirs), sides, frames, strict=True):
                figures[moves] = {"frame": frame, **ask(f"counts {moves}")}
        one, other = (np.load(path).astype(int) for path in paths)
    stray = (np.abs(one - other).max(axis=-1) > 10).mean()
    assert stray <= _MOST_STRAY, f"{stray:.2%} of the pixels differ from the release's"
    return ours, theirs


def _standard_view() -> Iterator[Row]:
    ours, theirs = _both("low", 256, "nothing", "camera", "groups")
    work = "Terrain, radius 256, the standard view"
    for name, share in (("draws", 4), ("triangles", 2)):
        count, before = ours["nothing"][name], theirs["nothing"][name]
        result = f"{count:,} against the release's {before:,}; at most {before // share:,}"
        yield Row(f"{work}, {name}", result, count <= before // share)
    for moves, label in (("nothing", "its frame"), ("camera", "the same, camera moving")):
        yield faster(label, ours[moves]["frame"], "the release", theirs[moves]["frame"], 1.8)
    groups, before = ours["groups"], theirs["groups"]
    ratio = before["frame"] / groups["frame"]
    result = f"{groups['triangles']:,} triangles, {show(groups['frame'])}, {ratio:.1f}x faster"
    yield Row("the same, culled by groups alone as on a GPU", result)
    moving = ours["camera"]
    yield Row("its update", f"{show(moving['update'])}, {moving['uploaded']:,} bytes uploaded")


def _shadows() -> Iterator[Row]:
    ours, theirs = _both("medium", 128, "nothing", "camera")
    still, before = ours["nothing"], theirs["nothing"]
    result = (
        f"{still['shadow_draws']} draws of terrain into the shadow maps, against the release's "
        f"{before['shadow_draws']}; {still['total']} draws in all"
    )
    met = still["shadow_draws"] == 0 < before["shadow_draws"]
    yield Row("a still camera and sun, with 4 movers, radius 128", result, met)
    yield faster("its frame", still["frame"], "the release", before["frame"], 1)
    frames = ours["camera"]["frame"], theirs["camera"]["frame"]
    yield at_most("the same, camera moving", frames[0], "the release", frames[1], 1)


def _intake() -> Iterator[Row]:
    ours, theirs = (run_script("chunk_intake.py", release=release) for release in (False, True))
    assert ours["cells"] == theirs["cells"]
    work = "256x128x256 of Terrain from bricks to buffers, CPU time"
    yield faster(work, ours["all"], "the release", theirs["all"], 1)
    yield faster("the main thread's share", ours["main"], "the release", theirs["main"], 1)


def rows() -> Iterator[Row]:
    for part in (_standard_view, _shadows, _intake):
        yield from part()
