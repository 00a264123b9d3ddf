"""How commands find the deployment that they run or manage."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafset.errors import ModelError, OptionError
from leafset_cli.terminal.messages import say

if TYPE_CHECKING:
    from leafset_platform.deployment import Deployment

DEFAULT_DATA_DIR = Path("leafset-data")

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
DataDir = Annotated[
    Path | None,
    typer.Option(
        envvar="LEAFSET_DATA_DIR",
        help="The folder of `leafset serve`. Without it: the services at LEAFSET_DATABASE_URL "
        "if that is set, else ./leafset-data.",
        show_default=False,
    ),
]


def five_services(*, durable: bool = True) -> "Deployment":
    from leafset_platform.deployment import Deployment
    from leafset_platform.settings import Backends, Settings, from_environment

    return Deployment.distributed(
        from_environment(Settings), from_environment(Backends), durable=durable
    )


def open_deployment(data_dir: Path | None, *, create: bool = False) -> "Deployment":
    """Says which deployment it is. With `create`, a folder that has none gets a new one."""
    if _means_five_services(data_dir):
        deployment = five_services()
        _announce(_database_of(deployment), new=False)
        return deployment
    return open_folder(data_dir or DEFAULT_DATA_DIR, create=create)


def migrate_deployment(data_dir: Path | None) -> "Deployment":
    if not _means_five_services(data_dir):
        return open_deployment(data_dir, create=True)
    deployment = five_services()
    _announce(_database_of(deployment), new=_provision(deployment))
    return deployment


def open_folder(folder: Path, *, create: bool) -> "Deployment":
    """An embedded deployment, upgraded on the way."""
    from leafset_platform.deployment import DATABASE_FILE, Deployment
    from leafset_platform.settings import Settings, from_environment

    if not create and not (folder / DATABASE_FILE).is_file():
        raise OptionError(
            "no_deployment",
            f"there is no deployment in {folder.resolve()}; give the --data-dir of "
            "`leafset serve`, or for five services set LEAFSET_DATABASE_URL",
        )
    deployment = Deployment.embedded(from_environment(Settings), folder)
    _announce(str(folder.resolve()), new=_provision(deployment))
    return deployment


def mention_newer_starter(deployment: "Deployment") -> None:
    from leafset_platform.provisioning import starter_is_outdated

    if starter_is_outdated(deployment):
        say("This release has a newer starter model: `leafset models add-starter --activate`.")


def add_model_file(
    deployment: "Deployment", path: Path, name: str | None = None, client_id: str | None = None
) -> str:
    """A starter that is new here is stored under its own name, unless `name` gives another."""
    from leafset.model.file import model_from_bytes, model_path
    from leafset_platform.models.weights import weights_at_hand

    try:
        data = model_path(path).read_bytes()
        model, models = model_from_bytes(data), deployment.models
        catalogue = models.catalogue(client_id)
        if name is None and model.id not in catalogue and model_path(path) != path:
            name = catalogue.unused_name(path.name)
        offered = weights_at_hand(deployment.blobs, model.spec)
        return models.add(data, name, client_id, rename=True, offered=offered)[0]
    except OSError as error:
        raise ModelError("model_not_found", f"{path}: {error.strerror}") from None
    except ModelError as error:
        raise ModelError(error.code, f"{path}: {error.message}") from None


def _means_five_services(data_dir: Path | None) -> bool:
    return data_dir is None and bool(os.environ.get("LEAFSET_DATABASE_URL"))


def _database_of(deployment: "Deployment") -> str:
    """With no password, which may also be among the URL's options."""
    url = deployment.database.engine.url
    host = url.query.get("host") or url.host or "localhost"
    return f"the database {url.database} at {host}" + (f", port {url.port}" if url.port else "")


def _announce(place: str, *, new: bool) -> None:
    if new:
        say(f"Made a new deployment in {place}.", "yellow")
    else:
        say(f"Using the deployment in {place}.")


def _provision(deployment: "Deployment") -> bool:
    """True if the deployment is new."""
    from leafset_platform.provisioning import provision
    from leafset_training.tracing import trace_pictures

    is_new = provision(deployment)
    trace_pictures(deployment)
    return is_new
