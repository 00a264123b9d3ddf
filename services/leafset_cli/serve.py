"""`leafset serve`: all five services in one process, on SQLite and a folder."""

import re
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafset_cli.deployments import (
    DEFAULT_DATA_DIR,
    Host,
    Port,
    add_model_file,
    mention_newer_starter,
    open_folder,
)
from leafset_cli.processes import begin_service, create_worker, listen_on
from leafset_cli.terminal import say

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data_dir: Annotated[
        Path, typer.Option(envvar="LEAFSET_DATA_DIR", help="Where records and images are kept.")
    ] = DEFAULT_DATA_DIR,
    model: Annotated[
        Path | None, typer.Option(help="Add and activate this model file.", show_default=False)
    ] = None,
    require_keys: Annotated[
        bool,
        typer.Option("--require-keys", help="Ask for keys on loopback too, as behind a proxy."),
    ] = False,
) -> None:
    """Run the whole service in one process. On loopback it needs no key."""
    from leafset_aggregation.sweeper import reclaim_all
    from leafset_gateway.app import create_app, run_server
    from leafset_gateway.middleware import is_loopback
    from leafset_platform.clients.lifecycle import create_first_key, ensure_client
    from leafset_platform.clients.roles import DEFAULT_CLIENT, Caller
    from leafset_platform.queue.names import SERVICES

    listener = listen_on(host, port)
    deployment = open_folder(data_dir, create=True)
    if model:
        deployment.models.activate(add_model_file(deployment, model, _name(deployment, model)))
    reclaim_all(deployment)

    say("Loading the encoder. The first start downloads it.")
    workers = [create_worker(deployment, service) for service in SERVICES]
    for worker in workers:
        worker.warm_up()

    keyless = None
    if is_loopback(host) and not require_keys:
        keyless = Caller(ensure_client(deployment.database, DEFAULT_CLIENT), "admin")
    elif key := create_first_key(deployment.database):
        say("Keys are required. Here is the first, an admin's; it is not shown again:")
        print(key, flush=True)
    app = create_app(deployment, keyless)
    _introduce(deployment, host, listener.getsockname()[1])

    begin_service("embedded")
    try:
        for worker in workers:
            worker.start()
        run_server(app, listener)
    finally:
        for worker in workers:
            worker.stop()


def _name(deployment: "Deployment", file: Path) -> str | None:
    """The file's own, with a number if an earlier model has it, as after training again.

    A model that is stored already keeps the name that it has.
    """
    from leafset.model.file import load_model

    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", file.stem).strip("._-")[:56] or "model"
    taken = {text for model in deployment.models.page() for text in (model.id, model.name)}
    if load_model(file).id in taken:
        return None
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def _introduce(deployment: "Deployment", host: str, port: int) -> None:
    active = deployment.models.find(deployment.models.active_id())
    say(f"Model {active.name}, {active.species_count} species. {active.description}".strip())
    mention_newer_starter(deployment)
    say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port} (API reference: /docs)")
