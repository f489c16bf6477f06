import os

import pytest
from hypothesis import settings

from tecs.support import choose_freetype
from tests.desktop import desktop  # noqa: F401 (a fixture)

choose_freetype()  # before any test module imports ImageFont
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def keep_out_of_the_real_user_folder(tmp_path_factory):
    os.environ["TECS_USER_FOLDER"] = str(tmp_path_factory.mktemp("user"))
