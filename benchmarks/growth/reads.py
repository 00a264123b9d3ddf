"""Times the reads through the gateway's application, in this process."""

import statistics
import time
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, get_args
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi.testclient import TestClient

from benchmarks.growth.stock import RARE_OBSERVER, Stock
from leafset_gateway.app import create_app
from leafset_platform.clients.roles import Caller
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.indexed import RANKS
from leafset_platform.deployment import Deployment
from leafset_platform.plants.listing import Order, Selection, cursor_of
from leafset_platform.plants.walking import Place

Query = dict[str, Any]
Line = tuple[str, str]

_PLANTS = "/v1/identifications"
_ORDERS = get_args(Order)
_FILTERS: tuple[Query, ...] = (
    {},
    {"needs_review": True, "status": "done", "audit_pending": False},
    {"needs_review": False, "determined": False},
    *({"reason": name} for name in ("several_species", "leaves_disagree")),
    *({"status": name} for name in ("failed", "running")),
    *({name: True} for name in ("determined", "audit_pending", "label_agrees")),
    {"in_batch": False},
    {"decision": "accept"},
    {"accepted_rank": "genus"},
    *({"accepted_taxon": name} for name in ("Quercus", "Bellis perennis")),
    {"observer": RARE_OBSERVER},
    {"external_id": "0-H7"},
    {"group": 2},
)
_SEARCHES: tuple[Query, ...] = tuple({"q": words} for words in ("quercus", "Fagaceae", "nowhere"))
_RECUT: Query = {"unknown_share": 0.3, "needs_review": True}
_OVERVIEWS = (
    *("/v1/batches", "/v1/models", "/v1/monitoring", "/v1/monitoring/metrics", "/metrics"),
    *("/v1/audit", "/v1/audit/plants", "/v1/audit/misses", "/v1/determinations/uploads"),
    *("/v1/trainings", "/v1/trainings/preview", "/v1/trainings/calibration"),
)
_ANSWERS, _EXPORTED = 5000, 10_000
_SUSPECT_MS = 100


class Reader:
    def __init__(self, deployment: Deployment, client_id: str) -> None:
        self.api = TestClient(
            create_app(deployment, Caller(client_id, "admin")), "http://localhost"
        )
        self.times: dict[str, float] = {}
        """In milliseconds, by address."""

    def get(self, address: str) -> Any:
        """A slow read gets a second try, as a first one may load a model or build a query."""
        for _ in range(2):
            started = time.perf_counter()
            answer = self.api.get(address).raise_for_status()
            taken = 1000 * (time.perf_counter() - started)
            self.times[address] = min(taken, self.times.get(address, taken))
            if taken < _SUSPECT_MS:
                break
        return answer.json() if address.startswith("/v1") and "metrics" not in address else None

    def timing(self, addresses: Iterable[str]) -> str:
        asked = list(addresses)
        for address in asked:
            self.get(address)
        times = [self.times[address] for address in asked]
        return f"{statistics.median(times):.0f} / {max(times):.0f} ms"


def measure(deployment: Deployment, stock: Stock) -> Iterator[Line]:
    large, small = (Reader(deployment, each) for each in (stock.large_id, stock.small_id))
    with large.api, small.api:
        yield from _pages(deployment, stock, large)
        few = (
            _address(x | {"order": order}) for x, order in product(_FILTERS + _SEARCHES, _ORDERS)
        )
        yield "all of that for 14 plants", small.timing([*few, *_OVERVIEWS])
        yield from _long_calls(deployment, stock, large)


def _pages(deployment: Deployment, stock: Stock, reader: Reader) -> Iterator[Line]:
    starts = list(_starts(deployment, stock))
    for title, filters in {"lists": _FILTERS, "searches": _SEARCHES}.items():
        yield title, reader.timing(_address(a | b) for a, b in product(filters, starts))
    pages, page = 1, reader.get(_address(_SEARCHES[-1]))
    while page["next_cursor"]:
        pages, page = (
            pages + 1,
            reader.get(_address(_SEARCHES[-1] | {"cursor": page["next_cursor"]})),
        )
    yield "pages of a search that finds nothing", str(pages)
    batch = f"/v1/batches/{stock.batch_id}"
    groups = [f"{batch}/groups?cursor={number}" for number in (0, 10, 30)]
    parts = ("", "?blind=true", "/groups/1/plants", "/groups/2/plants?cursor=50", "/likenesses")
    yield "a batch and its groups", reader.timing([*groups, *(batch + each for each in parts)])
    yield "batches, models, audit, monitoring, metrics", reader.timing(_OVERVIEWS)
    similar = {
        f"{_PLANTS}/{plant_id}/similar?blind=false": x for plant_id, x in stock.nearest.items()
    }
    yield "similar plants", reader.timing(similar)
    found = sum(
        len(ten & {x["id"] for x in reader.get(at)["items"]}) for at, ten in similar.items()
    )
    yield "of the true ten nearest", f"{found / (10 * len(similar)):.0%}"
    # The newest plants have their evidence, which a page that is cut again needs.
    yield "a list that is cut again", reader.timing([_address(_RECUT)])
    yield "a batch's counts, cut again", reader.timing([f"{batch}?unknown_share=0.3"])


def _long_calls(deployment: Deployment, stock: Stock, reader: Reader) -> Iterator[Line]:
    database, seconds = deployment.database, []
    for order in _ORDERS:
        route = Selection(client_id=stock.large_id, order=order).route()
        middle, started = _middle(deployment, stock, order), time.perf_counter()
        route.find(database, middle, _EXPORTED)
        seconds.append(time.perf_counter() - started)
    yield f"finding an export's next {_EXPORTED:,} plants", f"at most {max(seconds):.2f} s"
    query = sa.select(plants.c.external_id)
    query = query.where(plants.c.batch_id == stock.batch_id, plants.c.determined_at.is_(None))
    rows = [
        {"plant_id": x.external_id, "species": "Olea europaea"}
        for x in database.read(query.limit(_ANSWERS))
    ]
    started = time.perf_counter()
    recorded = reader.api.post("/v1/determinations", json=rows).json()["recorded"]
    yield f"{recorded:,} determinations by `plant_id`", f"{time.perf_counter() - started:.1f} s"


def _starts(deployment: Deployment, stock: Stock) -> Iterator[Query]:
    """Each order's first page and one from the middle, of all plants and of one batch."""
    for order in _ORDERS:
        middle = cursor_of(_middle(deployment, stock, order), order)
        for batch_id, cursor in product((None, stock.batch_id), (None, middle)):
            yield {"order": order, "batch_id": batch_id, "cursor": cursor}


def _middle(deployment: Deployment, stock: Stock, order: Order) -> Place:
    read, key = deployment.database.read, (RANKS.get(order, sa.literal(0.0)), plants.c.id)
    own = plants.c.batch_id == stock.batch_id
    [(size,)] = read(sa.select(sa.func.count()).where(own))
    return Place(*read(sa.select(*key).where(own).order_by(*key).offset(size // 2 - 1).limit(1))[0])


def _address(query: Query) -> str:
    return f"{_PLANTS}?{urlencode({name: x for name, x in query.items() if x is not None})}"
