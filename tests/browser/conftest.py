"""Makes the pages with the command line, and opens them from their files in Chromium. See docs/cost.md."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from browser import projects
from playwright.sync_api import expect, sync_playwright

from promptlint.cli.main import run

REPOSITORY = Path(__file__).parents[2]
SCREENSHOTS = REPOSITORY / "build" / "screenshots"

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """The file of each page, by name."""
    top = tmp_path_factory.mktemp("pages")
    shutil.copytree(REPOSITORY / "examples", top / "example")
    written = {"catalog": projects.catalog(), "long-paths": projects.long_paths(), "usage": {}}
    for name, files in written.items():
        for path, text in (files | {"promptlint.toml": ""}).items():
            (top / name / path).parent.mkdir(parents=True, exist_ok=True)
            (top / name / path).write_text(text)
    (top / "usage" / "log.jsonl").write_bytes(projects.transcript())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROMPTLINT_CACHE_DIR", str(top / "cache"))
        for name in ("example", *written):
            with chdir(top / name):
                command = ["usage", "log.jsonl"] if name == "usage" else ["report"]
                assert run([*command, "-o", str(top / f"{name}.html")]) == 0
    return {page.stem: page for page in top.glob("*.html")}


@pytest.fixture(scope="session")
def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "put chromium on PATH, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def visit(pages, chromium):
    """Opens a page. The test fails if the page logs an error, shows an alert or loads anything."""
    page, faults = chromium.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_page(name, width=1280, scheme="light"):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(pages[name].as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


@pytest.fixture
def screenshot():
    return lambda page, name, **options: page.screenshot(path=SCREENSHOTS / f"{name}.png", **options)
