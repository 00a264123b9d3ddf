"""The features through the web page."""

from pathlib import Path
from typing import Generic, TypeVar

from playwright.sync_api import Browser, ViewportSize

from benchmarks.interfaces.clients import Caller, Curator, Platform
from benchmarks.interfaces.work import Work

_Caller = TypeVar("_Caller", bound=Caller)

_PATIENCE_MS = 120_000
# Playwright's own waiting looks again only every half second.
_SHOWS = """([selector, text]) =>
    [...document.querySelectorAll(selector)].some((each) => each.textContent.includes(text))"""


class Page(Generic[_Caller]):
    def __init__(self, work: Work, client: _Caller, browser: Browser) -> None:
        self.work, self._client = work, client
        self._page = browser.new_page(
            base_url=client.service.url,
            viewport=ViewportSize(width=1280, height=860),
            reduced_motion="reduce",
            bypass_csp=True,
        )
        self._page.set_default_timeout(_PATIENCE_MS)
        self._page.goto("/healthz")
        self._page.evaluate("(key) => localStorage.setItem('leafset-key', key)", client.key)

    def _download(self, batch: str, label: str) -> None:
        self._open(f"/collections/{batch}")
        self._page.get_by_text("Other downloads").click()
        with self.work.timed():
            with self._page.expect_download() as download:
                self._press(label)
            download.value.path()

    def _time_view(self, view: str, selector: str) -> None:
        self._open("/checklists")
        with self.work.timed():
            self._page.goto(f"/#{view}")
            self._await(selector)

    def _time_job(self, label: str, section: str) -> None:
        # The last job's card is there until the next one starts.
        self._page.locator("[data-ended]").evaluate_all("(all) => all.forEach((x) => x.remove())")
        self._time_button(label, f"{section} [data-ended]")
        self._page.locator(section).get_by_text("New model").first.wait_for(timeout=1000)

    def _time_button(self, label: str, selector: str, text: str = "") -> None:
        with self.work.timed():
            self._press(label)
            self._await(selector, text)

    def _open(self, view: str) -> None:
        self._page.goto("about:blank")
        self._page.goto(f"/#{view}")
        self._await("main h1")

    def _press(self, label: str) -> None:
        self._page.locator(f"button:text-is('{label}')").click()

    def _choose(self, label: str, *files: Path) -> None:
        with self._page.expect_file_chooser() as chooser:
            self._press(label)
        chooser.value.set_files(files)

    def _await(self, selector: str, text: str = "") -> None:
        self._page.wait_for_function(_SHOWS, arg=[selector, text], polling=20)


class PlatformPage(Page[Platform]):
    def start(self) -> None:
        self._page.goto("about:blank")
        with self.work.timed():
            self._page.goto("/")
            self._await("main button", "Choose images")

    def models(self) -> None:
        self._time_view("/manage", "#training")

    def species(self) -> None:
        self._time_view("/model", ".species i")

    def leaf(self) -> None:
        self._identify(self.work.leaf())

    def plant(self) -> None:
        self._identify(*self.work.plant())

    def collection(self) -> None:
        self._open("/collections")
        self._choose("Choose a zip", self.work.collection())
        self._await("button:enabled", "Upload and identify")
        self._time_button("Upload and identify", ".lead", "Finished")

    def checklist(self) -> None:
        names, leaf = self.work.checklist(), self.work.scan()
        self._open("/checklists")
        self._choose("Choose a file", names)
        with self.work.timed():
            self._press("Save the checklist")
            self._await("main a", "Identify a plant with it")
            self._page.get_by_role("link", name="Identify a plant with it").click()
            self._answer(leaf)
        self._page.evaluate("localStorage.removeItem('leafset-choice-checklist')")

    def taxonomy(self) -> None:
        taxa = self.work.taxonomy()
        self._open("/taxonomy")
        with self.work.timed():
            self._choose("Choose a file", taxa)
            self._await(".invitation", "accepted names")
        self._client.forget_taxonomy()

    def calibrate(self) -> None:
        self._client.name_audited()
        self._open("/manage")
        self._await("button:enabled", "Calibrate")
        self._time_job("Calibrate", "#calibration")

    def train(self) -> None:
        self._client.name_audited()
        self._open(f"/manage/{self._client.base}")
        self._page.get_by_text("Options").click()
        self._page.get_by_label("Learn from every plant").check()
        self._time_job("Train", "#training")

    def train_names(self) -> None:
        self._open(f"/checklists/{self._client.store_checklist(self.work.names())}")
        self._time_job("Make a model of these names", "#flora")

    def training_set(self) -> None:
        self._download(self._client.name_audited(), "Training set")

    def audit(self) -> None:
        (plant,) = self._client.waiting(1)
        self._open(f"/audit/{plant}")
        self._page.get_by_label("Scientific name").fill(self._client.label_of(plant))
        with self.work.timed():
            self._page.keyboard.press("Enter")
            self._await("main a", "Open this plant")

    def monitoring(self) -> None:
        self._client.name_audited()
        self._time_view("/monitoring", ".charts")

    def _identify(self, *images: Path) -> None:
        self._open("/")
        with self.work.timed():
            self._answer(*images)

    def _answer(self, *images: Path) -> None:
        self._choose("Choose images", *images)
        self._await(".verdict h2:not(.working)")


class CuratorPage(Page[Curator]):
    def groups(self) -> None:
        self._time_view(f"/collections/{self._client.batch}", ".tile img")

    def review(self) -> None:
        self._time_view(f"/collections/{self._client.batch}/review", ".reviewing .verdict")

    def search(self) -> None:
        wanted = self._client.plant_ids[-1]
        self._open(f"/collections/{self._client.batch}?show=all")
        with self.work.timed():
            self._page.get_by_role("searchbox").fill(wanted)
            self._await(".tile:first-child > a", wanted)

    def similar(self) -> None:
        plant = self._client.some_plant
        self._open("/checklists")
        with self.work.timed(), self._page.expect_response("**/similar*"):
            self._page.goto(f"/#/plants/{plant}")

    def determinations(self) -> None:
        sheet = self.work.determinations(self._client.plant_ids)
        self._open(f"/determinations?batch_id={self._client.batch}")
        with self._client.undoing(), self.work.timed():
            self._choose("Choose a spreadsheet", sheet)
            self._await("button.primary", "Record")
            self._page.locator("button.primary", has_text="Record").click()
            self._await("main", "Undo this upload")

    def csv(self) -> None:
        self._download(self._client.batch, "Spreadsheet (CSV)")

    def jsonl(self) -> None:
        self._download(self._client.batch, "JSON Lines")

    def xlsx(self) -> None:
        self._download(self._client.batch, "Download for Excel")

    def dwca(self) -> None:
        self._download(self._client.batch, "Darwin Core Archive")
