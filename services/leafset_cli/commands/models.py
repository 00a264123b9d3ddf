"""`leafset models`. A running service follows each change with no restart."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table

from leafset_cli.deployments import DataDir, add_model_file, open_deployment
from leafset_cli.terminal.activation import DryRun, Yes, switch_model, usual_model_id
from leafset_cli.terminal.messages import plain, say

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment

app = typer.Typer(
    help="Upload, download, list, activate and roll back models.", no_args_is_help=True
)

ModelId = Annotated[str, typer.Argument(metavar="MODEL", help="A model's id or name.")]


@app.command("list")
def list_(data_dir: DataDir = None) -> None:
    """List the models. A star marks the active one; a plus, one that some clients use."""
    deployment = open_deployment(data_dir)
    models, usual = deployment.models, usual_model_id(deployment)
    stored, in_use = models.page(), models.activations().active.values()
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
    activate: Annotated[bool, typer.Option("--activate", help="Also activate it.")] = False,
    data_dir: DataDir = None,
    yes: Yes = False,
) -> None:
    """Check and store a model file for every client, and print its id."""
    deployment = open_deployment(data_dir, create=True)
    _announce(deployment, add_model_file(deployment, file, name), activate, yes)


@app.command("add-starter")
def add_starter(
    activate: Annotated[bool, typer.Option("--activate", help="Also activate it.")] = False,
    data_dir: DataDir = None,
    yes: Yes = False,
) -> None:
    """Store this release's starter model, as after an upgrade, and print its id."""
    from leafset_platform import provisioning

    deployment = open_deployment(data_dir, create=True)
    _announce(deployment, provisioning.add_starter(deployment), activate, yes)


@app.command()
def download(
    model: ModelId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    data_dir: DataDir = None,
) -> None:
    """Write a stored model to a file, such as one that a training made."""
    models = open_deployment(data_dir).models
    output.write_bytes(models.read_file(models.find(model).id))
    say(f"Wrote {output}.")


@app.command()
def activate(
    model: ModelId, data_dir: DataDir = None, yes: Yes = False, dry_run: DryRun = False
) -> None:
    """Use a model for new identifications: its owner's if a training made it, else everyone's."""
    deployment = open_deployment(data_dir)
    switch_model(deployment, partial(deployment.models.activate, model), yes=yes, dry_run=dry_run)


@app.command()
def rollback(data_dir: DataDir = None, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Undo the last activation."""
    deployment = open_deployment(data_dir)
    switch_model(deployment, deployment.models.roll_back, yes=yes, dry_run=dry_run)


@app.command()
def remove(model: ModelId, data_dir: DataDir = None) -> None:
    """Remove a model that is not active and that no identification uses."""
    open_deployment(data_dir).models.remove(model)
    say("Removed.")


def _announce(deployment: "Deployment", model_id: str, activate: bool, yes: bool) -> None:
    print(model_id, flush=True)
    if activate:
        switch_model(deployment, partial(deployment.models.activate, model_id), yes=yes)
