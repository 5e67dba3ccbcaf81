import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not os.environ.get("GAZEARM_DATA"):
        pytest.skip("needs real recordings: set GAZEARM_DATA to their folder")
    return Path(os.environ["GAZEARM_DATA"]).resolve()


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keep profiles and logs out of the real data folder."""
    monkeypatch.setenv("GAZEARM_HOME", str(tmp_path / "home"))
