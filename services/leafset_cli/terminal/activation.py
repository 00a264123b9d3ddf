"""Changing the active model from the command line, which loses no species without consent."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Annotated

import typer

from leafset.errors import OptionError
from leafset.wording import listed
from leafset_cli.terminal.messages import say, tell_notices
from leafset_platform.clients.roles import DEFAULT_CLIENT

if TYPE_CHECKING:
    from leafset.results.result import Notice
    from leafset_platform.deployment import Deployment
    from leafset_platform.models.lifecycle import Switch
    from leafset_platform.models.records import ModelSummary

Change = Callable[..., "Switch"]
"""The registry's `activate` or `roll_back`, ready to take `dry_run`."""

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead even if species are lost.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say which species would be lost.")]

# Scripts run on terminals too, and one that nobody watches must not hang.
_ANSWER_SECONDS = 30


def activation(
    deployment: "Deployment", model: str, client_id: str | None = None, *, all_clients: bool = False
) -> Change:
    all_clients = client_id is None and (all_clients or bool(_operator_alone(deployment)))
    activate = deployment.models.activate
    return partial(activate, model, client_id, by_operator=True, all_clients=all_clients)


def rollback(deployment: "Deployment", client_id: str | None) -> Change:
    alone, histories = _operator_alone(deployment), deployment.models.histories()
    chose = alone and alone in histories.by_client and not histories.of(alone)[-1].command_id
    return partial(deployment.models.roll_back, client_id or (alone if chose else None))


def switch_model(
    deployment: "Deployment", change: Change, *, yes: bool, dry_run: bool = False
) -> None:
    loses = _warn_of_losses(deployment, change(dry_run=True))
    if dry_run:
        say("Nothing was changed." if loses else "No species would be lost. Nothing was changed.")
        return
    if loses and not yes and not _agreed():
        raise OptionError("declined", "the active model was left as it is; --yes accepts the loss")
    change()


def tell_active_models(deployment: "Deployment") -> None:
    say(f"The active model is {usual_model(deployment).name}.")
    mention_own_models(deployment)


def usual_model(deployment: "Deployment") -> "ModelSummary":
    """The one that the only client uses, or else the one that all start with."""
    from leafset_platform.clients.records import all_client_ids

    client_ids = all_client_ids(deployment.database)
    client_id = client_ids[0] if len(client_ids) == 1 else None
    return deployment.models.find(deployment.models.active_id(client_id), client_id)


def mention_own_models(deployment: "Deployment") -> None:
    from leafset_platform.clients.records import client_name

    usual, models = usual_model(deployment), deployment.models
    for client_id, model_id in models.histories().active.items():
        if model_id != usual.id:
            whom = client_id and f"the client {client_name(deployment.database, client_id)}"
            say(f"For {whom or 'a new client'}, it is {models.find(model_id, client_id).name}.")


def _operator_alone(deployment: "Deployment") -> str | None:
    """The id of the operator's own client, if there is no other. Command and page then agree."""
    from leafset_platform.clients.records import all_client_ids, client_name

    match all_client_ids(deployment.database):
        case [only] if client_name(deployment.database, only) == DEFAULT_CLIENT:
            return only
    return None


def _warn_of_losses(deployment: "Deployment", switch: "Switch") -> bool:
    """True if there was something to warn of."""
    from leafset_platform.clients.records import all_client_ids, client_name
    from leafset_platform.models.losses import species_change

    losers: dict[Notice, list[str]] = {}
    client_ids: list[str | None] = [*all_client_ids(deployment.database)]
    for client_id in client_ids or [None]:
        if warning := species_change(deployment, switch, client_id).warning:
            names = losers.setdefault(warning, [])
            names += [client_name(deployment.database, client_id)] if client_id else []
    for warning, names in losers.items():
        tell_notices([warning])
        if names:
            say(f"That holds for: {listed(sorted(names))}.", "yellow")
    return bool(losers)


def _agreed() -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    say("Go on? [y/N]")
    answers: SimpleQueue[bytes] = SimpleQueue()
    # Not `input`: a thread that still holds the lock of sys.stdin would abort Python's exit.
    threading.Thread(target=lambda: answers.put(os.read(0, 1024)), daemon=True).start()
    with suppress(Empty):
        return answers.get(timeout=_ANSWER_SECONDS).strip().lower() in (b"y", b"yes")
    return False
