"""The page in headless Chromium. Set SKGRAPH_AL_CHROMIUM if the browser is not on PATH."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_ON_PATH = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
CHROMIUM = os.environ.get("SKGRAPH_AL_CHROMIUM") or next(_ON_PATH, None)

pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="needs Chromium, on PATH or in SKGRAPH_AL_CHROMIUM"
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


def press(page, key, n_answers):
    page.keyboard.press(key)
    expect(page.locator("#answers")).to_have_text(str(n_answers))


def test_by_keyboard_alone(browser, serve, project, markup):
    server, page, requests, errors = serve(), browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server.url)
    expect(page.locator("#name")).to_be_focused()
    page.keyboard.type("Ann <u>")
    press(page, "Enter", 0)

    asked = []
    for number, key in enumerate("yns", start=1):
        asked.append((page.inner_text("#id"), page.inner_text("#label")))
        press(page, key, number)
    kinds = ["yes", "no", "unknown"]
    assert [a[1:5] for a in project.answers()] == [
        (*q, k, "Ann <u>") for q, k in zip(asked, kinds, strict=True)
    ]

    page.reload()
    expect(page.locator("#answers")).to_have_text("3")
    press(page, "u", 2)
    assert (page.inner_text("#id"), page.inner_text("#label")) == asked[2]
    page.keyboard.press("c")
    page.keyboard.press("Tab")
    press(page, "Enter", 3)
    assert project.answers()[-1][1:4] == (asked[2][0], "fish", "exact")

    for selector in ("#fields", "#description", "#neighbours"):
        expect(page.locator(selector)).to_contain_text(markup)
    assert page.evaluate("window.ran") is None
    assert page.locator("body :is(script, b, i, u, img[onerror])").count() == 0
    assert all(url.startswith(server.url) for url in requests)
    assert errors == []
    page.close()


def test_on_a_phone_with_a_token_and_a_dropped_connection(browser, serve, project):
    server = serve(token="a-token-for-this-test")
    page = browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    page.goto(server.url.partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("token")
    page.goto(server.url)
    page.fill("#name", "Bo")
    page.get_by_label("fish").uncheck()
    page.get_by_label("bird").uncheck()
    page.get_by_role("button", name="Start").tap()
    expect(page.locator("#label")).to_have_text("tree")
    assert "token" not in page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#yes")).to_be_in_viewport(ratio=1)

    # The server gets the answer, but the page never hears so.
    page.route("**/api/answer", lambda route: (route.fetch(), route.abort()), times=1)
    page.tap("#yes")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    for number in range(1, 9):
        page.click("#yes")
        expect(page.locator("#answers")).to_have_text(str(number))
    expect(page.locator("#done")).to_be_visible()
    assert project.status().confirmed["tree"] == len(project.answers()) == 8
    page.close()
