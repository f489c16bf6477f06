"""Which stamp lies on top after a move."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...scene.editing import Entry, LiveScene


def restacked(
    scene: LiveScene, entries: Mapping[int, Entry | None], next_order: Callable[[], int]
) -> Mapping[int, Entry | None]:
    """Return changes to items, in which stamps that are moved onto a later one come on top.

    Stamps that overlapped before keep their order, so nudging a house does not bury its lamp.
    """
    layers, moved = scene.layers, {}
    after = scene.stamps_after(entries)
    for id, now in after.items():
        was = layers.stamps.get(id)
        if was is None or now is None or now.order != was.order:
            continue
        if (now.origin, now.orientation) != (was.origin, was.orientation):
            moved[id] = now

    def above(id: int) -> list[int]:
        stamp = moved.get(id) or layers.stamps[id]
        near = (other for other in layers.stamps_in(stamp.box) if other not in after)
        later = (other for other in near if layers.stamps[other].order > stamp.order)
        return [other for other in later if layers.stamps[other].box.intersection(stamp.box)]

    def touched(id: int, other: int) -> bool:
        return layers.stamps[id].box.intersection(layers.stamps[other].box) is not None

    if all(touched(id, other) for id in moved for other in above(id)):
        return entries
    rising, unchecked = set(moved), list(moved)
    while unchecked:  # those that lay on these, and still do, stay above them
        id = unchecked.pop()
        riders = [other for other in above(id) if other not in rising and touched(id, other)]
        rising.update(riders)
        unchecked += riders
    raised = dict(entries)
    for id in sorted(rising, key=lambda id: layers.stamps[id].order):
        raised[id] = replace(entries.get(id) or scene.entries[id], order=next_order())
    return raised
