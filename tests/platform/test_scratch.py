"""Large temporary files outlast neither their use nor a crash."""

import subprocess
import sys
import tempfile

from leafset_platform.storage.scratch import remove_abandoned_folders, scratch_folder

HOLDING = """
from leafset_platform.storage.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "index").touch()
    print(flush=True)
    input()
"""


def test_a_killed_process_leaves_nothing_and_a_running_one_keeps_its_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDING], **pipes) as other:
        other.stdout.readline()
        with scratch_folder() as own:
            (own / "index").touch()
            remove_abandoned_folders()
            assert len([*tmp_path.glob("*/index")]) == 2
        other.kill()
    assert len([*tmp_path.glob("*/index")]) == 1
    remove_abandoned_folders()
    assert not [*tmp_path.iterdir()]
