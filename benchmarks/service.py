"""What the five services add to one leaf: python -m benchmarks.service DATASETS [--leaves 100]

No image is sent twice, so nothing comes from cached features. The machine should be idle.
"""

import time
from collections.abc import Sequence
from statistics import median

import leafset
from benchmarks.common import parser, print_table
from benchmarks.deployed import peak_megabytes, percentile_95, some_scans, time_identification
from tests.support.servers import run_servers
from tests.support.service import Service, run_stack

_WARM_UP = 10
_TURN = 10


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--leaves", type=int, default=100)
    arguments = options.parse_args()
    scans = some_scans(arguments.datasets, _WARM_UP + arguments.leaves)
    with run_servers() as servers, run_stack(servers) as stack:
        _report_latency(stack, scans)
        _report_memory(stack)


def _report_latency(stack: Service, scans: Sequence[bytes]) -> None:
    api = stack.new_client()

    def time_library(image: bytes) -> float:
        started = time.perf_counter()
        leafset.identify(image)
        return 1000 * (time.perf_counter() - started)

    library: list[float] = []
    service: list[float] = []
    # In turns, so that a change in the machine's speed touches both alike.
    for start in range(0, len(scans), _TURN):
        library += map(time_library, scans[start : start + _TURN])
        service += (time_identification(api, image) for image in scans[start : start + _TURN])
    timed = {"library call": library[_WARM_UP:], "five services": service[_WARM_UP:]}
    base = median(timed["library call"])
    print_table(
        "One warm leaf",
        ("through", "median, ms", "95th percentile, ms", "times the library"),
        (
            (name, f"{median(ms):.1f}", f"{percentile_95(ms):.1f}", f"{median(ms) / base:.2f}")
            for name, ms in timed.items()
        ),
    )


def _report_memory(stack: Service) -> None:
    # The gateway's worst case among stated limits: the largest image, sent and read back.
    api = stack.new_client()
    peaks = peak_megabytes(stack)
    largest = bytes(round(stack.deployment.settings.max_image_mb * 1e6))
    refusal = api.post("/v1/identifications", files={"images": ("large.tif", largest)}).json()
    api.get(refusal["identification"]["leaves"][0]["image_url"]).raise_for_status()
    peaks[f"gateway, after a file of {len(largest) / 1e6:.0f} MB"] = peak_megabytes(stack)[
        "gateway"
    ]
    print_table(
        "Memory", ("process", "peak, MB"), ((name, f"{mb:.0f}") for name, mb in peaks.items())
    )


if __name__ == "__main__":
    main()
