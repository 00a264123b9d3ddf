"""What a person does on the web page, and the images that they bring."""

import io
import re
from urllib.parse import urlsplit

import numpy as np
from axe_playwright_python.base import AxeResults
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from leafset.imaging.drawing import draw_leaf
from tests.support.api import IDENTIFICATIONS, finished

DESKTOP = {"viewport": {"width": 1280, "height": 860}}
PHONE = {
    "viewport": {"width": 360, "height": 740},
    "device_scale_factor": 2,
    "is_mobile": True,
    "has_touch": True,
}
MARKUP = "<img src=x onerror=alert(1)><b>bold"
SIZE = (240, 320)


def drawn(shape, plant=0, leaf=0, format="JPEG"):
    return draw_leaf(shape, plant=plant, leaf=leaf, size=SIZE).encode(format)


def encoded(pixels, format="JPEG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def clutter(size=SIZE):
    """Blotches of earth and green."""
    blotches = np.random.default_rng(0).integers((30, 40, 10), (190, 180, 120), (24, 18, 3))
    return np.array(Image.fromarray(blotches.astype(np.uint8)).resize(size))


def leaf_in_clutter(shape, size=SIZE):
    """The pixels, and the leaf's true marks."""
    leaf = draw_leaf(shape, size=size)
    return np.where(leaf.mask[..., None], leaf.image, clutter(size)), leaf.marks


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, button, files):
    """Answers the file picker that a button opens. `files` maps names to bytes."""
    with page.expect_file_chooser() as picker:
        press(page, button)
    picker.value.set_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )


def drop(page, name, data):
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, list(data)],
    )
    page.locator("main").dispatch_event("drop", {"dataTransfer": transfer})


def set_option(page, label, percentage):
    page.get_by_label(label).fill(str(percentage))
    page.get_by_label(label).press("Enter")


def show(page, label):
    """Chooses one of a collection's filters."""
    filters = page.get_by_role("navigation", name="Filters")
    filters.get_by_role("link", name=re.compile(f"^{label}")).click()


def show_reason(page, label):
    show(page, "To review")
    page.get_by_label("Reason for review").select_option(label=label)


def rows(within):
    """The links to the plants of a collection's grid."""
    return within.locator(".tile > a")


def open_details(page, name):
    """From a collection's grid to a plant's own page."""
    page.get_by_role("link", name=name, exact=True).click()
    page.get_by_role("link", name="Details").click()


def unfold(page, summary):
    page.locator("summary", has_text=summary).click()


def download(page, label):
    with page.expect_download() as started:
        press(page, label)
    return started.value


def identify_on(page, api, files, model=None):
    """Sends leaves from the first view, and gives the record once the page shows its outcome."""
    page.goto(f"/#/?model={model}" if model else "/#/")
    choose(page, "Choose images", files)
    page.wait_for_url("**/plants/*")
    plant = finished(api, shown_url(page))
    expect(page.locator(".verdict h2:not(.working)")).to_be_visible()
    return plant


def shown_url(page):
    """The API's URL of the plant on the screen."""
    path = urlsplit(urlsplit(page.url).fragment).path
    return f"{IDENTIFICATIONS}/{path.rsplit('/', 1)[1]}"


def expect_cards(page, result):
    names = [candidate["species"] for candidate in result["confidence_set"]]
    expect(page.locator(".card h3 i")).to_have_text(names)


def assert_shares_add_up(page):
    shares = [text.split()[-1] for text in page.locator(".chance").all_text_contents()]
    assert sum(int({"<1%": 0, ">99%": 100}.get(share, share[:-1])) for share in shares) == 100


def expect_text_only(page, *selectors):
    for selector in selectors:
        expect(page.locator(selector, has_text=MARKUP).first).to_be_visible()
    expect(page.locator('img[src="x"], b:has-text("bold")')).to_have_count(0)


def centre(locator, within):
    """An element's centre, as fractions of another."""
    box, frame = locator.bounding_box(), within.bounding_box()
    return [
        (box[start] + box[extent] / 2 - frame[start]) / frame[extent]
        for start, extent in (("x", "width"), ("y", "height"))
    ]


def assert_accessible(page):
    """axe-core finds no fault at all, and nothing sticks out sideways."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = "axe.run({ resultTypes: ['violations'] }).then(({ violations }) => ({ violations }))"
    report = AxeResults(page.evaluate(found))
    assert report.violations_count == 0, report.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
