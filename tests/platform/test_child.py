import os
import time

import psutil
import pytest

from leafset.errors import OptionError
from leafset.options import check_choice
from leafset_platform.workers.child import Child, Crash


def test_a_child_is_replaced_after_it_dies_and_kept_after_an_error():
    child = Child(timeout=120)
    first = child.call(os.getpid)
    with pytest.raises(OptionError, match="confidence"):
        child.call(check_choice, "confidence", "high", ())
    with pytest.raises(Crash, match="ValueError"):
        child.call(int, "leaf")
    assert child.call(os.getpid) == first != os.getpid()
    with pytest.raises(Crash, match="code 9"):
        child.call(os._exit, 9)
    assert child.call(os.getpid) != first


def test_a_child_that_hangs_is_killed():
    with pytest.raises(Crash, match="no answer"):
        Child(timeout=0.2).call(time.sleep, 600)


def test_a_background_child_yields_to_its_worker():
    child = Child(timeout=120, background=True)
    assert psutil.Process(child.call(os.getpid)).nice() != psutil.Process().nice()
