"""What a release is asked when it is recorded, and every later build is asked again."""

import hashlib
import json
from contextlib import chdir
from functools import partial

import leafset
from tests.support.command import csv_rows
from tests.support.command import leafset as command

RECIPES = ("default", "paper")
MARKS = {"base": [0.5, 0.85], "apex": [0.5, 0.1], "edge": [0.7, 0.55]}


def ask_model(release, recipe):
    """The answers of one of the release's models, on the command line and in Python."""
    file = f"{recipe}.leafset"
    with chdir(release):
        model = leafset.load_model(file)
        given = ["leaves/manifest.csv", "--model", file]
        # A release answered at this share when it was given none.
        given += ["--unknown-share", "0.1"]
        tree = ["--method", "tree", "--confidence", "0.8"]
        marks = leafset.Marks(*(tuple(point) for point in MARKS.values()))
        marked = partial(
            leafset.identify, "leaves/ovate-0.jpg", model=model, marks=marks, unknown_share=0.1
        )
        return {
            "model": [model.id, model.description, model.credit, [s.name for s in model.species]],
            "jsonl": command("identify", *given, "--format", "jsonl").lines,
            "csv": command("identify", *given, *tree, "--format", "csv").rows,
            "evaluation": command("evaluate", *given, "--json").lines,
            "marked": marked().to_dict(),
            "cluttered": marked(background="cluttered").to_dict(),
        }


def send(api, release, request):
    """`request` has a `url`, an `idempotency_key`, `fields`, and `files` as [part, file name]."""
    files = [
        (part, (name, (release / "leaves" / name).read_bytes())) for part, name in request["files"]
    ]
    headers = {"Idempotency-Key": request["idempotency_key"]}
    return api.post(request["url"], files=files, data=request["fields"], headers=headers)


def read(api, url):
    """The body as plain data, or its hash if it is a picture."""
    response = api.get(url)
    assert response.status_code == 200, f"{url}: {response.text}"
    kind = response.headers["Content-Type"].partition(";")[0]
    if kind == "application/json":
        return response.json()
    if kind == "text/csv":
        return csv_rows(response.content)
    if url.endswith("jsonl"):
        return [json.loads(line) for line in response.content.splitlines()]
    return hashlib.sha256(response.content).hexdigest()
