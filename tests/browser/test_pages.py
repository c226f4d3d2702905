"""The report and usage pages, as someone uses them."""

import pytest
from browser.projects import LONG_FILE, LONG_FOLDER, MARKUP
from playwright.sync_api import expect

REPORTS = ["example", "catalog", "long-paths"]
OUT_OF_VIEW = """within => [...document.querySelector(within).querySelectorAll('td, th, b, .place, code, svg, input')]
    .filter(node => {
        const box = node.getBoundingClientRect();
        const frame = node.closest('section, dialog, body').getBoundingClientRect();
        return node.checkVisibility() && (box.left < frame.left || box.right > Math.min(frame.right, innerWidth));
    }).map(node => node.textContent)"""
# WCAG's ratio of each text's colour to the nearest background, as a canvas resolves them.
LOW_CONTRAST = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    const luminance = color => {
        canvas.fillStyle = color;
        canvas.fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
            .map(value => value / 255)
            .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = node => {
        const color = getComputedStyle(node).backgroundColor;
        return color === 'rgba(0, 0, 0, 0)' ? behind(node.parentElement) : color;
    };
    return [...document.body.querySelectorAll('*')]
        .filter(node => node.checkVisibility() && node.firstChild?.nodeType === Node.TEXT_NODE)
        .filter(node => {
            const ratio = luminance(getComputedStyle(node).color) / luminance(behind(node));
            return Math.max(ratio, 1 / ratio) < 4.5;
        }).map(node => node.textContent);
}"""


def names(page, section):
    return page.locator(f"#{section} tbody tr:visible td:first-child").all_inner_texts()


def is_focused_in(page, selector):
    return page.evaluate("selector => !!document.activeElement.closest(selector)", selector)


def tab_to(page, selector, most):
    for _ in range(most):
        page.keyboard.press("Tab")
        if is_focused_in(page, selector):
            return
    pytest.fail(f"{selector} is more than {most} Tab presses away")


def tile(page, label):
    return page.locator(".tiles div", has_text=label)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("name", [*REPORTS, "usage"])
def test_every_figure_is_in_view_and_readable(visit, screenshot, name, width, scheme):
    page = visit(name, width, scheme)
    screenshot(page, f"{name}-{width}-{scheme}", full_page=True)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(OUT_OF_VIEW, "main") == []
    assert page.evaluate(LOW_CONTRAST) == []
    expect(page.locator("body")).to_have_css(
        "background-color", "rgb(18, 21, 28)" if scheme == "dark" else "rgb(246, 247, 249)"
    )
    if width == 1280:
        expect(page.locator("table.stacked")).to_have_count(0)
    if name in REPORTS:
        page.locator("#requests tbody button").first.click()
        screenshot(page, f"{name}-{width}-{scheme}-details")
        assert page.evaluate(OUT_OF_VIEW, "dialog") == []
        assert page.evaluate(LOW_CONTRAST) == []


def test_an_editor_can_set_the_theme_and_find_the_source(visit):
    page = visit("long-paths", scheme="light")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 28)")
    page.evaluate("document.documentElement.style.setProperty('--page', 'rgb(1, 2, 3)')")
    expect(page.locator("body")).to_have_css("background-color", "rgb(1, 2, 3)")
    place = page.locator("#prompts .place").first
    expect(place).to_have_attribute("data-path", f"{LONG_FOLDER.format('billing')}/{LONG_FILE}")
    expect(place).to_have_attribute("data-line", "3")


def test_the_page_opens_with_the_best_change_and_its_diff(visit):
    page = visit("example")
    step = page.locator("section").first.locator("li").first
    for words in ("cache_control", "agent.py:77", "does not cache them", "per 1,000 requests", "--keep-words"):
        expect(step).to_contain_text(words)
    expect(step.locator(".added", has_text="cache_control").first).to_be_visible()
    expect(tile(page, "The best change saves").locator("b")).to_have_text(step.locator(".gain b").inner_text())


def test_errors_lead_the_plan_and_the_dearest_request_is_not_the_largest(visit):
    page = visit("long-paths")
    expect(page.locator(".plan > li").first).to_contain_text("invalid-tool")
    expect(page.locator("#requests tbody tr").first).to_contain_text("claude-haiku-4-5")
    expect(tile(page, "Dearest request")).to_contain_text("claude-opus-5-6")
    expect(tile(page, "Dearest request")).to_contain_text("at least")
    written = page.locator("#on-other-models tbody tr").first
    expect(written.locator("[data-label=Uncached]")).to_contain_text("≥")
    expect(written).to_contain_text("homemade-7b")


def test_a_row_leads_to_its_parts_findings_and_senders(visit):
    page = visit("example")
    dialog = page.get_by_role("dialog")
    page.locator("#tools tr", has_text="apply_coupon").locator("[data-label=Tokens]").click()
    expect(dialog.locator("tr", has_text="order_id")).to_contain_text("line")
    expect(dialog).to_contain_text("unused-tool")
    dialog.get_by_role("button", name="chat").click()
    expect(dialog.locator("tr", has_text="Edge cases")).to_contain_text("line")
    for words in ("paid in full", "Not counted", "question", "uncached-prefix"):
        expect(dialog).to_contain_text(words)
    dialog.get_by_role("button", name="Back").click()
    expect(dialog.locator("h2")).to_contain_text("apply_coupon")
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_be_hidden()


def test_a_cached_request_shows_what_is_read_and_names_stay_text(visit, screenshot):
    page = visit("long-paths")
    page.locator("#requests tr", has_text="cache read").get_by_role("button").click()
    dialog = page.get_by_role("dialog")
    screenshot(page, "cached-request")
    expect(dialog.locator("ol li", has_text="System prompt")).to_contain_text("read from the cache")
    expect(dialog.locator("ol li", has_text="Messages").first).to_contain_text("paid in full")
    dialog.get_by_role("button", name="look_up").click()
    expect(dialog).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("name", [*REPORTS, "usage"])
def test_the_first_table_is_a_few_keys_away(visit, name, width):
    tab_to(visit(name, width), "table", most=20)


@pytest.mark.parametrize("width", [360, 1280])
def test_the_catalog_by_keyboard(visit, width):
    page = visit("catalog", width)
    page.keyboard.press("Tab")
    for _ in range(page.locator("#menu a").all_inner_texts().index("Tools")):
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    tab_to(page, "#tools input", most=1)
    page.keyboard.type("label")
    tab_to(page, "#tools thead", most=1)
    page.keyboard.press("Enter")
    assert names(page, "tools")[:2] == ["create_label", "delete_label"]
    tab_to(page, "#tools tbody", most=1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="delete_label")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#tools").get_by_role("button", name="delete_label")).to_be_focused()
    page.keyboard.press("Tab")
    assert not is_focused_in(page, "#tools tbody")


def test_the_treemap_by_keyboard(visit):
    page = visit("example")
    tab_to(page, "#map", most=12)
    page.keyboard.press("Enter")
    expect(page.locator("#trail b")).to_contain_text("chat (agent.py:74)")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#pointed")).to_contain_text("system prompt / Examples")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="chat")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(page.locator("#trail b")).to_contain_text("project")
    assert is_focused_in(page, "#map")


def test_shortened_paths_keep_the_folder_that_tells_them_apart(visit):
    places = visit("long-paths").locator("#requests .place").all_inner_texts()
    for folder in ("billing", "shipping", "returns", "warranty"):
        assert any(f"/{folder}/" in place for place in places)


def test_the_treemap_tells_namesakes_apart_and_holds_user_prompts(visit):
    page = visit("long-paths")
    captions = page.locator("#map .request span:first-child").all_inner_texts()
    assert len(set(captions)) == len(captions) >= 4
    page.get_by_label("Search the treemap").fill("user_prompt")
    expect(page.locator("#pointed")).to_have_text("1 found.")
    expect(page.locator("#trail")).to_contain_text("other user prompts")


def test_the_treemap_is_searched(visit, screenshot):
    page = visit("catalog")
    search = page.get_by_label("Search the treemap")
    search.fill(" LIST_pull ")
    screenshot(page, "treemap-search")
    expect(page.locator("#map .tools")).to_have_count(3)
    search.fill("nothing like it")
    expect(page.locator("#map")).to_have_text('No name matches "nothing like it".')


def test_a_filter_matches_names_and_says_when_it_finds_none(visit):
    page = visit("catalog")
    tools = page.locator("#tools")
    search, status = tools.get_by_role("searchbox"), tools.get_by_role("status")
    for words, answer in {
        "Webhook ": "6 of 117 match.",
        "webhook  delete": "1 of 117 match.",
        "uncached": 'No name matches "uncached".',
        "forge": 'No name matches "forge".',
        "forge.json": "117 of 117 match.",
    }.items():
        search.fill(words)
        expect(status).to_have_text(answer)
    assert len(names(page, "tools")) == 15
    tools.get_by_role("button", name="Show all 117").click()
    assert len(names(page, "tools")) == 117


def test_a_total_stays_last(visit):
    page = visit("usage")
    for _ in range(2):
        page.locator("#by-rate").get_by_role("button", name="Cost", exact=True).click()
        expect(page.locator("#by-rate tr").last).to_contain_text("total")
    assert names(page, "by-rate")[0] == "uncached"


def test_charts_fill_a_narrow_page(visit):
    page = visit("usage", 360)
    charts = page.locator(".stack div, svg").all()
    assert len(charts) > 4
    assert min(chart.bounding_box()["width"] for chart in charts) > 240
    assert min(label.bounding_box()["height"] for label in page.locator(".x-axis span").all()) >= 12
