"""Makes docs/screenshot.png: the web page with the starter model's set for a drawn leaf."""

import io
import sys
from pathlib import Path

from PIL import Image

from leafset.drawing import draw_leaf
from tests.support.browser import MISSING, find_chromium, run_chromium
from tests.support.service import run_embedded

DESTINATION = Path(__file__).parents[1] / "docs" / "screenshot.png"


def main() -> None:
    chromium = find_chromium() or sys.exit(MISSING)
    leaf = draw_leaf("cordate", size=(900, 860), angle=24).encode()
    with run_embedded() as service, run_chromium(chromium) as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(service.url)
        page.locator("input[multiple]").set_input_files(
            {"name": "drawn-leaf.jpg", "mimeType": "image/jpeg", "buffer": leaf}
        )
        page.locator(".card").first.wait_for()
        page.locator(".leaf img").wait_for()
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.save(DESTINATION, optimize=True)


if __name__ == "__main__":
    main()
