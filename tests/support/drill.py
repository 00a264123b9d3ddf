"""One client's batch and single plants, to be disturbed half way and checked at the end."""

import secrets
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache

import httpx

from leafset.imaging.drawing import SHAPES, draw_leaf
from leafset_platform.db.tables import webhooks
from tests.support.api import IDENTIFICATIONS, leaf, submit
from tests.support.batches import results, submit_batch
from tests.support.command import csv_rows
from tests.support.gates import Gate
from tests.support.processes import eventually

LEAVES_PER_PLANT = 3

_PAST_THE_WORKING_COPY_LIMIT = bytes(1_000_000)


@cache
def collection(plants):
    """Files named PLANT/LEAF.jpg. Every fourth plant has one large enough to need ingestion."""
    files = {}
    for plant in range(plants):
        for number in range(LEAVES_PER_PLANT):
            padding = _PAST_THE_WORKING_COPY_LIMIT if (plant % 4, number) == (3, 0) else b""
            files[f"p{plant:03}/{number}.jpg"] = _drawn(plant % 20, number) + padding
    return files


def manifest_of(files):
    return "path,plant_id\n" + "".join(f"{path},{path.split('/')[0]}\n" for path in sorted(files))


def ungrouped(fields):
    """A plant's group depends on the other plants of its batch."""
    return {name: value for name, value in fields.items() if "group" not in name}


@dataclass(frozen=True)
class Answers:
    """By the manifest's plant id, and without the ids that the service gave."""

    lines: dict
    rows: dict
    single: dict


class Drill:
    def __init__(self, service, receiver, plants, expected=None):
        self.key = service.new_key()
        self.request_id = secrets.token_hex(8)
        self.move_to(service)
        self.files = dict(collection(plants))
        self.middle = f"p{plants // 2:03}"
        self.expected = expected
        self.singles = []
        self._receiver = receiver

    def send(self):
        self.url = submit_batch(
            self.api, self.files, manifest_of(self.files), callback_url=self._receiver.url
        )

    def send_single(self):
        # Its name sorts after the batch's, so a gate holds it too.
        self.singles.append(submit(self.api, ("z.jpg", leaf()), callback_url=self._receiver.url))

    def hold_half_way(self, point="features"):
        """Sends the batch and a single plant, and returns with some work done and some held."""
        self.gate = Gate(self.service, point, self.middle)
        self.send()
        self.gate.wait_for()
        self.send_single()
        eventually(lambda: self.batch()["done"], "the batch's first results")
        batch = self.batch()
        self.done_before = batch["done"]
        assert batch["status"] == "running"
        assert self.done_before < self.plant_count

    @property
    def plant_count(self):
        return len({path.split("/")[0] for path in self.files})

    def batch(self):
        return self.api.get(self.url).json()

    def move_to(self, service):
        self.service, self.api = service, service.connect(self.key)
        self.api.headers["X-Request-ID"] = self.request_id

    def time_recovery(self, started):
        """The seconds from `started` until a plant ends that had not, and until all have."""
        ended = eventually(lambda: self._read(self.url), "the gateway")["done"]

        def has_moved():
            batch = self._read(self.url)
            return batch and (batch["done"] > ended or batch["status"] != "running")

        eventually(has_moved, "work to resume")
        resumed = time.monotonic() - started
        self.wait()
        return resumed, time.monotonic() - started

    def wait(self):
        def has_ended(url):
            record = self._read(url)
            return record and record["status"] not in ("queued", "running")

        eventually(lambda: all(map(has_ended, (self.url, *self.singles))), "the work to end")

    def answers(self):
        lines = results(self.api, self.url)
        rows = csv_rows(self.api.get(f"{self.url}/results?format=csv").content)
        by_plant = {}
        for row in rows:
            by_plant.setdefault(row["plant_id"], []).append({**row, "identification_id": None})
        assert len({line["plant_id"] for line in lines}) == len(lines)
        return Answers(
            {line["plant_id"]: {**line, "id": None} for line in lines},
            by_plant,
            self.api.get(self.singles[0]).json()["result"],
        )

    def events(self):
        """Each event once, as a receiver that skips an id it has seen would have them."""
        outbox = webhooks.select().where(webhooks.c.url == self._receiver.url)
        eventually(lambda: not self.service.deployment.database.read(outbox), "the webhooks")
        deliveries = self._receiver.deliveries
        return list({each.headers["webhook-id"]: each.event for each in deliveries}.values())

    def expired_leases(self):
        entries = self.service.log_entries()
        expired = (entry for entry in entries if entry["event"] == "lease expired")
        return [entry for entry in expired if entry["request_id"] == self.request_id]

    def verify(self, *, apart_from=(), batch_events=1, conclusions=1):
        """Every plant has ended once, with the answer of an undisturbed run."""
        self.wait()
        batch, answers = self.batch(), self.answers()
        sound = [name for name in self.expected.lines if name not in apart_from]
        assert (batch["status"], batch["done"]) == ("done", len(sound))
        assert [name for name in answers.lines if name not in apart_from] == sound
        own = ungrouped if apart_from else dict
        for name in sound:
            assert own(answers.lines[name]) == own(self.expected.lines[name])
            assert list(map(own, answers.rows[name])) == list(map(own, self.expected.rows[name]))
        for url in self.singles:
            assert self.api.get(url).json()["result"] == self.expected.single

        listed = self.api.get(IDENTIFICATIONS, params={"limit": 200}).json()["items"]
        assert len(listed) == batch["total"] + len(self.singles)
        concluded = Counter(
            entry["identification"]
            for entry in self.service.log_entries()
            if entry["event"] == "plant concluded"
        )
        assert 0 < max(concluded[plant["id"]] for plant in listed) <= conclusions

        events = self.events()
        single_ids = [url.rpartition("/")[2] for url in self.singles]
        announced = Counter(event["data"]["id"] for event in events)
        assert announced == {batch["id"]: batch_events, **dict.fromkeys(single_ids, 1)}
        *_, last = (event["data"] for event in events if event["type"] == "batch.finished")
        assert last == {name: batch[name] for name in last}
        for event in events:
            if event["type"] == "identification.finished":
                assert event["data"]["result"] == self.expected.single

    def _read(self, url):
        """None while the gateway is down or says that something else is."""
        try:
            response = self.api.get(url)
        except httpx.TransportError:
            return None
        return None if response.status_code == 503 else response.raise_for_status().json()


@cache
def _drawn(plant, number):
    return draw_leaf(SHAPES[plant % 3], plant=100 + plant, leaf=number, size=(240, 320)).encode()
