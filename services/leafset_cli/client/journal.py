"""Whether a submission starts or resumes. Which parts have arrived, the service knows."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from leafset.datasets.collection import Plant
from leafset.errors import OptionError
from leafset.model.file import load_model, model_path
from leafset.names.checklist import Checklist
from leafset.names.parsing import Synonyms
from leafset.serialising import Json, from_json, to_json
from leafset.system import cache_directory, write_whole
from leafset_cli.client.client import ServiceClient
from leafset_cli.client.parts import Part, known_problem
from leafset_cli.client.trouble import ServiceError
from leafset_cli.terminal.messages import say

Intent = Literal["start", "resume", "restart"]


@dataclass(frozen=True)
class Journal:
    fingerprint: str
    model_id: str
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    finished: bool = False

    @classmethod
    def load(cls, path: Path) -> "Journal | None":
        try:
            return from_json(cls, json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(to_json(self)).encode())

    def label(self, part: Part) -> str:
        return f"submit-{self.token}-{part.number}"


def journal_path(url: str, inputs: Iterable[Path | None]) -> Path:
    """Outside the collection, which may be read-only and must not change."""
    subject = ascii([url, *(str(path.resolve()) for path in inputs if path)])
    return (
        cache_directory() / "submissions" / f"{hashlib.sha256(subject.encode()).hexdigest()}.json"
    )


@dataclass(frozen=True)
class Submission:
    """All that decides the parts' content. `options` are those that differ from the defaults."""

    parts: Sequence[Part]
    options: Mapping[str, str]
    model: str | None
    synonyms: Synonyms
    checklist: Checklist | None = None

    @cached_property
    def fingerprint(self) -> str:
        names = self.checklist and sorted(self.checklist.names)
        choices = {"options": self.options, "model": self.model, "checklist": names}
        digest = hashlib.sha256(_encoded(choices))
        for part in self.parts:
            for plant in part.plants:
                digest.update(_encoded({"part": part.number, **self._described(plant)}))
        return digest.hexdigest()

    def _described(self, plant: Plant) -> Json:
        """A file counts by its name and size."""
        return {
            "plant_id": plant.plant_id,
            "label": plant.species,
            "accepted_name": plant.species and self.synonyms.accepted(plant.species).canonical,
            "leaves": [
                {
                    "entry": leaf.entry,
                    "size": leaf.size,
                    "marks": leaf.marks and to_json(leaf.marks),
                    "organ": leaf.organ,
                    "observation": to_json(leaf.observation),
                    "columns": leaf.manifest_row.columns,
                    "sendable": known_problem(leaf) is None,
                }
                for leaf in plant.leaves
            ],
        }


def _encoded(fields: Json) -> bytes:
    return json.dumps(fields, sort_keys=True).encode()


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
