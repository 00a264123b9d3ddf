"""The system's Chromium, driven by Playwright: found on PATH, or at LEAFSET_TEST_CHROMIUM."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

MISSING = "install Chromium (apt install chromium), or set LEAFSET_TEST_CHROMIUM to its path"


def find_chromium() -> str | None:
    setting = os.environ.get("LEAFSET_TEST_CHROMIUM")
    names = [setting] if setting else ["chromium", "chromium-browser"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def run_chromium(path: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        with playwright.chromium.launch(executable_path=path, args=flags) as browser:
            yield browser
