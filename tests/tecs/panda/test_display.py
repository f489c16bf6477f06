"""The window: its libraries, its icon, and the signals that it leaves alone."""

import shutil
import signal
import subprocess

import pytest
from panda3d import core as p3d
from PIL import Image

from tecs import GraphicsError
from tecs.panda import _driver

ICON = """
import sys, tecs
from panda3d.core import load_prc_file_data
load_prc_file_data("", f"icon-filename {sys.argv[1]}")
tecs.App((64, 64), title="with an icon", quality="low").run()
"""


def test_a_step_runs_tasks_and_leaves_the_interrupt_handler_alone(voxolith_app):
    seen = []
    voxolith_app.step()
    voxolith_app.base.task_mgr.add(lambda task: seen.append(signal.getsignal(signal.SIGINT)))
    voxolith_app.step()
    assert seen == [signal.getsignal(signal.SIGINT)]


def test_a_missing_library_of_panda3d_is_not_blamed_on_the_display():
    notices = p3d.Notify.ptr().get_category("display")
    severity, notices.severity = notices.severity, p3d.NS_fatal
    try:
        with pytest.raises(GraphicsError, match="library libabsent is missing"):
            _driver.open_pipe("absent")
    finally:
        notices.severity = severity


@pytest.mark.skipif(not shutil.which("xprop"), reason="it needs xprop")
def test_an_x11_window_gets_the_icon(desktop, tmp_path):
    Image.new("RGBA", (2, 1), (0x11, 0x22, 0x33, 0x44)).save(tmp_path / "icon.png")
    desktop.start(["-c", ICON, tmp_path / "icon.png"])
    window = desktop.window("with an icon")

    def words():
        command = ["xprop", "-id", window, "-notype", "32x", " $0+", "_NET_WM_ICON"]
        said = subprocess.run(command, env=desktop.env, capture_output=True, text=True).stdout
        return said.replace(",", "").split()[1:] if "0x" in said else None

    assert desktop.wait_for(words) == ["0x2", "0x1", "0x44112233", "0x44112233"]
