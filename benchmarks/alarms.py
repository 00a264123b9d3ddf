"""How often the audit's warning is false, and how soon it is true, in simulated streams of plants.

python -m benchmarks.alarms
"""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.common import parser, percent, print_table
from leafset.arrays import Floats
from leafset.evaluation.alarm import Alarm, Promise

_PLANTS = 1000
_DEADLINE = 150


def raised_at(promise: Promise, rates: Floats, promised: Floats, rng: np.random.Generator) -> float:
    """The number of the plant at which the alarm is first raised; infinity if it never is."""
    alarm, failures = Alarm(promise), rng.random(len(rates)) < rates
    for number, plant in enumerate(zip(failures.tolist(), promised.tolist(), strict=True), 1):
        if (alarm := alarm.after(*plant)).raised:
            return number
    return np.inf


def false_alarms(levels: Sequence[float], plants: int, streams: int) -> float:
    """All promises are only just kept, every answer is accepted, and they fail independently."""
    rng, errors = np.random.default_rng(1), np.full(plants, 0.05)

    def is_raised() -> bool:
        misses = 1 - rng.choice(levels, plants)
        coverage = raised_at("coverage", misses, misses, rng)
        species = raised_at("accept_error", errors, errors, rng)
        taxa = raised_at("taxon_accept_error", errors, errors, rng)
        return min(coverage, species, taxa) <= plants

    return float(np.mean([is_raised() for _ in range(streams)]))


def delays(promise: Promise, rate: float, start: int, streams: int) -> Floats:
    """Plants from a rise from 5% to `rate` until the alarm. Earlier alarms are left out."""
    rng, promised = np.random.default_rng(2), np.full(_PLANTS, 0.05)
    rates = np.where(np.arange(_PLANTS) < start, promised, rate)
    raised = np.array([raised_at(promise, rates, promised, rng) for _ in range(streams)])
    found: Floats = raised[raised > start] - start
    return found


def recoveries(streams: int) -> Floats:
    """Plants at exactly 95% that it takes to end a warning at its strongest."""
    rng, counts = np.random.default_rng(3), np.zeros(streams)
    for stream in range(streams):
        alarm = Alarm("coverage", np.inf).after(True, 0.05)
        while alarm.raised:
            alarm = alarm.after(rng.random() < 0.05, 0.05)
            counts[stream] += 1
    return counts


def _detection_rows(streams: int) -> Iterator[list[object]]:
    cases: list[tuple[str, Promise, float, int, int]] = [
        ("coverage 85%", "coverage", 0.15, 0, streams),
        ("coverage 85%", "coverage", 0.15, 100, streams),
        ("coverage 85%", "coverage", 0.15, 500, streams),
        ("coverage 90%", "coverage", 0.10, 0, streams // 5),
        ("15% of accepted answers wrong", "accept_error", 0.15, 0, streams // 5),
    ]
    for name, promise, rate, start, count in cases:
        found = delays(promise, rate, start, count)
        usual, late = np.quantile(found, [0.5, 0.9], method="higher")
        in_time = float(np.mean(found <= _DEADLINE))
        yield [name, start, count, percent(in_time), f"{usual:g}", f"{late:g}"]


def main() -> None:
    arguments = parser(__doc__, needs_data=False)
    arguments.add_argument("--streams", type=int, default=10_000)
    streams = arguments.parse_args().streams
    cases = [
        ([0.95], _PLANTS, streams),
        ([0.8, 0.9, 0.95, 0.99], _PLANTS, streams // 2),
        ([0.95], 10 * _PLANTS, streams // 20),
    ]
    print_table(
        "False alarms, for any promise",
        ["levels", "plants", "streams", "with an alarm"],
        ([", ".join(map(str, case[0])), *case[1:], percent(false_alarms(*case))] for case in cases),
    )
    print_table(
        "From a promise of 5% failures to a broken one",
        ["now", "after plants", "streams", f"within {_DEADLINE}", "median", "9 in 10"],
        _detection_rows(streams),
    )
    usual, late = np.quantile(recoveries(streams // 5), [0.5, 0.9])
    print(f"\nBack at 95%, a warning ends after {usual:.0f} plants (9 in 10 within {late:.0f}).")


if __name__ == "__main__":
    main()
