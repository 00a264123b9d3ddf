"""`leafset models`. A running service follows each change with no restart."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table

from leafset.errors import OptionError
from leafset.wording import listed
from leafset_cli.deployments import DataDir, add_model_file, open_deployment
from leafset_cli.destinations import check_destinations
from leafset_cli.terminal import activation
from leafset_cli.terminal.activation import Change, DryRun, Yes
from leafset_cli.terminal.messages import plain, say

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment

app = typer.Typer(
    help="Manage the models that all clients start with, or those of one client.",
    no_args_is_help=True,
)

ModelId = Annotated[str, typer.Argument(metavar="MODEL", help="A model's id or name.")]
Client = Annotated[
    str | None, typer.Option(help="Act for this client alone, as in `leafset keys list`.")
]
Activate = Annotated[bool, typer.Option("--activate", help="Also activate it.")]
AllClients = Annotated[
    bool, typer.Option("--all-clients", help="Also for the clients that chose their own model.")
]


@app.command("list")
def list_(client: Client = None, data_dir: DataDir = None) -> None:
    """List the models. A star marks the active one; a plus, one that some clients use."""
    from leafset_platform.clients.records import all_client_ids

    deployment = open_deployment(data_dir)
    models, client_id = deployment.models, _client_id(deployment, client)
    stored = models.page(client_id=client_id)
    usual = models.active_id(client_id) if client_id else activation.usual_model(deployment).id
    for each in () if client_id else all_client_ids(deployment.database):
        stored += [model for model in models.page(client_id=each) if model.owner]
    in_use = () if client_id else models.histories().active.values()
    owners = ["owner"] if any(model.owner for model in stored) else []
    table = Table("", "id", "name", "recipe", "species", "uploaded", *owners, box=None)
    for model in stored:
        table.add_row(
            "*" if model.id == usual else "+" if model.id in in_use else "",
            model.id,
            plain(model.name),
            model.recipe,
            str(model.species_count),
            f"{model.created_at:%Y-%m-%d}",
            *([plain(model.owner)] if model.owner else []),
        )
    Console().print(table)


@app.command()
def upload(
    file: Annotated[Path, typer.Argument(help="A model file, `starter` or `starter-careful`.")],
    name: Annotated[
        str | None, typer.Option(help="By default its id, or a starter's own name.")
    ] = None,
    activate: Activate = False,
    client: Client = None,
    data_dir: DataDir = None,
    yes: Yes = False,
) -> None:
    """Check and store a model file that every client can use, and print its id."""
    deployment = open_deployment(data_dir, create=client is None)
    client_id = _client_id(deployment, client)
    model_id = add_model_file(deployment, file, name, client_id)
    print(model_id, flush=True)
    if activate:
        _switch(deployment, activation.activation(deployment, model_id, client_id), yes)


@app.command("add-starter")
def add_starter(activate: Activate = False, data_dir: DataDir = None, yes: Yes = False) -> None:
    """Store this release's starter model, as after an upgrade, and print its id."""
    from leafset_platform import provisioning

    deployment = open_deployment(data_dir, create=True)
    model_id = provisioning.add_starter(deployment)
    print(model_id, flush=True)
    if activate:
        _switch(deployment, activation.activation(deployment, model_id), yes)


@app.command()
def download(
    model: ModelId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    client: Client = None,
    data_dir: DataDir = None,
) -> None:
    """Write a stored model to a file, such as one that a training made."""
    from leafset_platform.trainings.pictures import shown_file

    deployment = open_deployment(data_dir)
    owner = _whose(deployment, model, client)
    found = deployment.models.find(model, owner)
    check_destinations([], [], model=output)
    output.write_bytes(shown_file(deployment, found.id, owner))
    say(f"Wrote {output}.")


@app.command()
def activate(
    model: ModelId,
    client: Client = None,
    all_clients: AllClients = False,
    data_dir: DataDir = None,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Use a model for the clients that chose none, or for its owner if it is a client's own."""
    deployment = open_deployment(data_dir)
    client_id = _whose(deployment, model, client)
    if client_id and all_clients:
        raise OptionError(
            "invalid_request", "--all-clients needs a model that all can use, and no --client"
        )
    change = activation.activation(deployment, model, client_id, all_clients=all_clients)
    _switch(deployment, change, yes, dry_run)


@app.command()
def rollback(
    client: Client = None, data_dir: DataDir = None, yes: Yes = False, dry_run: DryRun = False
) -> None:
    """Undo this command's last activation or, with --client, that client's."""
    deployment = open_deployment(data_dir)
    change = activation.rollback(deployment, _client_id(deployment, client))
    _switch(deployment, change, yes, dry_run)


@app.command()
def remove(model: ModelId, client: Client = None, data_dir: DataDir = None) -> None:
    """Remove a model that is not active and that no identification uses."""
    deployment = open_deployment(data_dir)
    deployment.models.remove(model, _whose(deployment, model, client))
    say("Removed.")


def _switch(deployment: "Deployment", change: Change, yes: bool, dry_run: bool = False) -> None:
    activation.switch_model(deployment, change, yes=yes, dry_run=dry_run)
    if not dry_run:
        activation.tell_active_models(deployment)


def _client_id(deployment: "Deployment", name: str | None) -> str | None:
    from leafset_platform.clients.records import find_client

    return None if name is None else find_client(deployment.database, name)


def _whose(deployment: "Deployment", model: str, client: str | None) -> str | None:
    """The client that is named, or else the only one that has the model. None for a common one."""
    from leafset_platform.clients.records import all_client_ids, client_name

    database, catalogue = deployment.database, deployment.models.catalogue
    if client is not None or model in catalogue():
        return _client_id(deployment, client)
    owners = [each for each in all_client_ids(database) if model in catalogue(each)]
    if len(owners) > 1:
        names = listed(sorted(client_name(database, each) for each in owners))
        raise OptionError(
            "ambiguous_model", f"several clients have {model} ({names}); give --client"
        )
    return owners[0] if owners else None
