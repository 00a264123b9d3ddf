"""Changing the active model from the command line, with a warning first if species are lost."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Annotated

import typer

from leafset.errors import OptionError
from leafset.wording import listed
from leafset_cli.terminal.messages import say, tell_notices

if TYPE_CHECKING:
    from leafset.results.result import Notice
    from leafset_platform.deployment import Deployment
    from leafset_platform.models.lifecycle import Switch

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even if species are lost.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say which species would be lost.")]

# Scripts run on terminals too, and one that nobody watches must not hang.
_ANSWER_SECONDS = 30


def switch_model(
    deployment: "Deployment", change: Callable[..., "Switch"], *, yes: bool, dry_run: bool = False
) -> None:
    """`change` is the registry's `activate` or `roll_back`, ready to take `dry_run`."""
    loses = warn_of_losses(deployment, change(dry_run=True))
    if dry_run:
        say("Nothing was changed." if loses else "No species would be lost. Nothing was changed.")
        return
    if loses and not yes and sys.stdin.isatty() and sys.stderr.isatty() and _declined():
        raise OptionError("declined", "the active model was left as it is")
    change()
    say(f"The active model is {deployment.models.find(usual_model_id(deployment)).name}.")
    mention_own_models(deployment)


def warn_of_losses(deployment: "Deployment", switch: "Switch") -> bool:
    """True if there was something to warn of."""
    from leafset_platform.clients.records import client_name
    from leafset_platform.models.losses import species_changes

    losers: dict[Notice, list[str]] = {}
    for client_id, change in species_changes(deployment, switch).items():
        if change.warning:
            names = losers.setdefault(change.warning, [])
            names += [client_name(deployment.database, client_id)] if client_id else []
    for warning, names in losers.items():
        tell_notices([warning])
        if names:
            say(f"That holds for: {listed(sorted(names))}.", "yellow")
    return bool(losers)


def usual_model_id(deployment: "Deployment") -> str:
    """The one that all clients use, even if the only client trained it. Else the common one."""
    from leafset_platform.clients.records import all_client_ids

    in_use = set(map(deployment.models.active_id, all_client_ids(deployment.database)))
    return in_use.pop() if len(in_use) == 1 else deployment.models.active_id()


def mention_own_models(deployment: "Deployment") -> None:
    from leafset_platform.clients.records import client_name

    usual = usual_model_id(deployment)
    for client_id, model_id in deployment.models.activations().active.items():
        if client_id and model_id != usual:
            client = client_name(deployment.database, client_id)
            say(f"For the client {client}, it is {deployment.models.find(model_id).name}.")


def _declined() -> bool:
    say(f"Go on? [Y/n] With no answer, it does in {_ANSWER_SECONDS} seconds.")
    answers: SimpleQueue[bytes] = SimpleQueue()
    # Not `input`: a thread that still holds the lock of sys.stdin would abort Python's exit.
    threading.Thread(target=lambda: answers.put(os.read(0, 1024)), daemon=True).start()
    with suppress(Empty):
        return answers.get(timeout=_ANSWER_SECONDS).strip().lower() not in (b"", b"y", b"yes")
    return False
