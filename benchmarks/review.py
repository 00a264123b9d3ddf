"""Naming a collection on the page, in a real browser: python -m benchmarks.review DATASETS

A simulated reviewer, who knows every plant, names ten Swedish scans of each species with the
starter. Clicks and key presses count from the collection's page on, apart from typing names.
The plants' rows are then cloned, to time a large grid.
"""

import csv
import statistics
import tempfile
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import httpx
import sqlalchemy as sa
from playwright.sync_api import Locator, Page, ViewportSize, expect

from benchmarks.common import parser, percent, print_table
from benchmarks.deployed import send_batch
from leafset.names.parsing import parse_name
from leafset_platform.db.database import Database
from leafset_platform.db.tables import leaves, plants
from leafset_platform.ids import new_id
from tests.support.browser import MISSING, find_chromium, run_chromium
from tests.support.service import run_embedded

SCANS_PER_SPECIES = 10
LARGE_GRID = 5000
OPENINGS = 5
_WINDOW = ViewportSize(width=1280, height=860)
_PATIENCE_MS = 120_000
_FRAME_TIMES = """async () => {
    const times = [];
    while (scrollY + innerHeight < document.documentElement.scrollHeight - 1) {
        scrollBy(0, 40);
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, before) => time - times[before]);
}"""


def write_scans(archive: Path, datasets: Path) -> dict[str, str]:
    """Gives each file's species. The zip does not tell them."""
    by_species = defaultdict(list)
    with (datasets / "swedish" / "test.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            by_species[row["species"]].append(datasets / "swedish" / row["path"])
    chosen = {x: name for name, paths in by_species.items() for x in paths[:SCANS_PER_SPECIES]}
    with zipfile.ZipFile(archive, "w") as scans:
        for path in chosen:
            scans.write(path, path.name)
    return {path.name: name for path, name in chosen.items()}


class Reviewer:
    def __init__(self, page: Page, truth: Mapping[str, str]) -> None:
        self._page, self._truth = page, truth
        self.actions = 0

    def name_all(self) -> None:
        """A stray is taken out of its group, and then named by itself."""
        self._page.locator(".group").first.wait_for()
        self._press("n")
        while (group := self._page.locator(".group:focus-within")).count():
            group = self._page.locator(f"#{group.get_attribute('id')}")
            members = defaultdict(list)
            for file in group.locator(".tile > a").all_inner_texts():
                members[self._truth[file]].append(file)
            (name, _), *strays = sorted(members.items(), key=lambda each: -len(each[1]))
            self._toggle(group, [file for _, files in strays for file in files])
            self._name(group, name)
            for name, files in strays:
                self._toggle(group, files)
                self._name(group, name)

    def _toggle(self, group: Locator, files: list[str]) -> None:
        for file in files:
            self.actions += 1
            group.get_by_label(f"Include {file}").click()

    def _name(self, group: Locator, name: str) -> None:
        self._page.keyboard.type(name)
        self._press("Enter")
        query = group.get_by_role("button", name="Record it as typed")
        expect(query.or_(group.locator("form[hidden]"))).to_have_count(1)
        if query.count():
            self._press("Enter")
        expect(group.locator("form")).to_be_hidden()
        own = group.get_attribute("id")
        self._page.locator(f":is(.group, .filters):focus-within:not(#{own})").wait_for()

    def _press(self, key: str) -> None:
        self.actions += 1
        self._page.keyboard.press(key)


def judge(api: httpx.Client, truth: Mapping[str, str]) -> list[object]:
    """How many plants are named, and the share of all that is named rightly."""
    found = Counter[str]()
    for plant in api.get("/v1/identifications", params={"limit": 200}).json()["items"]:
        if named := plant["determination"]:
            wanted = parse_name(truth[plant["leaves"][0]["filename"]]).key
            found.update(named=1, right=parse_name(named["species"]).key == wanted)
    return [found["named"], percent(found["right"] / len(truth))]


def clone_plants(database: Database, total: int) -> None:
    """A clone joins its plant's group, and shares its image."""
    found = database.read(sa.select(plants, leaves.c.id.label("leaf")).join(leaves))
    images = {row.id: row._asdict() for row in database.read(sa.select(leaves))}
    with database.transaction() as connection:
        for number in range(len(found), total):
            plant, ids = found[number % len(found)]._asdict(), (new_id(), new_id())
            leaf = images[plant.pop("leaf")] | {"plant_id": ids[0], "id": ids[1]}
            own = {"id": ids[0], "used_leaves": [ids[1]], "group_rank": number}
            connection.execute(plants.insert(), plant | own)
            connection.execute(leaves.insert(), leaf)


def time_grid(page: Page, url: str) -> list[object]:
    """From a blank tab to the first picture; and then each frame of scrolling to the end."""
    seconds = []
    for _ in range(OPENINGS):
        page.goto("about:blank")
        started = time.perf_counter()
        page.goto(url)
        page.wait_for_function("() => document.querySelector('.tile img')")
        seconds.append(time.perf_counter() - started)
    frames = page.evaluate(_FRAME_TIMES)
    times = (statistics.median(frames), statistics.quantiles(frames, n=20)[-1])
    return [f"{statistics.median(seconds):.2f} s", *(f"{each:.0f} ms" for each in times)]


def main() -> None:
    datasets = parser(__doc__).parse_args().datasets
    if not (chromium := find_chromium()):
        raise SystemExit(MISSING)
    expect.set_options(timeout=_PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory() as folder,
        run_embedded() as service,
        service.connect() as api,
        run_chromium(chromium) as browser,
    ):
        truth = write_scans(archive := Path(folder, "scans.zip"), datasets)
        url = f"{service.url}/#/collections/{send_batch(api, archive).rpartition('/')[2]}"
        page = browser.new_page(viewport=_WINDOW, reduced_motion="reduce", bypass_csp=True)
        page.set_default_timeout(_PATIENCE_MS)
        page.goto(url)
        reviewer = Reviewer(page, truth)
        reviewer.name_all()
        row = [len(truth), page.locator(".group").count(), reviewer.actions, *judge(api, truth)]
        print_table("Naming scans", ["scans", "groups", "actions", "named", "right"], [row])
        clone_plants(service.deployment.database, LARGE_GRID)
        header = ["opens in", "a frame of scrolling: median", "95th percentile"]
        print_table(f"A grid of {LARGE_GRID:,} plants", header, [time_grid(page, url)])


if __name__ == "__main__":
    main()
