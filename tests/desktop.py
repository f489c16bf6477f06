"""A virtual X display, for the tests that need a real window."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab

from tests.corpus import ROOT


class Desktop:
    def __init__(self, display):
        self.display = display
        self.env = os.environ | {"DISPLAY": display}
        self.processes = []

    def start(self, arguments, **options):
        """Run Python with these arguments on this display. It is ended with the test."""
        options = {"cwd": ROOT, "text": True, "env": self.env} | options
        self.processes.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return self.processes[-1]

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def window(self, title):
        """Wait for a window, put it at the top left, give it the keyboard, and return its id."""
        window = self.xdotool("search", "--sync", "--onlyvisible", "--name", title).split()[0]
        self.xdotool("windowmove", window, 0, 0, "windowfocus", window)
        return window

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB"))

    def wait_for(self, condition, what="the condition", seconds=120):
        """Return the first true result of `condition`."""
        end = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < end, f"Gave up waiting for {what}"
            time.sleep(0.05)
        return result


@pytest.fixture
def desktop():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("a real window needs Xvfb and xdotool")
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    server = subprocess.Popen([*command, "-noreset"], pass_fds=[write], stderr=subprocess.DEVNULL)
    os.close(write)
    with os.fdopen(read) as numbers:
        opened = Desktop(f":{numbers.readline().strip()}")
    yield opened
    for process in opened.processes:
        with process:  # closes its pipes, read or not, and waits
            process.kill()
    server.terminate()
    server.wait()
