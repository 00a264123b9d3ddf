"""The features through the `leafset` command."""

import os
import subprocess
from pathlib import Path

from benchmarks.interfaces.clients import Caller
from benchmarks.interfaces.work import PHOTOS, Work
from benchmarks.region import serving, write_export
from tests.support.service import LEAFSET, run_embedded
from tests.support.stand_ins import run_stand_in


class Command:
    def __init__(self, work: Work, client: Caller) -> None:
        self.work, self._client = work, client
        self._submitted: Path | None = None

    def start(self) -> None:
        self._time("--help")

    def first_leaf(self) -> None:
        self.leaf()

    def serve(self) -> None:
        with run_embedded() as service:
            service.kill()
            with self.work.timed():
                service.start()

    def keys(self) -> None:
        self._time("keys", "list")

    def models(self) -> None:
        self._time("models", "list")

    def species(self) -> None:
        self._time("species")

    def leaf(self) -> None:
        self._time("identify", self.work.leaf())

    def plant(self) -> None:
        self._time("identify", "--same-plant", *self.work.plant())

    def collection(self) -> None:
        self._time("identify", "--groups", self.work.collection())

    def sort(self) -> None:
        self._time("identify", "--sort-into", self.work.path(), self.work.collection())

    def submit(self) -> None:
        self._submitted = self.work.collection()
        self._submit("--format", "jsonl")

    def resume_csv(self) -> None:
        self._resume("csv")

    def resume_xlsx(self) -> None:
        self._resume("xlsx")

    def resume_dwca(self) -> None:
        self._resume("dwca")

    def checklist(self) -> None:
        self._time("identify", self.work.scan(), "--checklist", self.work.checklist())

    def evaluate(self) -> None:
        self._time("evaluate", self.work.known)

    def calibrate(self) -> None:
        self._time("calibrate", "starter", *self._learning())

    def train(self) -> None:
        self._time("train", "--base", self.work.base, *self._learning())

    def train_names(self) -> None:
        self._time("train", "--names", self.work.names(), "-o", self.work.path(".leafset"))

    def fetch(self) -> None:
        leaves, export = self.work.scans[: PHOTOS * self.work.scale], self.work.path(".csv")
        with serving(leaves) as site:
            write_export(export, leaves, site)
            self._time("fetch", export, "-o", self.work.path(), "--rate", 1000, "--no-enrich")

    def enrich(self) -> None:
        base = self.work.base
        with run_stand_in() as gbif:
            for number, name in enumerate(self.work.species, 1):
                gbif.add_species(name, number, vernaculars=[("fra", f"arbre {number}")])
                gbif.add_record(number, number)
            self._time("enrich", base, "-o", self.work.path(".leafset"), "--gbif-url", gbif.url)

    def _learning(self) -> tuple[object, ...]:
        return self.work.known, "-o", self.work.path(".leafset")

    def _resume(self, format: str) -> None:
        if not self._submitted:
            self.submit()
        self._submit("--resume", "--format", format)

    def _submit(self, *flags: str) -> None:
        url, output = self._client.service.url, self.work.path()
        self._time("submit", self._submitted, "--url", url, "-o", output, *flags)

    def _time(self, *arguments: object) -> None:
        own = {**self._client.service.environment, "LEAFSET_API_KEY": self._client.key}
        command = list(map(str, (LEAFSET, *arguments)))
        with self.work.timed():
            run = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(run.stderr)
