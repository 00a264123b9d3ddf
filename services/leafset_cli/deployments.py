"""How commands find the deployment that they run or manage."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafset.errors import ModelError
from leafset_cli.terminal import say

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


def open_deployment(data_dir: Path | None) -> "Deployment":
    """An embedded deployment is made or upgraded on the way, as `leafset serve` would."""
    from leafset_platform.deployment import Deployment
    from leafset_platform.provisioning import provision
    from leafset_platform.settings import Settings, from_environment

    if data_dir is None and os.environ.get("LEAFSET_DATABASE_URL"):
        return five_services()
    deployment = Deployment.embedded(from_environment(Settings), data_dir or DEFAULT_DATA_DIR)
    provision(deployment)
    return deployment


def mention_newer_starter(deployment: "Deployment") -> None:
    from leafset_platform.provisioning import starter_is_outdated

    if starter_is_outdated(deployment):
        say("This release has a newer starter model: `leafset models add-starter --activate`.")


def add_model_file(deployment: "Deployment", path: Path, name: str | None = None) -> str:
    try:
        return deployment.models.add(path.read_bytes(), name)[0]
    except OSError as error:
        raise ModelError("model_not_found", f"{path}: {error.strerror}") from None
    except ModelError as error:
        raise ModelError(error.code, f"{path}: {error.message}") from None
