"""The features through HTTP, and what a client must have stored for them."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.cloning import clone_plants
from benchmarks.interfaces.work import SCANS, STORED, Work
from leafset_platform.clients.lifecycle import ensure_client
from tests.support.processes import eventually
from tests.support.service import Service

_PLANTS, _QUEUE = "/v1/identifications", "/v1/audit/plants"


class Caller:
    """A client of its own."""

    def __init__(self, work: Work, service: Service) -> None:
        self.work, self.service, self._name = work, service, work.path().name
        self.key = service.new_key("admin", self._name)
        self._api = service.connect(self.key)

    def call(self, method: str, url: str, **request: Any) -> Any:
        response = self._api.request(method, url, **request)
        if response.is_error:
            raise RuntimeError(f"{url}: {response.text}")
        is_json = response.content and response.headers["Content-Type"] == "application/json"
        return response.json() if is_json else response.content

    def _time(self, method: str, url: str, **request: Any) -> None:
        with self.work.timed():
            self.call(method, url, **request)

    def _send(self, archive: Path) -> str:
        return self._finished("/v1/batches", files={"archive": _part(archive)})

    def _finished(self, url: str, **request: Any) -> str:
        """Starts a batch or a training, and gives its id once it is done."""
        job = str(self.call("POST", url, **request)["id"])
        own = f"{url.removesuffix('/calibration')}/{job}"
        eventually(lambda: self.call("GET", own)["status"] not in ("queued", "running"))
        if (ended := self.call("GET", own))["status"] != "done":
            raise RuntimeError(ended)
        return job


class Platform(Caller):
    """Sends plants and lists, audits the answers, and trains."""

    def models(self) -> None:
        self._time("GET", "/v1/models")

    def species(self) -> None:
        self._time("GET", "/v1/models/starter")

    def leaf(self) -> None:
        self._time("POST", _PLANTS, files=_images(self.work.leaf()))

    def plantnet(self) -> None:
        query = {"api-key": self.key, "no-reject": True}
        self._time("POST", "/v2/identify/all", params=query, files=_images(self.work.leaf()))

    def plant(self) -> None:
        self._time("POST", _PLANTS, files=_images(*self.work.plant()))

    def collection(self) -> None:
        archive = self.work.collection()
        with self.work.timed():
            self._send(archive)

    def checklist(self) -> None:
        names, leaf = self.work.checklist(), self.work.scan()
        with self.work.timed():
            self.store_checklist(names)
            self.call("POST", _PLANTS, files=_images(leaf), data={"checklist": names.stem})

    def taxonomy(self) -> None:
        self._time("PUT", "/v1/taxonomy", content=self.work.taxonomy().read_bytes())
        self.forget_taxonomy()

    def audit(self) -> None:
        (plant,) = self.waiting(1)
        self._time("PUT", f"{_QUEUE}/{plant}/naming", json={"species": self.label_of(plant)})

    def monitoring(self) -> None:
        self.name_audited()
        self._time("GET", "/v1/monitoring")

    def training_set(self) -> None:
        self._time("GET", "/v1/training-set", params={"batch_id": self.name_audited()})

    def calibrate(self) -> None:
        self.name_audited()
        with self.work.timed():
            self._finished("/v1/trainings/calibration", json={})

    def train(self) -> None:
        self.name_audited()
        training = {"base": self.base, "holdout": 0}
        with self.work.timed():
            self._finished("/v1/trainings", json=training)

    def train_names(self) -> None:
        name = self.store_checklist(self.work.names())
        with self.work.timed():
            self._finished("/v1/trainings", json={"names": name})

    @cached_property
    def base(self) -> str:
        return str(self.call("POST", "/v1/models", files={"file": _part(self.work.base)})["id"])

    def waiting(self, most: int) -> list[str]:
        assert self._audited
        return [plant["id"] for plant in self.call("GET", _QUEUE, params={"limit": most})["items"]]

    def label_of(self, plant: str) -> str:
        number = int(self.call("GET", f"{_PLANTS}/{plant}")["external_id"].removeprefix("P"))
        return str(self.work.scans[number].species)

    def name_audited(self) -> str:
        """Gives their batch."""
        while plants := self.waiting(100):
            for plant in plants:
                self.call("PUT", f"{_QUEUE}/{plant}/naming", json={"species": self.label_of(plant)})
        return self._audited

    def store_checklist(self, names: Path) -> str:
        self.call("PUT", f"/v1/checklists/{names.stem}", files={"file": _part(names)})
        return names.stem

    def forget_taxonomy(self) -> None:
        self.call("DELETE", "/v1/taxonomy")
        eventually(lambda: not self.call("GET", "/v1/taxonomy/summary")["rechecking"])

    @cached_property
    def _audited(self) -> str:
        self.call("PUT", "/v1/audit", json={"enabled": True, "share": 1})
        batch = self._send(self.work.known)
        self.call("PUT", "/v1/audit", json={"enabled": False})
        return batch


class Curator(Caller):
    """Works through a stored collection."""

    def groups(self) -> None:
        self._time("GET", f"/v1/batches/{self.batch}/groups")

    def review(self) -> None:
        self._time("GET", _PLANTS, params={"batch_id": self.batch, "needs_review": True})

    def search(self) -> None:
        self._time("GET", _PLANTS, params={"batch_id": self.batch, "q": self.plant_ids[-1]})

    def similar(self) -> None:
        self._time("GET", f"{_PLANTS}/{self.some_plant}/similar")

    def csv(self) -> None:
        self._export("csv")

    def jsonl(self) -> None:
        self._export("jsonl")

    def xlsx(self) -> None:
        self._export("xlsx")

    def dwca(self) -> None:
        self._export("dwca")

    def determinations(self) -> None:
        query, sheet = {"batch_id": self.batch}, self.work.determinations(self.plant_ids)
        with self.undoing():
            self._time("POST", "/v1/determinations", params=query, files={"file": _part(sheet)})

    @cached_property
    def batch(self) -> str:
        self._send(self.work.archive(self.work.scans[:SCANS]))
        database = self.service.deployment.database
        client = ensure_client(database, self._name)
        (batch,) = clone_plants(database, client, STORED * self.work.scale)
        return batch

    @cached_property
    def some_plant(self) -> str:
        return str(self.call("GET", _PLANTS, params={"batch_id": self.batch})["items"][0]["id"])

    @cached_property
    def plant_ids(self) -> list[str]:
        sheet = self.call("GET", f"/v1/batches/{self.batch}/results", params={"format": "csv"})
        return [row["plant_id"] for row in csv.DictReader(sheet.decode("utf-8-sig").splitlines())]

    @contextmanager
    def undoing(self) -> Iterator[None]:
        """An upload of determinations, so that the next one has as much to do."""
        yield
        upload = self.call("GET", "/v1/determinations/uploads")["items"][0]
        assert upload["plants"] == len(self.plant_ids)
        self.call("POST", f"/v1/determinations/uploads/{upload['id']}/undo")

    def _export(self, format: str) -> None:
        self._time("GET", f"/v1/batches/{self.batch}/results", params={"format": format})


def _part(path: Path) -> tuple[str, bytes]:
    return path.name, path.read_bytes()


def _images(*paths: Path) -> list[tuple[str, tuple[str, bytes]]]:
    return [("images", _part(path)) for path in paths]
