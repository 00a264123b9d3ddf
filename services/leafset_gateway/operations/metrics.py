"""Prometheus metrics: this gateway's own, and the whole deployment's as SQL has them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from leafset_gateway.monitoring.prometheus import PromiseCollector
from leafset_platform.deployment import Deployment
from leafset_platform.errors import Outage
from leafset_platform.queue.backlog import count_released, count_waiting
from leafset_platform.queue.names import ALL_SERVICES, LANES, NEXT_STAGE
from leafset_platform.workers.presence import count_workers
from leafset_platform.workers.tallies import METRICS

router = APIRouter(tags=["operations"])


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """Queue depth, stage times, set sizes, errors and the audit, in Prometheus's text format."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)


def create_metrics(deployment: Deployment) -> tuple[CollectorRegistry, Histogram]:
    registry = CollectorRegistry()
    registry.register(_DeploymentCollector(deployment))
    ProcessCollector(registry=registry)
    request_seconds = Histogram(
        "leafset_request_seconds",
        "Time to answer an HTTP request.",
        ("method", "route", "status"),
        registry=registry,
    )
    return registry, request_seconds


class _DeploymentCollector(Collector):
    def __init__(self, deployment: Deployment) -> None:
        self._database = deployment.database
        self._saved_tallies = deployment.tallies.saved
        self._promises = PromiseCollector(deployment)

    def collect(self) -> Iterator[Metric]:
        families: list[Metric] = []
        with suppress(Outage):
            families = [*self._gauges(), *self._tallies(), *self._promises.collect()]
        yield GaugeMetricFamily("leafset_database_up", "1 if SQL answered.", bool(families))
        yield from families

    def _gauges(self) -> Iterator[Metric]:
        released = count_released(self._database)
        depth = GaugeMetricFamily(
            "leafset_queue_depth", "Leaves queued for a stage or in it.", labels=("stage", "lane")
        )
        for stage in NEXT_STAGE:
            for lane in LANES:
                depth.add_metric((stage, lane), released.get((stage, lane), 0))
        yield depth

        waiting = count_waiting(self._database)
        yield GaugeMetricFamily("leafset_backlog", "Leaves that wait in SQL for a turn.", waiting)

        present = count_workers(self._database)
        workers = GaugeMetricFamily("leafset_workers", "Live worker processes.", labels=["service"])
        for service in ALL_SERVICES:
            workers.add_metric([service], present.get(service, 0))
        yield workers

    def _tallies(self) -> Iterator[Metric]:
        rows = self._saved_tallies()
        for metric in METRICS:
            counts: dict[str, Counter[int]] = defaultdict(Counter)
            totals: dict[str, float] = defaultdict(float)
            for row in rows:
                if row.metric == metric.name:
                    counts[row.label][row.bucket] = row.observations
                    totals[row.label] += row.total
            if not metric.bounds:
                counter = CounterMetricFamily(metric.name, metric.help, labels=[metric.label])
                for label, total in totals.items():
                    counter.add_metric([label], total)
                yield counter
                continue
            histogram = HistogramMetricFamily(metric.name, metric.help, labels=[metric.label])
            bounds = [*map(str, map(float, metric.bounds)), "+Inf"]
            for label, total in totals.items():
                below = accumulate(counts[label][bucket] for bucket in range(len(bounds)))
                histogram.add_metric([label], list(zip(bounds, below, strict=True)), total)
            yield histogram
