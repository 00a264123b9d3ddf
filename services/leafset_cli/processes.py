"""What the long-running commands share."""

import ctypes
import gc
import platform
import signal
import socket
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from leafset.errors import OptionError

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment
    from leafset_platform.queue.names import Service
    from leafset_platform.workers.worker import Worker

# The options of glibc's `mallopt`.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_KEPT_BYTES = 2_000_000


def begin_service(name: str) -> None:
    """JSON logs, and an orderly exit on SIGINT and SIGTERM."""
    from threadpoolctl import threadpool_limits

    from leafset_platform.logs import log_as_json
    from leafset_platform.storage.scratch import remove_abandoned_folders

    log_as_json(name)
    remove_abandoned_folders()
    # Idle BLAS threads spin, and take the cores from the encoder.
    threadpool_limits(1, user_api="blas")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    if sys.platform == "win32":
        # Service managers there send Ctrl-Break.
        signal.signal(signal.SIGBREAK, lambda *_: sys.exit(0))
    # A thread that wakes waits this long for a busy one, hundreds of times in one request.
    sys.setswitchinterval(0.0005)
    # Spares every later collection a walk over the modules.
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        _return_freed_memory()


def _return_freed_memory() -> None:
    """Each thread would keep the most that it has ever needed, and a service has dozens."""
    glibc = ctypes.CDLL(None)
    glibc.mallopt(_ARENA_MAX, 1)
    glibc.mallopt(_MMAP_THRESHOLD, _KEPT_BYTES)
    glibc.mallopt(_TRIM_THRESHOLD, 2 * _KEPT_BYTES)
    glibc.malloc_trim(0)
    # Unlike a command, a service must not let garbage wait: it may hold uploads.
    gc.set_threshold(700)


def create_worker(deployment: "Deployment", service: "Service") -> "Worker":
    worker: Worker = import_module(f"leafset_{service}.worker").create_worker(deployment)
    return worker


def listen_on(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise OptionError(
            "invalid_setting", f"cannot listen on {host}, port {port}: {error.strerror}"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
