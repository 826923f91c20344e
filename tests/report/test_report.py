import re
import shutil
from dataclasses import replace

import pytest

from masklint.engine.run import Run
from masklint.testing import write_files
from tests.drawing import PROJECT, photo, rgb, shapes, sound

MARKUP = "<img src=x onerror=alert(1)>\"'&{{7}}<!--`"


def test_the_page_works_in_a_browser(data, cli):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    files = sound(30, extension="jpg") | {
        f"masks/{MARKUP}.png": rgb(shapes()),
        f"images/{MARKUP}.jpg": photo(shapes()),
    }
    assert cli("report", write_files(data, files)).status == 1
    trouble = []
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        page.set_viewport_size({"width": 380, "height": 700})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on(
            "request", lambda request: request.url.endswith("audit.html") or trouble.append(request)
        )
        page.goto((data / "audit.html").as_uri())
        paths = page.locator("#table tbody .path")
        assert page.inner_text("h1") == "Not ready to train"
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert paths.count() == 25
        page.click("#more")
        assert paths.count() == 31
        page.get_by_role("button", name="Path").press("Enter")
        assert paths.all_inner_texts()[1:4] == ["masks/0.jpg", "masks/1.jpg", "masks/2.jpg"]
        page.fill("#search", "ONERROR")
        assert paths.all_inner_texts() == [f"masks/{MARKUP}.png"]
        page.click("#table .copy")
        assert page.evaluate("getSelection().toString()") == f"masks/{MARKUP}.png"
        page.select_option("#rule", "jpeg-artefacts")
        assert paths.count() == 0
    assert trouble == []


def test_no_images_leaves_out_even_a_photo_among_the_masks(data, cli):
    write_files(data, sound(extension="jpg") | {"masks/0.jpg": photo()})
    cli("report", "-o", "with.html")
    cli("report", "-o", "without.html", "--no-images")
    with_photos, without = ((data / name).read_text() for name in ("with.html", "without.html"))
    assert "Stored as its mask" in with_photos
    assert ("image/jpeg" in without, "At fault" in without) == (False, True)
    assert "Stored as its mask" not in without


def test_100_000_faults_stay_small(data, cli, monkeypatch):
    real = Run.audit

    def multiplied(run):
        audit = real(run)
        first = audit.findings[0]
        audit.findings = [replace(first) for _ in range(100_000)]
        return audit

    monkeypatch.setattr(Run, "audit", multiplied)
    cli("report", write_files(data, sound(extension="jpg")))
    assert (data / "audit.html").stat().st_size < 10_000_000
    assert "Left out: 95,000 of 100,000 findings" in (data / "audit.html").read_text()


def test_markdown_keeps_names_as_text_and_the_fingerprint_follows_the_data(data, cli):
    def summary():
        return cli("report", "--output-format", "markdown").out

    write_files(data, sound() | {f"masks/a|{MARKUP}.png": shapes()})
    first = summary()
    assert "a\\|\\<img" in first
    assert summary() == first
    write_files(data, {"images/0.jpg": photo(shapes())})
    assert re.search(r"fingerprint: \w+", first)[0] not in summary()


def test_predictions_are_scored(data, cli):
    demo = PROJECT / "fixtures/demo"
    cli("report", demo, "--predictions", demo / "predictions")
    dice = cli("eval", demo, "--predictions", demo / "predictions", "--output-format", "json").json[
        "sets"
    ][0]["after"]["dice"]
    assert f"{dice:.4f}" in (data / "audit.html").read_text()
