"""On the path of services under test. Makes the images of `tests.support.api` misbehave.

Such an image is a sound JPEG with an order after its end, which the features child obeys.
That child also remembers its work, since test after test sends the same few leaves.
"""

import os
import pickle
import re
import signal
import sys
import time
from functools import lru_cache
from pathlib import Path

if "--multiprocessing-fork" in sys.orig_argv:
    # Every child has this module. Only some need the features, which are slow to import.
    from leafset_platform.workers import child

    _attempt = child._attempt
    # The drills need work that takes time.
    _remembers = "REMEMBER_FEATURES" in os.environ and "FAULT_GATES" not in os.environ

    @lru_cache(maxsize=200)
    def _remembered(call):
        function, arguments = pickle.loads(call)
        return function(*arguments)

    def _obey_then_attempt(function, arguments):
        is_extraction = getattr(function, "__name__", "") == "extract_features"
        data = arguments[2] if is_extraction else b""
        match re.findall(rb"\nFAULT (\w+) ?(.*)\Z", data[-500:]):
            case [(b"crash", _)]:
                os.kill(os.getpid(), signal.SIGKILL)
            case [(b"kill_worker", _)]:
                os.kill(os.getppid(), signal.SIGKILL)
            case [(b"hold", gate)]:
                with Path(f"{gate.decode()}.reached").open("a") as reached:
                    reached.write("x")
                while not Path(gate.decode()).exists():
                    time.sleep(0.02)
        if is_extraction and _remembers:
            return _attempt(_remembered, [pickle.dumps((function, arguments))])
        return _attempt(function, arguments)

    child._attempt = _obey_then_attempt

elif "FAULT_GATES" in os.environ and {"serve", "gateway", "worker"} & set(sys.orig_argv):
    import gatekeeper

    gatekeeper.install(Path(os.environ["FAULT_GATES"]))
