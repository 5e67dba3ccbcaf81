import shutil

import pytest

from gazearm.study.design.protocol import Protocol
from gazearm.study.run.rehearsal import rehearse


@pytest.fixture(scope="session")
def small():
    return Protocol(
        title="Small",
        decoys=2,
        groups=[{"name": "slow", "size": 2, "person": "impaired"}, {"name": "quick", "size": 2}],
        conditions=[{"name": "reach", "trials": 2, "time_limit_s": 30}],
        fields=[{"name": "GMFCS", "choices": ["I", "II"]}, {"name": "age", "range": [0, 120]}, {"name": "remark"}],
    )


@pytest.fixture(scope="session")
def _rehearsed(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("rehearsed") / "log.sqlite"
    rehearse(small, path)
    return path


@pytest.fixture
def rehearsed(_rehearsed, tmp_path):
    """A copy of the small study's finished log."""
    return shutil.copy(_rehearsed, tmp_path / "log.sqlite")
