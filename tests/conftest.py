from hypothesis import settings

from tests.desktop import desktop  # noqa: F401 (a fixture)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
