"""`leafset models`. A running service follows each change with no restart."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table

from leafset_cli.deployments import DataDir, add_model_file, open_deployment
from leafset_cli.terminal import plain, say

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment

app = typer.Typer(help="Upload, list, activate and roll back models.", no_args_is_help=True)

ModelId = Annotated[str, typer.Argument(metavar="MODEL", help="A model's id or name.")]


@app.command("list")
def list_(data_dir: DataDir = None) -> None:
    """List the models. A star marks the active one."""
    table = Table("", "id", "name", "recipe", "species", "uploaded", box=None)
    for model in open_deployment(data_dir).models.page():
        table.add_row(
            "*" if model.active else "",
            model.id,
            plain(model.name),
            model.recipe,
            str(model.species_count),
            f"{model.created_at:%Y-%m-%d}",
        )
    Console().print(table)


@app.command()
def upload(
    file: Annotated[Path, typer.Argument(help="A model file from `leafset train`.")],
    name: Annotated[str | None, typer.Option(help="By default, its id.")] = None,
    activate: Annotated[bool, typer.Option("--activate", help="Also activate it.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Check and store a model file, and print its id."""
    deployment = open_deployment(data_dir, create=True)
    _announce(deployment, add_model_file(deployment, file, name), activate)


@app.command("add-starter")
def add_starter(
    activate: Annotated[bool, typer.Option("--activate", help="Also activate it.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Store this release's starter model, as after an upgrade, and print its id."""
    from leafset_platform import provisioning

    deployment = open_deployment(data_dir, create=True)
    _announce(deployment, provisioning.add_starter(deployment), activate)


@app.command()
def activate(model: ModelId, data_dir: DataDir = None) -> None:
    """Use a model for new identifications."""
    deployment = open_deployment(data_dir)
    deployment.models.activate(model)
    _say_active(deployment)


@app.command()
def rollback(data_dir: DataDir = None) -> None:
    """Activate the model that was active before this one."""
    deployment = open_deployment(data_dir)
    deployment.models.roll_back()
    _say_active(deployment)


@app.command()
def remove(model: ModelId, data_dir: DataDir = None) -> None:
    """Remove a model that is not active and that no identification uses."""
    open_deployment(data_dir).models.remove(model)
    say("Removed.")


def _announce(deployment: "Deployment", model_id: str, activate: bool) -> None:
    print(model_id)
    if activate:
        deployment.models.activate(model_id)
        _say_active(deployment)


def _say_active(deployment: "Deployment") -> None:
    say(f"The active model is {deployment.models.find(deployment.models.active_id()).name}.")
