"""Reads at 100,000 plants, or with --full at a million, in SQLite and in PostgreSQL."""

import tempfile
from pathlib import Path

from benchmarks.common import parser, print_table
from benchmarks.growth.look_alikes import LookAlikes
from benchmarks.growth.reads import measure
from benchmarks.growth.stock import grow, identify_seeds
from leafset_platform.deployment import Deployment
from leafset_platform.settings import Settings
from tests.support.servers import run_servers
from tests.support.service import connect_to

if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    count = 1_000_000 if arguments.full else 100_000
    with tempfile.TemporaryDirectory() as folder, run_servers(fsync=False) as servers:
        seeds, look_alikes = identify_seeds(arguments.datasets, Path(folder)), LookAlikes(count)
        of_sqlite, of_postgresql = (
            dict(measure(deployment, grow(deployment, seeds, count, look_alikes)))
            for deployment in (
                Deployment.embedded(Settings(), Path(folder, "data")),
                connect_to(servers.new_namespace()),
            )
        )
    rows = ((name, figure, of_postgresql[name]) for name, figure in of_sqlite.items())
    print_table(f"At {count:,} plants: median / slowest", ("", "SQLite", "PostgreSQL"), rows)
