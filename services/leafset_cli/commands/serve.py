"""`leafset serve`: all the services in one process, on SQLite and a folder."""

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
from leafset_cli.terminal.activation import (
    Yes,
    activation,
    mention_own_models,
    switch_model,
    usual_model,
)
from leafset_cli.terminal.messages import say

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    data_dir: Annotated[
        Path, typer.Option(envvar="LEAFSET_DATA_DIR", help="Where records and images are kept.")
    ] = DEFAULT_DATA_DIR,
    model: Annotated[
        Path | None,
        typer.Option(
            help="Add and activate a model file, `starter` or `starter-careful`.",
            show_default=False,
        ),
    ] = None,
    require_keys: Annotated[
        bool,
        typer.Option("--require-keys", help="Ask for keys on loopback too, as behind a proxy."),
    ] = False,
    yes: Yes = False,
) -> None:
    """Run the whole service in one process. On loopback it needs no key."""
    from leafset_aggregation.sweeper import reclaim_all
    from leafset_gateway.app import create_app, run_server
    from leafset_gateway.http.middleware import is_loopback
    from leafset_platform.clients.lifecycle import create_first_key, ensure_client
    from leafset_platform.clients.roles import DEFAULT_CLIENT, Caller
    from leafset_platform.queue.names import ALL_SERVICES

    listener = listen_on(host, port)
    deployment = open_folder(data_dir, create=True)
    if model:
        _activate_file(deployment, model, yes)
    reclaim_all(deployment)

    say("Loading the encoder. The first start downloads it.")
    workers = [create_worker(deployment, service) for service in ALL_SERVICES]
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


def _activate_file(deployment: "Deployment", file: Path, yes: bool) -> None:
    """Under the file's name, with a number if an earlier model has it, as after training again."""
    from leafset.model.file import STARTERS, load_model

    catalogue = deployment.models.catalogue()
    name = None if load_model(file).id in catalogue else catalogue.unused_name(file.stem)
    model_id = add_model_file(deployment, file, name)
    # A restart with the same file must not take anyone off the model that they have trained.
    if model_id != deployment.models.active_id():
        # To replace the starter is what the option is for.
        old = usual_model(deployment)
        expected = old.named_as_starter or old.name in STARTERS
        switch_model(deployment, activation(deployment, model_id), yes=yes or expected)


def _introduce(deployment: "Deployment", host: str, port: int) -> None:
    active = usual_model(deployment)
    say(f"Model {active.name}, {active.species_count} species. {active.description}".strip())
    mention_own_models(deployment)
    mention_newer_starter(deployment)
    say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port} (API reference: /docs)")
