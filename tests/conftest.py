import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# As in the command: looking for garbage among the modules takes a fifth of the time to load them.
gc.set_threshold(20_000)

pytest.register_assert_rewrite("tests.support.drill")
pytest_plugins = [
    "tests.support.fixtures",
    "tests.support.garden",
    "tests.support.parallel",
    "tests.support.thorough",
]

# Not a URL, so a test that names no stand-in is refused before it can reach the real GBIF.
os.environ["LEAFSET_GBIF_URL"] = "unset-in-tests"
# Revoked keys are noted there.
_STATE = tempfile.TemporaryDirectory(prefix="leafset-state-")
os.environ["XDG_STATE_HOME"] = _STATE.name

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # For tests/support/faults/sitecustomize.py. Some thorough tests report times.
    if not config.option.thorough:
        os.environ["REMEMBER_FEATURES"] = "1"


def pytest_collection_finish():
    gc.freeze()


def _test_data(name):
    root = os.environ.get("LEAFSET_TEST_DATA")
    if not root:
        pytest.skip("set LEAFSET_TEST_DATA to a folder that holds datasets/ and inputs/")
    return Path(root).resolve() / name


@pytest.fixture(scope="session")
def datasets():
    return _test_data("datasets")


@pytest.fixture(scope="session")
def inputs():
    return _test_data("inputs")
