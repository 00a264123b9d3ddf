"""Makes docs/screenshot.png: the web page with the starter model's answer for a drawn scan."""

import io
import sys
from pathlib import Path

from PIL import Image

from leafset.imaging.drawing import draw_page
from tests.support.browser import MISSING, find_chromium, run_chromium
from tests.support.service import run_embedded

DESTINATION = Path(__file__).parents[1] / "docs" / "screenshot.png"


def main() -> None:
    chromium = find_chromium() or sys.exit(MISSING)
    scan = draw_page(["lobed"] * 4, leaf_size=(500, 420)).encode()
    with run_embedded() as service, run_chromium(chromium) as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.goto(service.url)
        page.locator("input[multiple]").set_input_files(
            {"name": "drawn-scan.jpg", "mimeType": "image/jpeg", "buffer": scan}
        )
        page.locator(".gallery img").first.wait_for()
        page.locator(".leaf img").wait_for()
        page.wait_for_timeout(2000)
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(dither=Image.Dither.NONE).save(DESTINATION, optimize=True)


if __name__ == "__main__":
    main()
