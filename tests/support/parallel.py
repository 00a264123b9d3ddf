"""How `pytest -n auto`, which `make test` runs, shares the tests among its workers.

Each worker starts its own servers and services, and a start costs more than most tests do. So the
tests that share a service stay on one worker. Any other file goes whole to the next that is free.
"""

import os
from collections import defaultdict

import pytest

from leafset.system import available_cores

# The longest first, so that no worker is left with one when the others have finished.
_GROUPS = ("faults", "web", "stack", "embedded", "tests/released/test_upgrade.py")
_MOST_WORKERS = 6


def pytest_xdist_auto_num_workers():
    """One more than the cores, since a test of a service spends much of its time waiting."""
    return min(available_cores() + 1, _MOST_WORKERS)


def pytest_xdist_setupnodes():
    # With every core busy, BLAS threads would only spin while they wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return
    files = defaultdict(list)
    for item in items:
        files[item.nodeid.partition("::")[0]].append(item)
    groups = {name: [] for name in _GROUPS}
    for file, tests in sorted(files.items()):
        # A test that needs no service stays beside those of its file that do.
        usual = next(filter(None, map(_group_of, tests)), file)
        for test in tests:
            group = _group_of(test) or usual
            test.add_marker(pytest.mark.xdist_group(group))
            groups.setdefault(group, []).append(test)
    items[:] = [test for tests in groups.values() for test in tests]


def _group_of(test):
    if test.nodeid.startswith("tests/faults/"):
        return "faults"
    if test.nodeid.startswith("tests/web/"):
        return "web"
    mode = test.callspec.params.get("service") if hasattr(test, "callspec") else None
    used = (mode, *test.fixturenames)
    return next((name for name in ("stack", "embedded") if name in used), None)
