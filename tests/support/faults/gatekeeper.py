"""The services' side of `tests.support.gates`. It only delays work, or repeats a message."""

import time
from contextlib import suppress

from leafset_platform import waypoints
from leafset_platform.queue.on_redis import CeleryBroker


def install(folder):
    def note(point):
        with (folder / f"{point}.reached").open("a") as reached:
            reached.write("x")

    def holds(point, name):
        with suppress(FileNotFoundError):
            return name >= (folder / f"{point}.gate").read_text()
        return False

    def wait_at_gate(point, name):
        if holds(point, name):
            note(point)
            while holds(point, name):
                time.sleep(0.02)

    send = CeleryBroker.send

    def send_as_told(*message, **options):
        send(*message, **options)
        if holds("messages", ""):
            note("messages")
            send(*message, **options)

    waypoints.observers.append(wait_at_gate)
    CeleryBroker.send = send_as_told
