"""The HTML report, in headless Chromium."""

import os
import re
from base64 import b64decode
from importlib.metadata import version
from pathlib import Path

import pytest
from samples import launcher
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from kernvet import Finding, Location, Report, Step
from kernvet.engine.reports import render
from support import cli, tool, write

SCRIPT = "<script>document.title='ran'</script><img src=x onerror=alert(1)><!--"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in f"{flags} disable-component-update disable-sync disable-dev-shm-usage".split():
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(tool("chromedriver"))) as driver:
        driver.set_window_size(1300, 900)
        yield driver


class Page:
    def __init__(self, browser, fragment=""):
        self.browser = browser
        browser.get("about:blank")
        browser.get(Path("report.html").absolute().as_uri() + fragment)
        assert browser.get_log("browser") == []

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText)",
            selector,
        )

    def places(self):
        return [text.split(":")[0] for text in self.texts("#findings td.place")]

    def bars(self, chart):
        return dict(zip(self.texts(f"{chart} .label"), self.texts(f"{chart} .count"), strict=True))

    def range(self):
        return self.one("#findings output").text.replace("\N{EN DASH}", "-")

    def state(self):
        controls = [each.get_property("value") for each in self.all("#findings :is(input, select)")]
        marked = self.texts("#chips button, [aria-pressed=true] .label, #findings [aria-sort]")
        return controls, marked, self.range(), self.places()

    def fragment(self):
        return self.browser.execute_script("return location.hash")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def wait_for(self, condition):
        WebDriverWait(self.browser, 10, 0.02).until(lambda _: condition())


def many(count, folders=3):
    return [
        Finding(
            f"rule-{n % 7}",
            ("error", "warning")[n % 2],
            f"fault #{n}.",
            Location(f"d{n % folders}/k{n}.cl", 1),
        )
        for n in range(count)
    ]


def opened(browser, findings, fragment="", **rest):
    write("report.html", render("html", Report(Path.cwd(), findings, **rest)))
    return Page(browser, fragment)


def audited(browser, *options):
    cli("audit", "--format", "html", "-o", "report.html", *options)
    return Page(browser)


def test_findings_are_charted_filtered_and_sorted(browser):
    write("a/unused.mlir", launcher("f32", comment=" // kernvet: ignore[launch-type]"))
    write("b/one.mlir", launcher("i64"))
    write("b/two.mlir", launcher("i32", kernel="blur"))
    unused, one, two = "a/unused.mlir", "b/one.mlir", "b/two.mlir"
    page = audited(browser)
    assert page.bars("#by-rule") == {"launch-type": "2", "unused-suppression": "1"}
    assert page.bars("#by-folder") == {"b/": "2", "a/": "1"}
    assert page.places() == [one, two, unused]
    assert page.texts("#findings mark")[0] == "gpu.launch_func"

    page.one("#findings th:nth-child(3) button").click()
    assert page.places() == [unused, one, two]
    page.one("#findings th:nth-child(3) button").click()
    assert page.places() == [two, one, unused]

    Select(page.one("#severity")).select_by_value("warning")
    assert page.places() == [unused]
    Select(page.one("#severity")).select_by_value("")
    page.one("#by-folder button").click()
    assert page.places() == [two, one]
    page.one("#findings input").send_keys("BLUR i32")
    assert page.places() == [two]


def test_local_memory_is_a_bar_against_each_limit(browser):
    text = "kernel void k{0}(global int *out, uint n) {{ local char tile[{0}]; }}\n"
    write("k.cl", text.format(1024) + text.format(3072))
    write("small.yaml", "{name: small, local_mem_size: 2048}")
    page = audited(browser, "--profile", "small.yaml")
    assert [cell.text for cell in page.all("#kernels .memory")] == ["3 KiB over small", "1 KiB"]
    assert page.texts("#kernels code")[0].replace("__", "") == "global int *out, uint n"
    large, small = (bar.rect for bar in page.all("#kernels .bar i"))
    limit = page.one("#kernels .bar b").rect["x"] - small["x"]
    assert small["width"] == pytest.approx(limit / 2, abs=2)
    assert large["width"] > limit


def test_a_kernel_named_script_stays_text(browser):
    write("<img src=x>/k.mlir", launcher("i32", kernel=f'"{SCRIPT}"'))
    page = audited(browser)
    assert page.texts("#kernels .name strong") == [SCRIPT]
    assert SCRIPT in page.one("#findings td:nth-child(4)").text
    assert page.texts("#crumbs button") == ["All", "<img src=x>/"]
    assert (len(page.all("script")), page.all("img")) == (2, [])
    assert browser.title.startswith("kernvet")
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_each_view_has_a_link_and_back_restores_controls_and_table(browser):
    page = opened(browser, many(1500))
    actions = [
        lambda: Select(page.one("#severity")).select_by_value("warning"),
        lambda: page.one("#findings input").send_keys("fault"),
        lambda: page.one("#findings th:nth-child(3) button").click(),
        lambda: page.one("#findings [aria-label='Next page']").click(),
        lambda: page.one("#by-rule [name='rule-3']").click(),
        lambda: page.one("#by-folder [name='d1/']").click(),
        lambda: page.one("#clear").click(),
    ]
    views = [(page.fragment(), page.state())]
    for action in actions:
        action()
        views.append((page.fragment(), page.state()))
    assert len({repr(state) for _, state in views}) == len(views)
    assert views[-1][1][:3] == (["", "", ""], ["Place"], "1-50 of 1,500")
    for _, state in reversed(views[:-1]):
        browser.back()
        page.wait_for(lambda state=state: page.state() == state)
    for fragment, state in views[4], views[6]:
        assert Page(browser, fragment).state() == state

    browser.get("about:blank")
    browser.back()
    page.wait_for(lambda: page.state() == views[6][1])


def test_a_link_to_a_finding_works_in_the_next_report(browser):
    findings = many(200)
    page = opened(browser, findings)
    anchor = page.all("#findings a")[40]
    browser.execute_script("arguments[0].scrollIntoView({ block: 'center' })", anchor)
    scrolled = page.one("html").get_property("scrollTop")
    anchor.click()
    page.wait_for(lambda: page.places() == ["d2/k80.cl"])
    assert browser.switch_to.active_element.text == "d2/k80.cl:1"
    link = page.fragment()
    browser.back()
    page.wait_for(lambda: page.one("html").get_property("scrollTop") == scrolled > 0)
    assert opened(browser, findings[10:], link).places() == ["d2/k80.cl"]
    assert "does not have the linked finding" in opened(browser, [], link).range()


def test_a_link_with_values_that_the_report_lacks_shows_them(browser):
    page = opened(browser, many(60), "#rule=gone&findings.sort=%3F&findings.page=x")
    assert page.state() == (["", "", "gone"], ["Severity"], "Nothing matches.", [])
    assert Page(browser, "#findings.page=99").range() == "51-60 of 60"


def test_the_keyboard_keeps_its_focus(browser):
    page = opened(browser, many(120))
    following = page.one("#findings [aria-label='Next page']")
    following.send_keys(Keys.ENTER)
    page.press(Keys.ENTER, Keys.ENTER)
    assert (page.range(), browser.switch_to.active_element) == ("101-120 of 120", following)
    page.one("#by-rule [name='rule-2']").send_keys(Keys.ENTER)
    assert page.range() == "1-17 of 17"
    page.press(Keys.ENTER)
    assert page.range() == "1-50 of 120"
    page.one("#by-folder [name='d1/']").send_keys(Keys.ENTER)
    page.press(Keys.TAB, Keys.ENTER)
    assert page.places() == ["d1/k1.cl"]


def test_folders_add_up_and_are_labelled_by_what_differs(browser):
    top = "third_party/a_library_with_a_long_name/src/"
    paths = "cl/a/one.cl", "cl/a/b/two.cl", "cl/three.cl", "cl2/deep/down/four.cl", "five.cl"
    page = opened(browser, [Finding("r", "error", "m", Location(top + path)) for path in paths])
    assert page.bars("#by-folder") == {"cl/": "3", "cl2/deep/down/": "1", "five.cl": "1"}
    assert "".join(page.texts("#crumbs button")) == f"All{top}"
    page.one("#by-folder button").click()
    assert (page.bars("#by-folder"), page.range()) == ({"a/": "2", "three.cl": "1"}, "1-3 of 3")
    page.one("#crumbs button").click()
    assert page.range() == "1-5 of 5"


def test_steps_are_shown_and_all_that_is_shown_is_searched(browser):
    write("host.c", "set_argument(k, 0, wide);")
    write("k.cl", "kernel void k(int narrow)")
    host, kernel = Location("host.c", 1, 20), Location("k.cl", 1, 19)
    steps = Step(host, "passes eight"), Step(kernel, "takes four")
    told = Finding("r", "error", "m", host, "Cast it.", (Location("lib.spv"),), steps=steps)
    page = opened(browser, [told, *many(3)])
    assert page.texts("#findings tr:first-child .message :is(p, code)") == [
        "set_argument(k, 0, wide);",
        "1. passes eight",
        "k.cl:1:19",
        "kernel void k(int narrow)",
        "2. takes four",
        "lib.spv",
        "Help: Cast it.",
    ]
    assert page.texts("mark") == ["wide", "narrow"]
    for words in "set_argument(k", "narrow)", "cast", "four", "lib.spv":
        page.one("#findings input").send_keys(words)
        assert page.places() == ["host.c"]
        page.one("#clear").click()
        assert len(page.places()) == 4


def test_undecided_rows_stand_apart_with_their_reason(browser):
    write("k.cl", "struct Opaque; kernel void k(global struct Opaque *p, global int *q) {}")
    rule = "for: p in params, require: p.type.element.size < 4, message: big, help: Shrink it."
    write("kernvet.yaml", f"rules: {{small: {{{rule}}}}}")
    page = audited(browser)
    assert (page.bars("#by-rule"), page.bars("#by-folder")) == ({"small": "1"}, {"k.cl": "1"})
    assert "Shrink it." in page.one("#findings .message").text
    (reason,) = page.texts("#undecided .reason")
    assert "unknown" in reason
    assert "Shrink it." not in reason


def test_a_clean_page_says_what_was_checked(browser):
    for path in "src/k.cl", "src/old/k.cl":
        write(path, "kernel void k(global int *out) {}")
    write("kernvet.yaml", "exclude: [old/]")

    def facts(*options):
        page = audited(browser, "src", *options)
        assert not page.one("#findings").is_displayed()
        values = [value.text.split("\n") for value in page.all("dd")]
        return dict(zip(page.texts("dt"), values, strict=True))

    plain = facts()
    assert (plain["Paths"][0], plain["Profiles"]) == ("src", ["none"])
    assert plain["Not checked"][0] == "src/old/"
    assert plain["Version"] == [f"kernvet {version('kernvet')}"]
    assert "recursion" in plain["Rules run"]
    assert "device-feature" in set(plain["Not run"]) - set(plain["Rules run"])
    profiled = facts("--profile", "opencl-1.2")
    assert (profiled["Profiles"], profiled.get("Not run")) == (["opencl-1.2"], None)
    assert "device-feature" in profiled["Rules run"]


BROKEN_WORDS = """
    const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const { 0: word, index } of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + word.length);
        if (range.getClientRects().length > 1) broken.push(word);
      }
    }
    return broken;
"""


def test_a_phone_breaks_no_word_and_needs_no_sideways_scrolling(browser):
    write("third_party/convolution/launchers/separable_blur.mlir", launcher("i32"))
    screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        page = audited(browser)
        page.one("summary").click()
        assert page.one("html").get_property("scrollWidth") == 390
        assert page.one("#findings .message").rect["width"] > 330
        assert browser.execute_script(BROKEN_WORDS) == []
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_printing_gives_all_that_the_filters_leave(browser):
    page = opened(browser, many(300), "#severity=error&findings.page=2")
    browser.execute_script(
        "addEventListener('beforeprint', () => (window.printed = document.links.length))"
    )
    pdf = b64decode(browser.print_page())
    assert browser.execute_script("return printed") == 150
    assert len(re.findall(rb"/Type /Page\b", pdf)) >= 10
    assert page.range() == "51-100 of 150"


def test_twenty_thousand_findings_are_all_searched_but_not_all_drawn(browser):
    page = opened(browser, many(20_000, folders=500))
    assert len(page.places()) == 50
    assert page.texts("#by-folder p") == ["and 400 more, with 16,000 findings"]
    page.one("#findings [aria-label='Next page']").click()
    assert page.range() == "51-100 of 20,000"
    page.one("#findings input").send_keys("#19999.")
    assert page.texts("#findings .message") == ["fault #19999."]


def test_a_table_that_is_printed_in_part_says_so(browser):
    page = opened(browser, many(2001))
    assert page.texts("#findings .cut") == [""]
    browser.execute_script("dispatchEvent(new Event('beforeprint'))")
    assert "first 2,000 of 2,001 rows" in page.texts("#findings .cut")[0]
