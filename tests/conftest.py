import os
import subprocess
import sys

import pytest
from hypothesis import settings

from tecs.support import choose_freetype
from tests.desktop import desktop  # noqa: F401 (a fixture)

choose_freetype()  # before any test module imports ImageFont
# Tests draw few pixels with many shaders, so Mesa's software renderer should not optimize those.
os.environ.setdefault("GALLIVM_PERF", "nopt")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# Two processes work through the kernels from opposite ends. Each finds the other's in the cache.
FORWARDS = """
import voxolith as vx
with vx.App((8, 8), offscreen=True) as app:
    app.warm_up()
"""
BACKWARDS = """
import voxolith as vx
vx.generators.warm_up(everything=True)
with vx.App(headless=True) as app:
    for job in reversed(app.world.warm_up_jobs):
        job()
"""


def pytest_sessionstart(session):
    """Fill the kernel cache before there are workers, which would each compile all of it."""
    config = session.config
    if config.getoption("numprocesses", None) and not hasattr(config, "workerinput"):
        with subprocess.Popen([sys.executable, "-c", BACKWARDS], cwd=config.rootpath):
            subprocess.run([sys.executable, "-c", FORWARDS], cwd=config.rootpath, check=False)


@pytest.fixture(autouse=True, scope="session")
def keep_out_of_the_real_user_folder(tmp_path_factory):
    os.environ["TECS_USER_FOLDER"] = str(tmp_path_factory.mktemp("user"))
