"""GBIF's API: which taxon a name is, and what people call it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from leafset.errors import LeafsetError, OptionError
from leafset.files.entries import tidy_cell
from leafset.files.limits import MB
from leafset.names.parsing import parse_name
from leafset.serialising import Json
from leafset.system import write_whole
from leafset_cli.client.urls import web_url
from leafset_cli.fetching.report import Remark
from leafset_cli.fetching.web import FetchError, Setback, Web

REQUESTS_PER_SECOND = 2
CATALOGUE_OF_LIFE = "7ddf754f-d193-4cc9-b351-99906754a03b"
"""The checklist whose names and keys, such as 72PQL, GBIF's downloads have."""
BACKBONE = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
"""GBIF's earlier checklist. It is frozen, but most programs still know taxa by its numbers."""

_ANSWER_BYTES = 40 * MB
_FAILURES_BEFORE_ANY_ANSWER = 3
_LEAST_CONFIDENCE = 80
_NAMES_PAGE, _MOST_NAMES = 1000, 5000
_LONGEST_NAME = 100
_SPECIES_RANKS = ("SPECIES", "SUBSPECIES", "VARIETY", "SUBVARIETY", "FORM", "INFRASPECIFIC_NAME")
_AMBIGUOUS = ("AMBIGUOUS_SYNONYM", "PROPARTE_SYNONYM", "MISAPPLIED")


class GbifDown(LeafsetError):
    """No further name is worth asking for. A FetchError, in contrast, costs only one."""


class NotMatched(FetchError):
    def __init__(self, reason: str) -> None:
        super().__init__("not_matched", reason)


class _NotThere(FetchError):
    """GBIF has no such address."""


@dataclass(frozen=True)
class Match:
    name: str
    """As it was asked for, unless GBIF's is another."""
    key: str
    accepted_name: str
    accepted_key: str
    family: str

    @property
    def is_synonym(self) -> bool:
        return self.key != self.accepted_key

    def is_exactly(self, name: str) -> bool:
        return parse_name(name).key == parse_name(self.name).key


class Gbif:
    def __init__(self, web: Web, url: str, cache: Path | None) -> None:
        """`cache` keeps the answers, so that an interrupted run does not ask for them again."""
        self._web, self._url, self._cache = web, url, cache
        self._matches: dict[tuple[str, str], Match] = {}
        self._has_answered, self._failures = False, 0

    def match(self, name: str, checklist: str = CATALOGUE_OF_LIFE) -> Match:
        """Raises FetchError."""
        if (name, checklist) not in self._matches:
            query = {"scientificName": name, "kingdom": "Plantae", "checklistKey": checklist}
            answer = self.ask("v2/species/match", query)
            found = self._matches[name, checklist] = _match_in(answer, name)
            # A synonym of a subspecies has that one's key, but the name of its species.
            if texts(answer.get("acceptedUsage"))("rank") in ("", "SPECIES"):
                accepted = replace(found, name=found.accepted_name, key=found.accepted_key)
                self._matches.setdefault((accepted.name, checklist), accepted)
        return self._matches[name, checklist]

    def common_names(self, number: str | None, key: str | None) -> list[tuple[str, str]]:
        """Languages and names: the preferred ones first, and then those that most sources give.

        `number` is the backbone's, and `key` the Catalogue's. Raises FetchError.
        """
        entries = [*map(texts, self._vernaculars(number, key))]
        votes: Counter[tuple[str, str]] = Counter()
        spellings: dict[tuple[str, str], tuple[str, str]] = {}
        for text in entries:
            is_preferred = "True" in (text("preferred"), text("preferredName"))
            for name in map(str.strip, text("vernacularName").replace(";", ",").split(",")):
                if 0 < len(name) <= _LONGEST_NAME:
                    votes[same := (text("language"), name.casefold())] += 1 + is_preferred * len(
                        entries
                    )
                    spellings.setdefault(same, (text("language"), name))
        return [spellings[same] for same, _ in votes.most_common()]

    def _vernaculars(self, number: str | None, key: str | None) -> list[Json]:
        """The backbone has the most. The newer call is for taxa that it lacks, and for its end."""
        with suppress(_NotThere):
            entries: list[Json] = []
            while number:
                query = {"offset": len(entries), "limit": _NAMES_PAGE}
                page = self.ask(f"v1/species/{quote(number, '')}/vernacularNames", query)
                entries += (results := objects(page.get("results")))
                if page.get("endOfRecords", True) or not results or len(entries) >= _MOST_NAMES:
                    return entries
        with suppress(_NotThere):
            if key:
                info = self.ask(f"v2/taxon/{CATALOGUE_OF_LIFE}/{quote(key, '')}/info", {})
                return objects(info.get("vernacularNames"))
        return []

    def ask(self, path: str, query: dict[str, Any], trim: Callable[[Json], Json] = dict) -> Json:
        """`trim` gives what is worth keeping of an answer. Raises FetchError and GbifDown."""
        address = str(httpx.URL(f"{self._url}/{path}", params=query or None))
        kept = self._cache and self._cache / hashlib.sha256(address.encode()).hexdigest()
        if kept and kept.exists():
            return _parsed(kept.read_bytes())
        try:
            answer = trim(self._web.get(address, _ANSWER_BYTES, _parsed))
        except FetchError as error:
            self._failures += 1
            is_wrong = not self._has_answered and self._failures >= _FAILURES_BEFORE_ANY_ANSWER
            message = f"GBIF's API at {self._url} failed: {error.message}"
            if is_wrong or error.code in ("host_unreachable", "host_busy"):
                raise GbifDown(error.code, message) from None
            kind = _NotThere if error.code == "dead_link" else FetchError
            raise kind("gbif_failed", message) from None
        self._has_answered = True
        # An empty page before the end is a passing fault.
        if kept and (answer.get("results") != [] or answer.get("endOfRecords")):
            write_whole(kept, json.dumps(answer).encode())
        return answer


def api_root(address: str) -> str:
    """Without a version. Raises OptionError."""
    if web_url(address) is None:
        raise OptionError("invalid_url", "--gbif-url must start with http:// or https://")
    return address.rstrip("/").removesuffix("/v1").removesuffix("/v2")


def remarks_on(name: str, match: Match, done: str) -> list[Remark]:
    """`done` says what became of the name, as in "fetched as"."""
    if match.is_synonym:
        message = f"{done} {match.accepted_name}, the name that GBIF accepts"
        return [Remark("synonym", name, "", message)]
    message = f"{done} {match.name}, GBIF's nearest name"
    return [] if match.is_exactly(name) else [Remark("inexact_match", name, "", message)]


def _match_in(answer: Json, listed: str) -> Match:
    usage, accepted = texts(answer.get("usage")), texts(answer.get("acceptedUsage"))
    ranks = {
        text("rank"): text("name") for text in map(texts, objects(answer.get("classification")))
    }
    name = _spelling(listed, usage)
    if reason := _mismatch(answer, listed, name, ranks.get("KINGDOM")):
        raise NotMatched(reason)
    accepted_name = name
    if accepted("key"):
        own = _spelling("", accepted) if accepted("rank") == "SPECIES" else ""
        accepted_name = own or ranks.get("SPECIES") or _spelling("", accepted) or name
    key = usage("key")
    return Match(name, key, accepted_name, accepted("key") or key, ranks.get("FAMILY", ""))


def _mismatch(answer: Json, listed: str, found: str, kingdom: str | None) -> str | None:
    usage, verdict = texts(answer.get("usage")), texts(answer.get("diagnostics"))
    is_unmatched = verdict("matchType") == "NONE" or not (usage("key") and found)
    if usage("status") in _AMBIGUOUS or (
        is_unmatched and "multiple" in (verdict("processingFlags") + verdict("note")).lower()
    ):
        return "GBIF has several taxa of that name; give the accepted name of the one you mean"
    if is_unmatched or usage("rank") == "KINGDOM":
        return "GBIF has no such name"
    if kingdom not in (None, "Plantae"):
        return f"GBIF has it among the {kingdom}"
    rank = parse_name(listed).rank or ""
    if usage("rank") not in (
        "",
        *([rank.upper()] if rank in ("genus", "family") else _SPECIES_RANKS),
    ):
        return f"GBIF matches it only to the {usage('rank').lower()} {found}"
    confidence = verdict("confidence")
    is_unsure = confidence.isdecimal() and int(confidence) < _LEAST_CONFIDENCE
    if is_unsure and verdict("matchType") in ("VARIANT", "FUZZY"):
        return f"GBIF has no such name; the nearest is {found}"
    return None


def _spelling(listed: str, usage: Callable[[str], str]) -> str:
    """GBIF's canonical names lack hybrid signs and the words for ranks."""
    canonical = usage("canonicalName")
    if not (written := usage("name") or canonical):
        return ""
    name = parse_name(written)
    if name.key == parse_name(listed).key:
        return parse_name(listed).canonical
    return name.canonical if name.rank else canonical


def _parsed(body: bytes) -> Json:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise Setback(FetchError("server_error", "its answer is not GBIF's JSON"))
    return answer


def objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def texts(fields: object) -> Callable[[str], str]:
    """Reads an object's field as text. GBIF leaves out those that have no value."""

    def text(name: str) -> str:
        value = fields.get(name) if isinstance(fields, dict) else None
        if isinstance(value, list):
            value = "|".join(map(str, value))
        return "" if value is None else tidy_cell(str(value))

    return text
