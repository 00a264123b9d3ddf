"""A photo host and GBIF's API on loopback, which behave as the real ones are documented to."""

import json
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from leafset.imaging.drawing import draw_leaf
from tests.support.exports import CC_BY
from tests.support.receiver import serving

SHAPES = ("lobed", "lanceolate", "palmate")
_PHOTO = re.compile(r"/(?:photos/(\d+)/(?:medium|large|original)|files/(\d+))\.jpg")


@cache
def photo(number):
    """The hundreds choose the shape."""
    return draw_leaf(SHAPES[number // 100 % 3], plant=number % 8, size=(240, 320)).encode()


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: tuple = ()
    length: int | None = -1
    """The length that it declares: by default the true one. With None it declares none."""
    wait_for: threading.Event | None = None


@dataclass
class Request:
    path: str
    query: dict
    agent: str
    time: float


class StandIn:
    """Each path gives the answers in `script[path]` in turn, and then its usual one.

    A None in a script stands for the usual answer, and "hang up" for none at all.
    """

    def __init__(self):
        self.url = None
        self.requests = []
        self.script = defaultdict(list)
        self.names = {}
        self.records = []

    def asked(self, start=""):
        return [request for request in self.requests if request.path.startswith(start)]

    def add_species(self, name, key, **fields):
        self.names[name] = {
            "usageKey": key,
            "scientificName": f"{name} L.",
            "canonicalName": name,
            "rank": "SPECIES",
            "status": "ACCEPTED",
            "confidence": 99,
            "matchType": "EXACT",
            "kingdom": "Plantae",
            "species": name,
            "speciesKey": key,
        } | fields

    def add_record(self, key, taxon, licence=CC_BY, **fields):
        image = {"type": "StillImage", "format": "image/jpeg", "creator": f"Creator {key}"}
        image |= {"license": licence, "identifier": f"{self.url}/photos/{key}/original.jpg"}
        record = {
            "key": key,
            "taxonKey": taxon,
            "basisOfRecord": "HUMAN_OBSERVATION",
            "license": "http://creativecommons.org/publicdomain/zero/1.0/legalcode",
            "recordedBy": f"Recorder {key}",
            "decimalLatitude": -41.5,
            "decimalLongitude": 172.25,
            "eventDate": "2021-06-02T10:15:00",
            "countryCode": "NZ",
            "family": "Fagaceae",
            "datasetName": "Drawn trees",
            "media": [image],
        }
        self.records.append(record | fields)

    def answer(self, path, query):
        if self.script[path] and (scripted := self.script[path].pop(0)):
            return scripted
        if found := _PHOTO.fullmatch(path):
            return Answer(200, photo(int(found[1] or found[2])), (("Content-Type", "image/jpeg"),))
        if path == "/v1/species/match":
            unknown = {"confidence": 100, "matchType": "NONE", "synonym": False}
            return as_json(self.names.get(query["name"][0], unknown))
        if path == "/v1/occurrence/search":
            return self._search(query)
        return Answer(404, b"<html>Not found</html>")

    def _search(self, query):
        """A limit over 300 is cut silently, and unknown parameters are ignored."""
        offset, limit = int(query.get("offset", [0])[0]), min(int(query.get("limit", [20])[0]), 300)
        if offset + limit > 100_000:
            return Answer(400, b"The offset and the limit may not pass 100000")
        filters = {
            "taxonKey": "taxonKey",
            "country": "countryCode",
            "basisOfRecord": "basisOfRecord",
        }
        found = [
            record
            for record in self.records
            if all(
                str(record[field]) in query[name]
                for name, field in filters.items()
                if name in query
            )
        ]
        return page(found[offset : offset + limit], offset + limit >= len(found), offset, limit)


def as_json(value):
    return Answer(200, json.dumps(value).encode(), (("Content-Type", "application/json"),))


def page(results, is_last, offset=0, limit=300):
    return as_json({"offset": offset, "limit": limit, "endOfRecords": is_last, "results": results})


@contextmanager
def run_stand_in():
    stand_in = StandIn()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            query = parse_qs(address.query)
            agent = self.headers["User-Agent"]
            stand_in.requests.append(Request(address.path, query, agent, time.monotonic()))
            answer = stand_in.answer(address.path, query)
            if answer == "hang up":
                return
            if answer.wait_for:
                answer.wait_for.wait(60)
            with suppress(OSError):
                self.send_response(answer.status)
                for header in answer.headers:
                    self.send_header(*header)
                if answer.length is not None:
                    length = len(answer.body) if answer.length < 0 else answer.length
                    self.send_header("Content-Length", length)
                self.end_headers()
                self.wfile.write(answer.body)

        def log_message(self, *_):
            pass

    with serving(Handler) as port:
        stand_in.url = f"http://127.0.0.1:{port}"
        yield stand_in
