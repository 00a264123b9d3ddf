"""Sends the checklist and the parts that the service lacks, a few ahead of its work."""

import hashlib
import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from leafset.errors import OptionError
from leafset.names.checklist import Checklist
from leafset.names.parsing import parse_name
from leafset.serialising import Json
from leafset.workflows.progress import Progress
from leafset_cli.client.client import ServiceClient
from leafset_cli.client.journal import Journal
from leafset_cli.client.manifests import PartManifest
from leafset_cli.client.parts import Part
from leafset_cli.client.trouble import ServiceError
from leafset_cli.loading import announce_checklist, announced_checklist
from leafset_cli.terminal.messages import say

# Enough to keep the service busy during an upload, without filling its backlog.
_PARTS_AHEAD = 3
_FIRST_POLL_SECONDS = 0.1
_LONGEST_POLL_SECONDS = 2
# The end of a batch is then noticed at most a seventh late.
_POLL_GROWTH = 1.15
_LONGEST_STEM = 55


@dataclass(frozen=True)
class Sending:
    client: ServiceClient
    journal: Journal
    parts: Sequence[Part]
    options: Mapping[str, str]
    manifest_of: Callable[[Part], PartManifest]
    name: str

    def run(self, progress: Progress) -> dict[int, Json]:
        """Gives each part's finished batch. A part with no readable leaf has none."""
        batches: dict[int, Json] = {}

        def wait_until_at_most(limit: int) -> None:
            pause = _FIRST_POLL_SECONDS
            while len(unfinished := [n for n in batches if batches[n]["status"] != "done"]) > limit:
                time.sleep(pause)
                pause = min(_POLL_GROWTH * pause, _LONGEST_POLL_SECONDS)
                for number in unfinished:
                    batches[number] = self._follow(number, batches[number]["id"])
                self._report(batches, progress)

        for part in self.parts:
            if part.entry_names:
                wait_until_at_most(_PARTS_AHEAD - 1)
                batches[part.number] = self._resume(part) or self._send(part)
                self._report(batches, progress)
        wait_until_at_most(0)
        return batches

    def _resume(self, part: Part) -> Json | None:
        batch = self.client.find_batch(self.journal.label(part))
        stopped = batch and batch["status"] in ("failed", "cancelled")
        return self.client.retry_batch(batch["id"]) if batch and stopped else batch

    def _send(self, part: Part) -> Json:
        place = f"part {part.number} of {len(self.parts)}"
        manifest = self.manifest_of(part)
        with tempfile.TemporaryFile() as archive:
            part.write_archive(archive)
            megabytes = archive.tell() / 1e6
            archive.flush()
            batch = self.client.send_batch(
                self.journal.label(part),
                f"{self.name}, {place}.zip",
                archive,
                manifest.data,
                {**self.options, **manifest.fields, "model": self.journal.model_id},
            )
        say(f"Sent {place} ({megabytes:,.1f} MB).", "dim")
        return batch

    def _follow(self, number: int, batch_id: str) -> Json:
        batch = self.client.batch(batch_id)
        if batch["status"] == "cancelled":
            raise ServiceError("cancelled", f"part {number} was cancelled on the service")
        if batch["status"] == "failed":
            code, cause = batch["error"]["code"], batch["error"]["message"]
            raise ServiceError(code, f"part {number} failed: {cause}")
        return batch

    def _report(self, batches: Mapping[int, Json], progress: Progress) -> None:
        finished = sum(
            len(self.parts[number - 1].plants)
            if batch["status"] == "done"
            else batch["done"] + batch["failed"]
            for number, batch in batches.items()
        )
        progress("Identifying plants", finished, sum(len(part.plants) for part in self.parts))


def find_checklist(client: ServiceClient, given: Path) -> Checklist:
    """A file, or else a list that the service has under that name."""
    is_name = not given.exists() and given.name == str(given)
    if is_name and (stored := client.find_checklist(given.name)):
        return _as_checklist(stored)
    return announced_checklist(given)


def _as_checklist(stored: Json) -> Checklist:
    synonyms = stored["synonyms"]
    return Checklist(stored["name"], (*stored["species"], *synonyms), synonyms=synonyms)


def _digest(checklist: Checklist) -> str:
    return hashlib.sha256(ascii(sorted(checklist.names)).encode()).hexdigest()[:8]


def store_checklist(client: ServiceClient, checklist: Checklist, model_id: str) -> str:
    """Gives its name on the service, and tells which of its species the model lacks."""
    name = re.sub(r"[^\w ._'(),-]", "_", checklist.name)[:_LONGEST_STEM].strip(" .") or "checklist"
    stored = client.find_checklist(name, model_id)
    if stored and not _is_same(stored, checklist):
        name, stored = f"{name}-{_digest(checklist)}", None
    stored = stored or client.put_checklist(name, checklist, model_id)
    if not stored["known_count"]:
        raise OptionError(
            "checklist_without_species",
            f"the model knows none of the species on the checklist {checklist.name}",
        )
    announce_checklist(name, stored["known_count"], stored["missing"])
    return name


def _is_same(stored: Json, checklist: Checklist) -> bool:
    theirs, ours = (
        {parse_name(x).key for x in names}
        for names in (_as_checklist(stored).names, checklist.names)
    )
    return theirs == ours
