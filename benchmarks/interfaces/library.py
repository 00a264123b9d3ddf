"""The features through `import leafset`."""

import subprocess
import sys
from dataclasses import replace
from functools import cached_property

import leafset
from benchmarks.interfaces.work import SCANS, STORED, Work


class Library:
    def __init__(self, work: Work) -> None:
        self.work = work

    def start(self) -> None:
        with self.work.timed():
            subprocess.run([sys.executable, "-c", "from leafset import identify"], check=True)

    def first_leaf(self) -> None:
        program = "import leafset, sys; leafset.identify(sys.argv[1])"
        leaf = self.work.leaf()
        with self.work.timed():
            subprocess.run([sys.executable, "-c", program, leaf], check=True)

    def species(self) -> None:
        with self.work.timed():
            leafset.load_model("starter")

    def leaf(self) -> None:
        leaf = self.work.leaf()
        with self.work.timed():
            leafset.identify(leaf)

    def plant(self) -> None:
        leaves = self.work.plant()
        with self.work.timed():
            leafset.identify(leaves)

    def collection(self) -> None:
        archive = self.work.collection()
        with self.work.timed():
            leafset.identify_collection(archive, groups=True)

    def sort(self) -> None:
        archive = self.work.collection()
        with self.work.timed():
            leafset.identify_collection(archive, sort_into=self.work.path())

    def checklist(self) -> None:
        leaf, names = self.work.scan(), self.work.checklist()
        with self.work.timed():
            leafset.identify(leaf, checklist=names)

    def evaluate(self) -> None:
        with self.work.timed():
            leafset.evaluate(self.work.known)

    def calibrate(self) -> None:
        with self.work.timed():
            leafset.calibrate("starter", self.work.known)

    def train(self) -> None:
        base = self.work.base
        with self.work.timed():
            leafset.train(self.work.known, base=base)

    def train_names(self) -> None:
        names = self.work.names()
        with self.work.timed():
            leafset.train(names=names)

    def csv(self) -> None:
        self._export(".csv")

    def jsonl(self) -> None:
        self._export(".jsonl")

    def xlsx(self) -> None:
        self._export(".xlsx")

    def _export(self, suffix: str) -> None:
        identified = self._identified
        with self.work.timed():
            identified.save(self.work.path(suffix))

    @cached_property
    def _identified(self) -> leafset.IdentifiedCollection:
        archive = self.work.archive(self.work.scans[:SCANS])
        identified = leafset.identify_collection(archive, groups=True)
        return replace(identified, plants=identified.plants * (STORED * self.work.scale // SCANS))
