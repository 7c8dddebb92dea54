"""The HTML page in Chromium, with real clicks, drags and keys."""

import re

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from support.browser import start_browser
from support.named_recording import PID, SHOWN_NAMES, NamedRecording, hostile_recording
from support.perfdata import Recording
from support.programs import report, run

pytestmark = pytest.mark.once

ROW_HEIGHT = 19
SOURCE = """volatile int sink;
__attribute__((noinline)) void odd(void) { sink++; }
int spin(int count)
{
    do {
        if (sink & 1)
            odd();
        /* A comment between two lines of code. */
        sink *= 77;
    } while (--count);
    return sink;
}
int main(int count, char **words) { return spin(count); }
"""


@pytest.fixture(scope="module")
def browser():
    driver = start_browser()
    yield driver
    driver.quit()


class Page:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, *recordings, options=(), **settings):
        files = [recording.write(self.folder / f"{index}.data")
                 for index, recording in enumerate(recordings)]
        path = self.folder / "page.html"
        report("diff" if len(files) > 1 else "export", *files, *options, "--format", "html",
               "-o", path, **settings)
        self.driver.get(path.as_uri())
        self.settle()

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(found =>"
            " found.innerText.replace(/\\s+/g, ' ').trim())", selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def click(self, label):
        self.driver.find_element(By.XPATH, f"//button[normalize-space()='{label}']").click()
        self.settle()

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.settle()

    def point(self, selector, across, down, actions=None):
        """`across` is a part of the element's width; `down` is in pixels."""
        box, actions = self.find(selector).rect, actions or ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + across * box["width"]), int(box["y"] + down))
        return actions

    def hover_box(self, across, row):
        self.point("#flame-canvas", across, (row + 0.5) * ROW_HEIGHT).perform()
        return self.text("#tooltip") if self.find("#tooltip").is_displayed() else None

    def click_box(self, across, row):
        self.point("#flame-canvas", across, (row + 0.5) * ROW_HEIGHT).click().perform()

    def box_colour(self, across, row):
        """Red, green, blue and opacity, above the label."""
        return self.driver.execute_script(
            "const [canvas, across, y] = arguments; return [...canvas.getContext('2d')"
            ".getImageData(across * canvas.width, y, 1, 1).data]",
            self.find("#flame-canvas"), across, row * ROW_HEIGHT + 2)

    def drag(self, start, end):
        held = self.point(".surface", start, 8).click_and_hold()
        self.point(".surface", end, 8, held).release().perform()


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    # The log would have any error in a script, and any attempt to load something.
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def two_phases():
    """The first half of the time parses, and the second half draws."""
    recording = NamedRecording(events=["cpu-clock", "page-faults"])
    recording.comm(PID, "painter", tid=101)
    recording.add({"main parse copy": 40, "main parse": 15, "main walk walk": 5})
    recording.add({"main parse": 3}, event=1)
    recording.now += 200_000
    return recording.add({"serve draw": 30, "serve draw copy": 10}, tid=101)


def test_summary(page):
    recording = two_phases().add({("main", 0x9000): 25})
    recording.features[11] = recording.pack("I", 2) + recording.string("app") + \
        recording.string("--fast")
    recording.lost(7)
    page.open(recording)
    facts = page.texts(".fact")
    assert {"Device board · armv7l · 6.1.0", "Command app --fast", "Lost samples 7",
            "cpu-clock 125 samples · 125 µs"} < set(facts)
    assert any(fact.startswith("Whole stacks") for fact in facts)
    assert any("app" in notice and "--sysroot" in notice for notice in page.texts(".notice"))


def test_flame_graph_zooms_and_inverts(page):
    page.open(two_phases())
    assert page.hover_box(0.1, 3) == "parse app 55.00% · 55 µs"
    assert page.hover_box(0.5, 4) is None
    page.click_box(0.57, 3)
    assert page.hover_box(0.1, 4) == "walk app 5.00% · 5 µs"
    assert page.text("#details h2") == "walk"
    page.click("Reset zoom")
    page.click("Invert")
    assert page.hover_box(0.45, 1) == "copy app 50.00% · 50 µs"
    assert page.hover_box(0.45, 2) == "draw app 10.00% · 10 µs"


def test_search_counts_each_stack_once_and_fades_the_rest(page):
    page.open(two_phases())
    page.press("/", "^(copy|draw)")
    assert page.text("#matches") == "Found 2 functions: 80.00%"
    assert page.box_colour(0.2, 4)[3] == 255 > page.box_colour(0.2, 3)[3]
    page.press(Keys.ESCAPE, "/", "walk(")
    assert page.text("#matches") == "Found 0 functions: 0.00%"


def test_table_sorts_and_shows_callers_and_callees(page):
    page.open(two_phases())
    page.click("Functions")
    assert page.texts("#table-body tr")[:4] == [
        "50.00% 50 µs 50 50.00% copy app", "30.00% 30 µs 30 40.00% draw app",
        "15.00% 15 µs 15 55.00% parse app", "5.00% 5 µs 5 5.00% walk app"]
    assert page.texts(".callers button") == ["parse 40.00%", "draw 10.00%"]
    page.find(".callers button").click()
    assert page.texts(".neighbour") == ["main 55.00%", "copy 40.00%"]

    page.click("Total")
    assert page.texts(".name")[:3] == ["main", "parse", "copy"]
    page.click("Function")
    page.click("Function")
    assert page.texts(".name") == ["walk", "serve", "parse", "main", "draw", "copy"]


def test_timeline_filters_the_other_views(page):
    page.open(two_phases())
    assert page.texts(".thread") == ["app 100", "painter 101"]
    page.drag(0.999, 0.5)
    assert page.text("#selection").startswith("40 samples, from")
    assert page.hover_box(0.1, 4) == "copy app 25.00% · 10 µs"
    assert page.texts(".callers button") == ["draw 25.00%"]
    page.click("Functions")
    assert page.texts(".name") == ["draw", "copy", "serve"]

    page.click("Show everything")
    page.find(".thread").click()
    assert page.text("#selection") == "60 samples"
    Select(page.find("#event")).select_by_visible_text("page-faults")
    assert page.texts(".name") == ["parse", "main"]


def test_keys_reach_everything(page):
    page.open(two_phases())
    page.press("1", Keys.DOWN, Keys.RIGHT, Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.text("#flame-status") == "draw app 40.00% · 40 µs"
    assert page.hover_box(0.05, 4).startswith("copy app 10.00%")
    page.press(Keys.ESCAPE, "i", Keys.DOWN)
    assert page.text("#flame-status").startswith("copy app 50.00%")
    page.press("2", Keys.DOWN, Keys.DOWN)
    assert page.text("#details h2") == "parse"
    page.press(Keys.ENTER)
    assert page.driver.switch_to.active_element == page.find("#code .scroller")

    page.press("/", Keys.TAB, Keys.TAB, Keys.TAB, Keys.RIGHT)
    first = page.text("#selection")
    shifted = ActionChains(page.driver).key_down(Keys.SHIFT)
    shifted.send_keys(Keys.RIGHT).key_up(Keys.SHIFT).perform()
    assert (first[:10], page.text("#selection")[:10]) == ("16 samples", "31 samples")
    page.press(Keys.ESCAPE, "?")
    assert page.text("#selection") == "100 samples" and page.find("#keys").is_displayed()


def test_themes(page):
    page.open(two_phases())
    light = page.find("body").value_of_css_property("background-color"), page.box_colour(0.2, 4)
    page.press("t")
    dark = page.find("body").value_of_css_property("background-color"), page.box_colour(0.2, 4)
    assert light[0] != dark[0] and sum(light[1]) > sum(dark[1])


def spinning(folder, compiler, arch):
    """A recording of spin(), with one sample on each instruction and more on the last branch."""
    (folder / "app.c").write_text(SOURCE)
    run(*compiler.split(), "-O1", "-g", "-fno-reorder-blocks", folder / "app.c", "-o",
        folder / "app")
    code = run(compiler.split("gcc")[0] + "objdump", "--disassemble=spin", "--no-show-raw-insn",
               folder / "app").stdout
    lines = re.findall(r"^ +(\w+):\t([^.\s]\S*)", code, re.MULTILINE)
    hot = [address for address, name in lines if name.startswith(("bne", "b.ne"))][-1]

    recording = Recording(arch=arch)
    recording.mmap(PID, 0x400000, 0x1000, "/app")
    for address in [address for address, _ in lines] + [hot] * 3 * len(lines):
        recording.sample(PID, 0x400000 + int(address, 16))
    return recording, len(lines), hot


def test_assembly_and_source(page):
    recording, count, hot = spinning(page.folder, "arm-linux-gnueabihf-gcc -mthumb", "armv7l")
    page.open(recording, options=["--sysroot", page.folder])
    page.press("3")
    assert page.text(".current").startswith(f"{75 + 25 / count:.2f}% 0x{hot} bne")
    assert "sink *= 77; app.c:9" in page.texts(".source")
    page.press("n")
    assert page.text("#hot-rank").startswith(f"2 of {count}") and hot not in page.text(".current")
    page.press("p")
    target = re.search(r"bne\S* (\w+)", page.text(".current"))[1]
    page.find(".current .link").click()
    assert f"0x{target} " in page.text(".current")

    page.click("Source")
    assert page.text(".current").endswith("10 } while (--count);")
    assert "8 /* A comment between two lines of code. */" in page.texts(".line")
    assert sum(float(share[:-1]) for share in page.texts(".line .bar") if share) == pytest.approx(
        100, abs=0.05)
    page.drag(0.999, 0.5)
    assert page.text(".current").startswith("100.00%")


@pytest.mark.parametrize("compiler, arch", [("arm-linux-gnueabihf-gcc -marm", "armv7l"),
                                            ("arm-linux-gnueabihf-gcc -mthumb", "armv7l"),
                                            ("aarch64-linux-gnu-gcc", "aarch64")])
def test_flow_graph(page, compiler, arch):
    recording, _, hot = spinning(page.folder, compiler, arch)
    page.open(recording, options=["--sysroot", page.folder])
    page.click("Code")
    page.click("Flow graph")
    shares = [float(share[:-1]) for share in page.texts(".block-title b") if share]
    assert len(shares) >= 5 and sum(shares) == pytest.approx(100, abs=0.05)
    assert page.texts(".block-exit") == ["exit"]
    assert len(page.driver.find_elements(By.CSS_SELECTOR, ".flow .loop")) == 1

    boxes = [block.rect for block in page.driver.find_elements(By.CSS_SELECTOR, ".block")]
    assert all(any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at]
                   for at, size in (("x", "width"), ("y", "height")))
               for index, a in enumerate(boxes) for b in boxes[:index])
    start = page.text(".current .block-title span")
    assert int(start, 16) <= int(hot, 16) and "bne" in page.text(".current").replace(".", "")
    page.find(".block.current").click()
    assert start in page.text(".line.current")


def test_a_large_flow_graph_keeps_its_sampled_blocks(page):
    body = "".join(f"if (sink & 1) sink = {value};" for value in range(100))
    (page.folder / "app.c").write_text(f"volatile int sink; int main(void) {{ {body} }}")
    run("aarch64-linux-gnu-gcc", page.folder / "app.c", "-o", page.folder / "app")
    start = re.search(r"(\w+) T main", run("aarch64-linux-gnu-nm", page.folder / "app").stdout)[1]
    recording = Recording(arch="aarch64")
    recording.mmap(PID, 0x400000, 0x4000, "/app")
    for offset in 1000, 2000:
        recording.sample(PID, 0x400000 + int(start, 16) + offset)
    page.open(recording, options=["--sysroot", page.folder])
    page.click("Code")
    page.click("Flow graph")
    assert page.texts(".block-title b") == ["", "50.00%", "50.00%"]
    assert page.text(".caption").startswith("The entry and the 2 hottest of 201 blocks")
    assert page.driver.find_elements(By.CSS_SELECTOR, ".flow .indirect")


def test_cold_code_is_folded(page):
    _, count, hot = spinning(page.folder, "aarch64-linux-gnu-gcc", "aarch64")
    recording = Recording(arch="aarch64")
    recording.mmap(PID, 0x400000, 0x1000, "/app")
    recording.sample(PID, 0x400000 + int(hot, 16))
    page.open(recording, options=["--sysroot", page.folder])
    page.press("3")
    shown, folds = len(page.texts(".instruction")), page.texts(".fold")
    assert folds and shown + sum(int(fold.split()[0]) for fold in folds) == count
    page.find(".fold").click()
    assert len(page.texts(".instruction")) == shown + int(folds[0].split()[0])
    page.click("Show all lines")
    assert len(page.texts(".instruction")) == count


def test_without_objdump_there_is_a_page_and_a_notice(page):
    recording, _, _ = spinning(page.folder, "arm-linux-gnueabihf-gcc", "armv7l")
    page.open(recording, options=["--sysroot", page.folder], env={"PATH": str(page.folder)})
    assert "objdump" in page.text("#summary .notice")


def test_without_the_binary_the_code_view_says_so(page):
    page.open(two_phases())
    page.press("3")
    assert "--sysroot" in page.text("#code .notice")


def test_comparison(page):
    before = NamedRecording().add({"main parse": 200, "main draw": 700, "main old": 100})
    after = NamedRecording(path="/bin/app2", build_id="cd" * 20, comm="app2")
    page.open(before, after.add({"main draw": 700, "main parse": 1300}))
    assert page.texts(".totals tbody tr") == [
        "cpu-clock 1,000 samples · 1 ms 2,000 samples · 2 ms +100.00% beyond sampling noise"]
    assert page.hover_box(0.05, 2) == page.hover_box(0.6, 2) == (
        "parse app Before 20.00% · 200 µs After 65.00% · 1.3 ms +45.00 points · +1.1 ms")
    assert page.hover_box(0.48, 2).startswith("old app Before 10.00%")

    red, _, blue, _ = page.box_colour(0.6, 2)
    assert red > blue + 50
    red, _, blue, _ = page.box_colour(0.95, 2)
    assert blue > red + 50
    page.click("Cost")
    assert len(set(page.box_colour(0.95, 2)[:3])) == 1

    page.press("2")
    assert page.texts(".name") == ["parse", "draw", "old", "main"]
    assert page.texts("#table .more") == ["+45.00", "+1.1 ms"]


def test_a_narrow_window_shows_names_and_does_not_scroll_sideways(page):
    size = page.driver.get_window_size()
    page.driver.set_window_size(480, 900)
    try:
        page.open(two_phases(), two_phases())
        for tab in "123":
            page.press(tab)
            assert page.driver.execute_script(
                "return document.documentElement.scrollWidth - document.body.offsetWidth") <= 0
        page.press("2")
        assert page.find(".name").rect["width"] > 100
    finally:
        page.driver.set_window_size(size["width"], size["height"])


def test_timeline_draws_each_thread_when_it_ran(page):
    page.open(two_phases())
    assert page.driver.execute_script(
        "return [...document.querySelectorAll('.track canvas')].map(canvas => [0.05, 0.95].map("
        "across => canvas.getContext('2d').getImageData(across * canvas.width, canvas.height - 1,"
        " 1, 1).data[3] > 0))") == [[True, False], [False, True]]


def test_hostile_names_stay_text(page):
    page.open(hostile_recording())
    page.press("2")
    assert set(page.texts(".name")) == {"main", *SHOWN_NAMES}
    assert page.texts(".thread span") == ["</script>;\\x07\\xfe"]
    assert "</script><h1>" in page.text("#summary")
    page.press("3", "1")
    assert page.hover_box(0.01, 3).startswith(SHOWN_NAMES[0])
    assert page.driver.find_elements(By.TAG_NAME, "img") == []


@pytest.mark.parametrize("runs", [[{}], [{}, {}], [{"main": 5}, {}]])
def test_a_page_without_samples_opens(page, runs):
    page.open(*(NamedRecording().add(counts) for counts in runs))
    assert page.text("#flame-status") == "No samples here."
    page.press("2", "3", "n", "1", Keys.DOWN, Keys.ENTER)


def test_chromium_draws_the_svg_export(page):
    path = page.folder / "flame.svg"
    report("export", hostile_recording().write(page.folder / "perf.data"), "-o", path)
    page.driver.get(path.as_uri())
    overflows = page.driver.execute_script(
        "return [...document.querySelectorAll('g text')].map(text =>"
        " text.getBBox().width - text.previousSibling.getBBox().width)")
    assert len(overflows) == 3 + len(SHOWN_NAMES) and max(overflows) < 0
