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
CATALOGUE_OF_LIFE = "7ddf754f-d193-4cc9-b351-99906754a03b"
BACKBONE = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
MATCH, SEARCH = "/v2/species/match", "/v1/occurrence/search"
_VERNACULARS = re.compile(r"/v1/species/(\d+)/vernacularNames")
_TAXON_INFO = re.compile(rf"/v2/taxon/{CATALOGUE_OF_LIFE}/(\w+)/info")
_PHOTO = re.compile(r"/(?:photos/(\d+)/(?:medium|large|original)|files/(\d+))\.jpg")


@cache
def photo(number):
    """The hundreds choose the shape."""
    return draw_leaf(SHAPES[number // 100 % 3], plant=number % 8, size=(240, 320)).encode()


def col_key(number):
    """The Catalogue's key of the taxon that has this number in the backbone."""
    return f"{number}PQL"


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
        self.names = {CATALOGUE_OF_LIFE: {}, BACKBONE: {}}
        self.vernaculars = {}
        self.records = []

    def asked(self, start=""):
        return [request for request in self.requests if request.path.startswith(start)]

    def add_species(
        self,
        name,
        number,
        *,
        accepted=None,
        asked_as=None,
        only_in=None,
        family="Fagaceae",
        vernaculars=(),
        matched=("EXACT", 99),
        **fields,
    ):
        """To both checklists. A synonym has the name and the number of the `accepted` taxon."""
        for checklist in [only_in] if only_in else self.names:
            key = str if checklist == BACKBONE else col_key

            def usage(name, number, key=key):
                named = {"name": f"{name} L.", "canonicalName": name, "authorship": "L."}
                return {"key": key(number), **named, "rank": "SPECIES", "status": "ACCEPTED"}

            above = {"KINGDOM": ("Plantae", 6), "FAMILY": (family, 7)}
            above["SPECIES"] = accepted or (name, number)
            answer = {
                "usage": usage(name, number) | ({"status": "SYNONYM"} if accepted else {}) | fields,
                "classification": [
                    {"key": key(own), "name": taxon, "rank": rank}
                    for rank, (taxon, own) in above.items()
                ],
                "diagnostics": dict(zip(("matchType", "confidence"), matched, strict=True)),
                "synonym": bool(accepted),
            }
            self.names[checklist][asked_as or name] = answer | (
                {"acceptedUsage": usage(*accepted)} if accepted else {}
            )
        entries = [{"language": code, "vernacularName": each} for code, each in vernaculars]
        self.vernaculars |= {str(number): entries, col_key(number): entries}

    def add_record(self, key, taxon, licence=CC_BY, **fields):
        image = {"type": "StillImage", "format": "image/jpeg", "creator": f"Creator {key}"}
        image |= {"license": licence, "identifier": f"{self.url}/photos/{key}/original.jpg"}
        record = {
            "key": key,
            "taxonKey": taxon,
            "classifications": {CATALOGUE_OF_LIFE: {"usage": {"key": col_key(taxon)}}},
            "month": 6,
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
        # Without a checklist, both calls still take the backbone.
        (checklist,) = query.get("checklistKey", [BACKBONE])
        if path == MATCH:
            unknown = {"diagnostics": {"matchType": "NONE", "confidence": 100}, "synonym": False}
            return as_json(self.names[checklist].get(query["scientificName"][0], unknown))
        if path == SEARCH:
            return _paged([x for x in self.records if _is_wanted(x, query, checklist)], query, 300)
        if (found := _VERNACULARS.fullmatch(path)) and found[1] in self.vernaculars:
            return _paged(self.vernaculars[found[1]], query, 1000)
        if (found := _TAXON_INFO.fullmatch(path)) and found[1] in self.vernaculars:
            return as_json({"taxonID": found[1], "vernacularNames": self.vernaculars[found[1]]})
        return Answer(404, b"<html>Not found</html>")


def _is_wanted(record, query, checklist):
    """Other parameters are ignored, so the records always come in one order."""
    values = {
        "taxonKey": (str if checklist == BACKBONE else col_key)(record["taxonKey"]),
        "country": record["countryCode"],
        "basisOfRecord": record["basisOfRecord"],
        "month": str(record["month"]),
    }
    return all(value in query[name] for name, value in values.items() if name in query)


def as_json(value):
    return Answer(200, json.dumps(value).encode(), (("Content-Type", "application/json"),))


def page(results, is_last, offset=0, limit=300, **more):
    paging = {"offset": offset, "limit": limit, "endOfRecords": is_last}
    return as_json(paging | more | {"results": results})


def _paged(found, query, longest):
    """A longer limit is cut silently."""
    offset = int(query.get("offset", [0])[0])
    limit = min(int(query.get("limit", [20])[0]), longest)
    if offset + limit > 100_000:
        return Answer(400, b"The offset and the limit may not pass 100000")
    results = found[offset : offset + limit]
    return page(results, offset + limit >= len(found), offset, limit, count=len(found))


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
