"""The audit's figures as Prometheus metrics: one client's, or the sums over all clients."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from leafset.evaluation.alarm import THRESHOLDS
from leafset_gateway.monitoring.figures import Figures, figures_of
from leafset_platform.deployment import Deployment
from leafset_platform.monitoring import records
from leafset_platform.monitoring.records import read_tallies
from leafset_platform.monitoring.sums import month_before


class PromiseCollector(Collector):
    """Models are labelled by their ids, as a trained one's name may be its client's."""

    def __init__(self, deployment: Deployment, client_id: str | None = None) -> None:
        self._deployment = deployment
        self._client_id = client_id

    def collect(self) -> Iterator[Metric]:
        figures = self._figures("", ())
        raised = Counter(
            (alarm.model_id, alarm.promise)
            for alarm in records.raised_alarms(self._deployment, self._client_id)
        )
        broken = GaugeMetricFamily(
            "leafset_promise_broken",
            "Clients whose audit shows the promise to be broken beyond chance.",
            labels=("model", "promise"),
        )
        for model in figures:
            for promise in THRESHOLDS:
                broken.add_metric((model, promise), raised[model, promise])
        yield broken
        yield from _counts(figures)
        # An estimate loads its model, and a scrape must not load those of all clients.
        estimated = self._deployment.models.catalogue(self._client_id).names
        yield from _rates(self._figures(month_before(1), estimated))

    def _figures(self, first_month: str, estimated: Container[str]) -> dict[str, Figures]:
        models, database = self._deployment.models, self._deployment.database
        tallies = read_tallies(database, self._client_id, lambda each: each.model_id, first_month)
        return {
            model: figures_of(models, model if model in estimated else None, tally)
            for model, tally in tallies.items()
        }


def _counts(figures: Mapping[str, Figures]) -> Iterator[Metric]:
    plants = GaugeMetricFamily(
        "leafset_audit_plants", "Plants drawn for the blind audit.", labels=("model", "status")
    )
    checks, failures = (
        CounterMetricFamily(f"leafset_audit_{name}", text, labels=("model", "promise"))
        for name, text in (
            ("checks", "Named plants; for the errors of acceptance, those that were accepted."),
            ("failures", "Those of them that were missed, or accepted wrongly."),
        )
    )
    for model, each in figures.items():
        for status in ("waiting", "named", "skipped", "lost"):
            plants.add_metric((model, status), getattr(each.audit, status))
        checks.add_metric((model, "coverage"), each.coverage.of)
        failures.add_metric((model, "coverage"), each.coverage.of - each.coverage.count)
        for promise in ("accept_error", "taxon_accept_error"):
            checks.add_metric((model, promise), getattr(each, promise).of)
            failures.add_metric((model, promise), getattr(each, promise).count)
    yield from (plants, checks, failures)


def _rates(figures: Mapping[str, Figures]) -> Iterator[Metric]:
    for name, text in (
        ("coverage", "Audited sets that held the species"),
        ("accept_error", "Audited accepted answers that were wrong"),
        ("accept_rate", "Answers that were accepted"),
        ("taxon_accept_error", "Audited accepted species, genera and families that were wrong"),
        ("taxon_accept_rate", "Answers with an accepted species, genus or family"),
        ("estimated_unknown_share", "Plants that seem to be of unknown species"),
    ):
        about = f"{text}, as a share of this month's and last month's."
        point = GaugeMetricFamily(f"leafset_{name}", about, labels=["model"])
        ends = GaugeMetricFamily(f"leafset_{name}_interval", "At 95%.", labels=("model", "end"))
        for model, each in figures.items():
            share, interval = _with_interval(each, name)
            if share is not None and interval:
                point.add_metric([model], share)
                ends.add_metric((model, "low"), interval[0])
                ends.add_metric((model, "high"), interval[1])
        yield from (point, ends)
    about = "The mean unknown share of this month's and last month's answers."
    assumed = GaugeMetricFamily("leafset_assumed_unknown_share", about, labels=["model"])
    for model, each in figures.items():
        if each.assumed_unknown_share is not None:
            assumed.add_metric([model], each.assumed_unknown_share)
    yield assumed


def _with_interval(figures: Figures, name: str) -> tuple[float | None, tuple[float, float] | None]:
    if name == "estimated_unknown_share":
        return figures.estimated_unknown_share, figures.unknown_share_interval
    rate = getattr(figures, name)
    return rate.share, rate.interval
