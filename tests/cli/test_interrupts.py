import signal
import subprocess
import sys

# Like a batch of images, it winds down by waiting for a thread; this one never ends.
STUCK = """
import signal, threading
from leafset_cli.main import app, main

@app.command()
def stuck():
    worker = threading.Thread(target=threading.Event().wait)
    worker.start()
    try:
        print("working", flush=True)
        threading.Event().wait()
    finally:
        print("winding down", flush=True)
        worker.join()

signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


def test_the_first_ctrl_c_winds_down_and_the_second_stops_at_once():
    command = [sys.executable, "-c", STUCK, "stuck"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            for expected in (b"working\n", b"winding down\n"):
                assert process.stdout.readline() == expected
                process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 130)
        finally:
            process.kill()
