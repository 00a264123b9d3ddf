"""Whether a run starts a submission or continues one, and with which model."""

from pathlib import Path
from typing import Literal

from leafset.errors import OptionError
from leafset.model.file import load_model, model_path
from leafset.serialising import Json
from leafset_cli.client.client import ServiceClient
from leafset_cli.client.journal import Journal, Submission
from leafset_cli.client.trouble import ServiceError
from leafset_cli.terminal.messages import say

Intent = Literal["start", "resume", "restart"]


def begin(
    client: ServiceClient,
    saved: Journal | None,
    submission: Submission,
    intent: Intent,
) -> tuple[Journal, Json]:
    """The journal, and the service's description of the model that every part is to use."""
    if intent == "resume" and saved:
        if submission.fingerprint != saved.fingerprint:
            raise OptionError(
                "submission_changed",
                "the files, the manifest or the options have changed since this submission began; "
                "put them back, or leave out --resume to send everything anew",
            )
        return saved, client.model(saved.model_id)
    if intent == "resume":
        say("There is nothing to resume, so this starts from the beginning.")
    first_part, model = submission.parts[0], submission.model
    repeats = saved and not saved.finished and submission.fingerprint == saved.fingerprint
    if intent == "start" and saved and repeats and client.find_batch(saved.label(first_part)):
        raise OptionError(
            "submission_unfinished",
            "some of this was sent before; add --resume to go on, or --restart to send it again",
        )
    described = _named_model(client, model) if model else client.active_model()
    return Journal(submission.fingerprint, described["id"]), described


def _named_model(client: ServiceClient, model: str) -> Json:
    """A file, as `identify` takes, stands for the same model on the service."""
    path = model_path(Path(model))
    if path.name != model or path.is_file():
        try:
            return client.model(load_model(path).id)
        except ServiceError as error:
            # An upgraded service keeps the starter that it had, under that name.
            if path == Path(model) or error.code != "model_not_found":
                raise
    return client.model(model)
