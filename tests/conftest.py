import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("REFGAME_REFERENCE_DATA")
    if not folder:
        pytest.skip("REFGAME_REFERENCE_DATA is unset; that data may not be redistributed")
    return Path(folder).resolve()
