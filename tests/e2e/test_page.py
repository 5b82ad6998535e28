"""The HTML report in a real browser."""

import pytest

from eks_teardown.reporting.html import html_of
from eks_teardown.reporting.text import printable
from tests.e2e.browser import chromium
from tests.reporting.samples import HOSTILE, huge, out_of_time, real, saying, with_a_database

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("browser")]
PHONE = 360
UNFOLD = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
# A card clips what overflows it, so the page's own width would not tell.
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll('.card')]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.id || box.tagName)"""

# Each line of each text must lie within every box round it.
CLIPPED = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), clipped = [];
    for (let text; text = texts.nextNode(); ) {
        const range = document.createRange();
        range.selectNodeContents(text);
        const line = range.getBoundingClientRect();
        if (!text.data.trim() || !line.width) continue;
        for (let box = text.parentElement; box; box = box.parentElement) {
            const edge = box.getBoundingClientRect();
            const sideways = Math.max(edge.left - line.left, line.right - edge.right);
            if (sideways > 1 || line.bottom - edge.bottom > 4) { clipped.push(text.data); break; }
        }
    }
    return clipped;
}"""
HIDDEN = """[...document.querySelectorAll('main :is(li, p, pre, tr, h3, .legend span)')]
    .filter(box => !box.checkVisibility()).map(box => box.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def show(browser, tmp_path):
    """Whatever the test does, the page must ask for nothing, and its own policy must block nothing."""
    file, pages, requests, complaints = tmp_path / "report.html", [], [], []

    def open_page(report, width=1200, scheme="light"):
        file.write_text(html_of(report), encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 740}, color_scheme=scheme, offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(file.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert set(requests) == {file.as_uri()}
    assert complaints == []


def luminance(page, selector, of):
    colour = page.locator(selector).first.evaluate(f"box => getComputedStyle(box).{of}")
    parts = (int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(","))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_nothing_overflows_a_phone(show):
    for report in (*real().values(), saying(HOSTILE), saying("x" * 300)):
        page = show(report, PHONE)
        page.evaluate(UNFOLD)
        assert page.evaluate(TOO_WIDE) == [], report.reason


def test_no_text_is_clipped_from_320_pixels_up(show):
    reports = (real()["planned"], real()["clean"], with_a_database(), out_of_time(), saying("x" * 300))
    for report in reports:
        page = show(report)
        page.evaluate(UNFOLD)
        for width in (320, 390, 701, 900, 1200):
            page.set_viewport_size({"width": width, "height": 740})
            assert (page.evaluate(CLIPPED), page.evaluate(TOO_WIDE)) == ([], []), (width, report.reason)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_print_shows_everything_in_dark_ink(show, scheme):
    page = show(out_of_time(), 720, scheme)
    assert page.evaluate(HIDDEN)

    page.emulate_media(media="print")

    assert (page.evaluate(HIDDEN), page.evaluate(CLIPPED)) == ([], [])
    for selector in (".next", ".reason", ".faint", ".row code"):
        assert 1.05 / (luminance(page, selector, "color") + 0.05) >= 4.5, selector
    # Backgrounds are not printed, so the legend's dots must be borders.
    dots = "all => all.map(one => getComputedStyle(one, '::before')).map(s => s.borderTop)"
    borders = page.locator(".legend span").evaluate_all(dots)
    assert len(set(borders)) == 3 and all("solid" in border for border in borders)


def test_a_phones_first_screen_ends_with_the_next_command(show):
    box = show(real()["blocked"], PHONE).locator(".next").bounding_box()

    assert box["y"] + box["height"] <= 740


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_scheme_applies_and_can_be_read(show, scheme):
    page = show(real()["blocked"], scheme=scheme)

    card = luminance(page, "#cost", "backgroundColor")
    assert (card < 0.1) == (scheme == "dark")
    for selector in (".reason", ".outcome", ".next-run", ".faint", "summary"):
        darker, lighter = sorted((card, luminance(page, selector, "color")))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, selector


def test_each_dot_is_level_with_its_name(show):
    page = show(real()["planned"], PHONE)
    edges = "all => all.map(one => one.getBoundingClientRect()).map(r => [r.top, r.bottom])"

    dots, names = (page.locator(each).evaluate_all(edges) for each in (".map circle", ".stop > span"))
    assert dots and all(dot[0] < name[1] and name[0] < dot[1] for dot, name in zip(dots, names, strict=True))


def test_a_click_selects_the_whole_command(show):
    report = real()["planned"]
    page = show(report, PHONE)

    page.locator(".next").click()

    assert page.evaluate("getSelection().toString()").strip() == report.next_command


def test_hostile_names_stay_text(show):
    page = show(saying(HOSTILE))

    assert page.locator(".cluster").text_content() == printable(HOSTILE)
    assert page.locator("script, img, [onerror]").count() == 0
    assert page.locator("a:not([href^='#'])").evaluate_all("all => all.map(a => a.host)") == [
        "us-east-1.console.aws.amazon.com"
    ]


def test_the_policy_would_stop_a_script_that_got_in(browser):
    page = browser.new_page(offline=True)

    page.set_content(html_of(real()["clean"]).replace("<main>", "<script>document.title = 'ran'</script>"))

    assert page.title().startswith("Clean")


def test_five_thousand_rows_are_all_there_and_folded(show):
    page = show(huge(), PHONE)
    rows = page.locator("#deleted li")

    assert rows.count() == 5000 and not rows.last.is_visible()
    assert page.evaluate("document.documentElement.scrollHeight") < 5000
    page.get_by_text("4,988 more").click()
    assert rows.last.is_visible() and "vpc-1" in rows.last.inner_text()
    assert page.evaluate(TOO_WIDE) == []
