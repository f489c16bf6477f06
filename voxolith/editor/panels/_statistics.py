"""Draw calls, triangles, memory and the time of each system, read a few times a second."""

import sys
import time
from collections import deque

import numpy as np
from imgui_bundle import imgui

from .._widgets import printable
from .._workbench import Workbench

_REFRESH = 0.25  # seconds


def _size(count: float) -> str:
    return f"{count / 2**20:,.1f} MiB" if count >= 2**20 else f"{count / 2**10:,.1f} KiB"


def _peak_memory() -> str:
    if sys.platform == "win32":
        return "unknown"
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return _size(peak if sys.platform == "darwin" else peak * 1024)


class Statistics:
    """`groups` holds the figures on show, by heading."""

    def __init__(self, editor: Workbench) -> None:
        self._editor = editor
        self.groups: dict[str, dict[str, str]] = {}
        self._frames: deque[float] = deque(maxlen=90)
        self._last = (-2, 0.0)  # the number and time of the last frame that showed this
        self._age = 0.0

    def draw(self) -> None:
        number, now = imgui.get_frame_count(), time.perf_counter()
        shown_before = number == self._last[0] + 1
        if shown_before:
            self._frames.append((now - self._last[1]) * 1e3)
        self._last = (number, now)
        self._age += imgui.get_io().delta_time
        if self._age > _REFRESH or not shown_before:
            self._age, self.groups = 0.0, self._read()
        frames = np.array(self._frames or [0], np.float32)
        caption = f"{np.median(frames):.1f} ms a frame"
        top = float(frames.max()) * 1.6
        imgui.plot_lines("##frames", frames, 0, caption, 0, top, (-1, 44))
        for heading, figures in self.groups.items():
            imgui.separator_text(heading)
            for name, figure in figures.items():
                imgui.text_unformatted(printable(name))
                imgui.same_line(imgui.get_content_region_avail().x - imgui.calc_text_size(figure).x)
                imgui.text_unformatted(figure)

    def _read(self) -> dict[str, dict[str, str]]:
        editor, app = self._editor, self._editor.app
        stats, (draws, triangles) = app.stats, editor.overlays.sketch.cost()
        times = app.world.system_times() | {"editor": editor.seconds}
        slowest = sorted(times, key=times.__getitem__, reverse=True)
        return {
            "Drawing": {
                "Draw calls": f"{max(stats.draw_calls - draws, 0):,}",
                "Triangles": f"{max(stats.triangles - triangles, 0):,}",
                "Uploaded": _size(stats.uploaded_bytes),
            },
            "Memory": {"Voxel world": _size(app.voxels.nbytes), "Process, at most": _peak_memory()},
            "Systems": {name: f"{times[name] * 1e3:.2f} ms" for name in slowest},
        }
