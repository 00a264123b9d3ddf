"""Runs benchmarks in turn, and keeps their output. It goes on after a failure, and then fails."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import SHARED_MODELS, parser, print_table

RESULTS = Path(__file__).parents[1] / "bench-results"


def run(name: str, arguments: Sequence[str]) -> tuple[str, str, str]:
    print(f"\n## {name}", flush=True)
    command, started = [sys.executable, "-um", f"benchmarks.{name}", *arguments], time.monotonic()
    with (
        (RESULTS / f"{name}.md").open("w", buffering=1, encoding="utf-8") as kept,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        ) as process,
    ):
        assert process.stdout
        for line in process.stdout:
            print(line, end="", flush=True)
            kept.write(line)
    minutes = f"{(time.monotonic() - started) / 60:.1f}"
    print(f"\n{name} took {minutes} minutes.", flush=True)
    return name, minutes, "failed" if process.returncode else ""


def main() -> None:
    options = parser(__doc__)
    options.add_argument("names", nargs="+", help="modules of this package")
    given = options.parse_args()
    arguments = [str(given.datasets), *(["--full"] if given.full else [])]
    RESULTS.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        os.environ[SHARED_MODELS] = folder
        rows = [run(name, arguments) for name in given.names]
    print_table(f"The output is in {RESULTS}", ("benchmark", "minutes", ""), rows)
    if failed := [name for name, _, failure in rows if failure]:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
