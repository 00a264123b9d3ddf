"""`leafset keys`."""

from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from leafset_cli.deployments import DataDir, open_deployment
from leafset_cli.terminal.messages import plain, say
from leafset_platform.clients.roles import DEFAULT_CLIENT, Role

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(
    client: Annotated[
        str, typer.Argument(help="Who owns the records. A client's keys see the same ones.")
    ] = DEFAULT_CLIENT,
    role: Annotated[
        Role, typer.Option(help="admin also manages models; identify is safe in a web page.")
    ] = "client",
    data_dir: DataDir = None,
) -> None:
    """Print a new key. Only its hash is kept."""
    from leafset_platform.clients.lifecycle import create_key

    print(create_key(open_deployment(data_dir, create=True).database, client, role))


@app.command()
def first(data_dir: DataDir = None) -> None:
    """Print a new admin key, unless the deployment has ever had a key."""
    from leafset_platform.clients.lifecycle import create_first_key

    if key := create_first_key(open_deployment(data_dir, create=True).database):
        say("The first key, an admin's. It is not shown again:")
        print(key)
    else:
        say("This deployment has keys already; `leafset keys create` makes another.")


@app.command("list")
def list_(data_dir: DataDir = None) -> None:
    """List keys by id, with their client and role."""
    from leafset_platform.clients.records import list_keys

    table = Table("id", "client", "role", "created", "revoked", box=None)
    for key in list_keys(open_deployment(data_dir).database):
        dates = (f"{date:%Y-%m-%d}" if date else "" for date in (key.created_at, key.revoked_at))
        table.add_row(key.id, plain(key.client), key.role, *dates)
    Console().print(table)


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `leafset keys list`.")],
    data_dir: DataDir = None,
) -> None:
    """Revoke a key at once. Its client's records stay."""
    from leafset_platform.clients.lifecycle import revoke_key
    from leafset_platform.clients.revocations import reconcile_revocations

    deployment = open_deployment(data_dir)
    revoke_key(deployment.database, key_id)
    reconcile_revocations(deployment)
    say("Revoked.")
