"""Reads animations, keeping the file's own keys.

A character may bring ten thousand channels, so `Rig` looks for NaN in all of them at once.
"""

import re

import numpy as np

from ...animation import INTERPOLATIONS, Animation, Channel
from ._accessors import Accessors, Array
from ._document import Document, Json, Malformed, extension, name_of, pick, reading

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_VISIBLE = "extensions/KHR_node_visibility/visible"
_POINTER = re.compile(rf"/nodes/([0-9]{{1,18}})/({'|'.join(_WIDTHS)}|{_VISIBLE})")


class Clips:
    """`places` maps the file's node numbers to the skeleton's, which `morphs` is keyed by.

    `switched` collects the nodes that a clip shows or hides.
    """

    def __init__(
        self, document: Document, accessors: Accessors, places: list[int], morphs: dict[int, Array]
    ) -> None:
        self._document, self._accessors = document, accessors
        self._places, self._morphs = places, morphs
        self._timelines: dict[int, tuple[Array, float]] = {}
        self.switched: list[int] = []

    def read(self, index: int) -> Animation:
        record = self._document.item("animations", index)
        with reading(f"animation {index}"):
            name = name_of(record) or f"animation_{index}"
            samplers = record.get("samplers", [])
            inputs = dict.fromkeys([sampler["input"] for sampler in samplers])
            duration = max([0.0, *(self._timeline(accessor)[1] for accessor in inputs)])
            channels = [c for r in record.get("channels", []) if (c := self._channel(r, samplers))]
            self._document.spend(8 * sum(channel.values.size for channel in channels))
            return Animation(name, duration, channels)

    def _timeline(self, index: int) -> tuple[Array, float]:
        found = self._timelines.get(index)
        if found is None:
            times = self._accessors.floats(index, (1,))[:, 0]
            if not len(times) or (times[1:] < times[:-1]).any():
                raise Malformed(f"accessor {index} must hold key times in rising order")
            found = self._timelines[index] = times, float(times[-1])
        return found

    def _channel(self, record: Json, samplers: list[Json]) -> Channel | None:
        target = record["target"]
        path, source = target["path"], target.get("node")
        if path == "pointer":
            pointer = (extension(target, "KHR_animation_pointer") or {}).get("pointer", "")
            if found := _POINTER.fullmatch(pointer):
                source, path = int(found[1]), found[2]
        if source is None or (path not in _WIDTHS and path != _VISIBLE):
            self._document.leave_out("animation channels that move no node")
            return None
        if type(source) is not int or not 0 <= source < len(self._places):
            raise Malformed(f"a channel moves node {source!r:.40}, which does not exist")
        node, sampler = self._places[source], pick(samplers, record["sampler"], "samplers")
        interpolation = sampler.get("interpolation", "LINEAR")
        if interpolation not in INTERPOLATIONS:
            raise Malformed(f"the interpolation {interpolation!r:.40} is not valid")
        times = self._timelines[sampler["input"]][0]
        rows = len(times) * (3 if interpolation == "CUBICSPLINE" else 1)
        if path == _VISIBLE:
            values = self._accessors.floats(sampler["output"], (1,), rows)
            self.switched.append(node)
            flags = values[1::3] if interpolation == "CUBICSPLINE" else values
            return Channel(node, "visibility", "STEP", times, (flags != 0).astype(np.float32))
        if path != "weights":
            values = self._accessors.keys(sampler["output"], _WIDTHS[path], rows)
        elif node in self._morphs:
            count = rows * len(self._morphs[node])
            values = np.reshape(self._accessors.keys(sampler["output"], 1, count), (rows, -1))
        else:
            return None  # the node is not drawn, or has nothing to morph
        return Channel(node, path, interpolation, times, values)
