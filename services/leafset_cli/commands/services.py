"""`leafset gateway`, `worker` and `migrate`: the services as separate processes."""

import time
from pathlib import Path
from typing import Annotated

import typer

from leafset.errors import EncoderError
from leafset_cli.deployments import (
    DataDir,
    Host,
    Port,
    five_services,
    mention_newer_starter,
    migrate_deployment,
)
from leafset_cli.processes import begin_service, create_worker, listen_on
from leafset_cli.terminal.messages import say
from leafset_platform.errors import Unavailable
from leafset_platform.logs import log
from leafset_platform.queue.names import Service

_WARM_UP_RETRY_SECONDS = 5


def gateway(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the HTTP API, on PostgreSQL, Redis and S3. It always requires keys."""
    from leafset_gateway.app import create_app, run_server

    app = create_app(five_services())
    listener = listen_on(host, port)
    begin_service("gateway")
    log("listening", host=host, port=listener.getsockname()[1])
    run_server(app, listener)


def worker(
    service: Annotated[Service, typer.Argument(help="The service to run.")],
    heartbeat_file: Annotated[
        Path | None, typer.Option(help="Touched every second while healthy.", show_default=False)
    ] = None,
) -> None:
    """Run one worker. Start as many of each as the load needs."""
    # What a worker writes can be computed again, so it need not wait for the disk.
    running = create_worker(five_services(durable=False), service)
    begin_service(service)
    while True:
        try:
            running.warm_up()
            break
        except (Unavailable, EncoderError) as outage:
            running.report_outage(outage)
            time.sleep(_WARM_UP_RETRY_SECONDS)
    try:
        running.start(heartbeat_file)
        log("ready")
        # Unlike a wait on a lock, a sleep hears Ctrl-C on Windows too.
        while True:
            time.sleep(3600)
    finally:
        running.stop()


def migrate(data_dir: DataDir = None) -> None:
    """Create or upgrade the tables and the bucket. A new deployment gets the starter model."""
    deployment = migrate_deployment(data_dir)
    active = deployment.models.find(deployment.models.active_id())
    say(f"Up to date. The active model is {active.name}.")
    mention_newer_starter(deployment)
