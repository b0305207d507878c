import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    paths = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    if (path := next(filter(None, paths), None)) is None:
        pytest.skip("no Chromium found")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
