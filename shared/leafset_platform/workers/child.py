"""A supervised process for decoding and encoding, so that a bad image cannot kill its worker."""

import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import TypeVar, TypeVarTuple, cast

from leafset.errors import LeafsetError
from leafset_platform.pacing import Abandoned, give_way

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

__all__ = ["Child", "Connection", "Crash", "lower_priority"]

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

_BACKGROUND_NICENESS = 10
_POLL_SECONDS = 0.25
# The one that a child is part way through.
_iterators: list[Iterator[object]] = []


class Crash(Exception):
    """The child died, hung, or raised something that nobody expected."""


class Child:
    """Starts on first use, and again after a crash. Serves one thread."""

    def __init__(self, timeout: float, *, background: bool = False) -> None:
        self._timeout = timeout
        self._background = background
        self._running: tuple[BaseProcess, Connection] | None = None
        self._prepared: object = None

    def call(self, function: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        """Raises the function's own `LeafsetError`, or `Crash`."""
        return cast(_Result, self._exchange(function, arguments, self._timeout))

    def iterate(
        self, function: Callable[[*_Arguments], Iterator[_Result]], *arguments: *_Arguments
    ) -> Iterator[_Result]:
        """What the iterator holds stays in the child, and one item at a time comes here."""
        self._exchange(_begin, (function, *arguments), self._timeout)
        while found := self.call(_take_next):
            yield cast(_Result, found[0])

    def prepare(self, function: Callable[[*_Arguments], object], *arguments: *_Arguments) -> None:
        """Makes a call with no time limit, unless it was this process's last preparation."""
        self._pipe()
        if self._prepared != (function, arguments):
            self._exchange(function, arguments, None)
            self._prepared = (function, arguments)

    def close(self) -> None:
        if self._running:
            self._kill()

    def _exchange(self, function: object, arguments: object, timeout: float | None) -> object:
        pipe = self._pipe()
        try:
            pipe.send((function, arguments))
            started = time.monotonic()
            while not pipe.poll(_POLL_SECONDS):
                give_way()
                if timeout is not None and time.monotonic() - started > timeout:
                    self._kill()
                    raise Crash(f"no answer within {timeout:g} seconds")
            result, error = pipe.recv()
        except Abandoned:
            self._kill()
            raise
        except (EOFError, OSError):
            raise Crash(f"the process ended with code {self._kill()}") from None
        if error:
            raise error
        return result

    def _pipe(self) -> Connection:
        if self._running is None or not self._running[0].is_alive():
            # Spawned, since a fork would copy this process's threads' locks.
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._background), daemon=True)
            process.start()
            theirs.close()
            self._running, self._prepared = (process, ours), None
        return self._running[1]

    def _kill(self) -> int | None:
        assert self._running
        process, pipe = self._running
        self._running = None
        pipe.close()
        process.kill()
        process.join()
        return process.exitcode


def _serve(pipe: Connection, background: bool) -> None:
    # Ctrl-C reaches the whole process group. The child ends when its parent does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if background:
        lower_priority(_BACKGROUND_NICENESS)
    try:
        while True:
            pipe.send(_attempt(*pipe.recv()))
    except (EOFError, OSError):
        return


def lower_priority(niceness: int) -> None:
    """Of this process, and the threads that it starts from now on."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)


def _begin(function: Callable[..., Iterator[object]], *arguments: object) -> None:
    _iterators[:] = [function(*arguments)]


def _take_next() -> list[object]:
    return list(islice(_iterators[0], 1))


def _attempt(
    function: Callable[..., object], arguments: tuple[object, ...]
) -> tuple[object, Exception | None]:
    try:
        return function(*arguments), None
    except LeafsetError as error:
        return None, error
    except Exception:
        return None, Crash(traceback.format_exc())
