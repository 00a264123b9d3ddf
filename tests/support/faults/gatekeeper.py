"""The services' side of `tests.support.gates`. It only delays work, or repeats a message."""

import time
from contextlib import suppress


def install(folder, arguments):
    def note(point):
        with (folder / f"{point}.reached").open("a") as reached:
            reached.write("x")

    def holds(point, name):
        with suppress(FileNotFoundError):
            return name >= (folder / f"{point}.gate").read_text()
        return False

    def guard(owner, function_name, place_of):
        function = getattr(owner, function_name)

        def guarded(*given):
            point, name = place_of(*given)
            if holds(point, name):
                note(point)
                while holds(point, name):
                    time.sleep(0.02)
            return function(*given)

        setattr(owner, function_name, guarded)

    from leafset_platform.plants import lifecycle as plants
    from leafset_platform.queue.broker import Broker

    send = Broker.send

    def send_as_told(*message, **options):
        send(*message, **options)
        if holds("messages", ""):
            note("messages")
            send(*message, **options)

    Broker.send = send_as_told
    guard(plants, "_store_files", lambda _, __, leaves: ("gateway", leaves[0].file.filename))
    if "gateway" in arguments:
        return

    from leafset_aggregation import fusion
    from leafset_ingestion import batch_rows
    from leafset_ingestion.unpacking import Unpacker
    from leafset_platform.workers.stages import _StageTask

    # So that a small batch has a middle to its unpacking.
    batch_rows._LEAVES_PER_STEP = 9
    guard(Unpacker, "_add", lambda _, step, *__: ("unpacking", step.leaves[0]["filename"]))
    guard(_StageTask, "_process", lambda _, leaf: (leaf.stage, leaf.filename))
    guard(fusion, "_finish", lambda _, plant, __: ("aggregation", plant.leaves[0].filename))
