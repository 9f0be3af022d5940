"""Highlights, small screens, themes, proxies and the public checker's page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import DEMO_KEY, HUMAN, MARKED, nginx
from playwright.sync_api import expect
from visitor import FOUND, HARD_TO_WRAP, NOT_FOUND, SHOW_ONLY, overlap

from pasa_lab.bench.harness import Server


def ink(user, layer):
    user.page.evaluate(SHOW_ONLY, layer)
    return user["#scroller"].screenshot()


def test_the_highlighted_text_lies_exactly_under_the_typed_text(user):
    user.paste(HARD_TO_WRAP)
    user.settle()
    for width, zoom in ((390, 1), (1111, 1.1), (1366, 1), (1366, 0.9), (1700, 1.25)):
        user.page.evaluate("zoom => { document.body.style.zoom = zoom; }", zoom)
        user.page.set_viewport_size({"width": width, "height": 900})
        user["#scroller"].evaluate("box => box.scrollTo(0, box.scrollHeight)")  # any drift adds up towards the end
        user.page.wait_for_timeout(200)
        assert overlap(ink(user, "backdrop"), ink(user, "text")) > 0.8


@pytest.mark.parametrize(("theme", "width"), [("light", 1366), ("dark", 1366), ("light", 390)])
def test_accessible_in_each_theme_and_on_a_phone(visit, server, theme, width):
    user = visit(server.operator_url, width, color_scheme=theme)
    for tab in user.page.get_by_role("tab").all():
        tab.press("Enter")
        user.page.wait_for_timeout(600)
        assert user.page.evaluate("document.documentElement.scrollWidth") <= width
        findings = Axe().run(user.page).response["violations"]
        assert [(f["id"], f["nodes"][0]["html"]) for f in findings if f["impact"] in ("serious", "critical")] == []


def test_on_a_phone_the_verdict_is_in_view_while_typing(visit, server):
    user = visit(server.operator_url, 390, 420)  # what a keyboard leaves
    user.editor.press("Control+End")
    user.page.keyboard.type(" The end.")
    user.says("#short-verdict", "Watermark found · S")
    expect(user["#short-verdict"]).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("path", ["/", "/tools/pasa/"])
def test_behind_nginx_with_the_port_dropped_from_host(visit, server, tmp_path, path):
    with nginx(tmp_path, server.url, path) as address:
        user = visit(address)
        user.generate()
        expect(user["#verdict"]).to_have_text(FOUND)
        expect(user["#map .main-svg >> nth=0"]).to_be_visible()


def test_the_public_checkers_page_gives_the_verdict_alone(visit, tmp_path):
    with Server(tmp_path / "log", "--public-checker", PASA_KEY=DEMO_KEY) as server:
        user = visit(f"{server.url}/check")
        for text, verdict in ((MARKED, FOUND), (HUMAN, NOT_FOUND)):
            user.editor.fill(text)
            expect(user["#verdict"]).to_be_empty()
            user.press("Check")
            expect(user["#verdict"]).to_have_text(verdict)


def test_on_a_zero_gpu_space_a_job_carries_the_visitors_quota_headers(browser, server):
    """Both sites are stand-ins that the browser is handed; nothing leaves this machine."""
    parent = """<iframe src="https://someone-pasa.hf.space/" width="1300" height="760"></iframe><script>
        onmessage = ({ data, source, ports }) => data === "zerogpu-headers"
            ? ports[0].postMessage({ "X-IP-Token": "visitor" }) : source.postMessage(data, "*");</script>"""

    def serve(route):
        if (address := route.request.url) == "https://huggingface.co/":
            return route.fulfill(body=parent, content_type="text/html")
        return route.fulfill(response=route.fetch(url=address.replace("https://someone-pasa.hf.space", server.url)))

    with browser.new_context() as context:
        context.route("**/*", lambda route: route.abort() if "/call/job" in route.request.url else serve(route))
        page = context.new_page()
        page.goto("https://huggingface.co/")
        expect(page.frame_locator("iframe").locator("#verdict")).to_have_text(FOUND)
        with page.expect_request("**/call/job") as sent:
            page.frame_locator("iframe").locator("#generate").click()
        assert sent.value.headers["x-ip-token"] == "visitor"
        expect(page.frame_locator("iframe").locator("#map .main-svg >> nth=0")).to_be_visible()  # all is loaded
