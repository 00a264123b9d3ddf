"""Runs deploy/backup.sh."""

import os
import subprocess
from pathlib import Path

from tests.support.servers import find_program, programs_path

BACKUP = Path(__file__).parents[2] / "deploy/backup.sh"


def backup_environment(namespace):
    find_program("rclone")
    return {**os.environ, **namespace, "PATH": programs_path()}


def backup(namespace, *arguments):
    environment = backup_environment(namespace)
    return subprocess.run([BACKUP, *arguments], env=environment, capture_output=True, text=True)


def succeed(namespace, *arguments):
    run = backup(namespace, *arguments)
    assert run.returncode == 0, run.stderr
    return run.stderr


def refusal(namespace, *arguments):
    run = backup(namespace, *arguments)
    assert run.returncode != 0, run.stderr
    return run.stderr


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
