"""On the path of services under test. Makes the images of `tests.support.api` misbehave.

Such an image is a sound JPEG with an order after its end, which the features child obeys.
"""

import os
import re
import signal
import sys
import time
from pathlib import Path

if "--multiprocessing-fork" in sys.orig_argv:
    from leafset_features import extraction

    _extract = extraction.extract_features

    def _obey_then_extract(spec, threads, data, *rest):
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
        return _extract(spec, threads, data, *rest)

    extraction.extract_features = _obey_then_extract

elif "FAULT_GATES" in os.environ and {"serve", "gateway", "worker"} & set(sys.orig_argv):
    import gatekeeper

    gatekeeper.install(Path(os.environ["FAULT_GATES"]))
