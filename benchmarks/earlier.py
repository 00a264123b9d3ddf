"""An earlier release as a rival, run by its own Python. It answers as `baseline.py` does."""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

from leafset.datasets.reader import open_collection
from leafset.model.file import load_model
from leafset.workflows.identification import identify_plants


def main() -> None:
    starter = load_model()
    for line in sys.stdin:
        with open_collection(list(map(Path, json.loads(line)))) as collection:
            plants, start = collection.plants(), time.perf_counter()
            count = len(list(identify_plants(starter, plants)))
        print(json.dumps([count / (time.perf_counter() - start), version("leafset")]), flush=True)


if __name__ == "__main__":
    main()
