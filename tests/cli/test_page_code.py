"""The page's code view: assembly, source and flow graph, and why a function has none."""

import re

import pytest

from support.named_recording import PID, NamedRecording
from support.page import in_both_browsers, two_phases
from support.perfdata import Recording
from support.programs import run

pytestmark = pytest.mark.once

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


@in_both_browsers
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
    assert page.text(".current").endswith("6 if (sink & 1)")
    page.visit(page.driver.current_url.split("&places")[0])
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
    assert len(page.find_all(".flow .loop")) == 1

    boxes = [block.rect for block in page.find_all(".block")]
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
    assert "The entry and the 2 hottest of 201 blocks" in page.text("#code .caption")
    assert page.find_all(".flow .indirect")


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


def compiled(folder, source):
    """Builds the program, and returns the addresses of its functions."""
    (folder / "app.c").write_text(source)
    run("aarch64-linux-gnu-gcc", "-O1", "-gdwarf-4", folder / "app.c", "-o", folder / "app")
    symbols = re.findall(r"(\w+) T (\w+)", run("aarch64-linux-gnu-nm", folder / "app").stdout)
    return {name: 0x400000 + int(address, 16) for address, name in symbols}


def sampled(counts):
    recording = NamedRecording(path="/lib/libgone.so", arch="aarch64")
    recording.mmap(PID + 1, 0x400000, 0x1000, "/app")
    for address, count in counts.items():
        for _ in range(count):
            recording.sample(PID + 1, address)
    return recording


def test_inlined_code_is_shown_in_the_functions_that_hold_it(page):
    at = compiled(page.folder, """volatile int sink;
        static inline __attribute__((always_inline)) void bump(void) { sink *= 77; }
        void one(void) { bump(); }
        void two(void) { bump(); }
        int main(void) {}""")
    page.open(sampled({at["one"] + 8: 3, at["two"] + 8: 1, at["main"]: 1}),
              options=["--sysroot", page.folder, "--inline"])
    page.press("3")
    assert page.texts(".hosts .link") == ["one (3 µs)", "two (1 µs)"]
    assert page.text(".current").startswith(f"100.00% {at['one'] + 8 - 0x400000:#x} ")
    page.click("two (")
    assert page.text(".current").startswith(f"100.00% {at['two'] + 8 - 0x400000:#x} ")


def test_each_function_without_code_has_its_own_reason(page):
    at = compiled(page.folder, "void hot(void) {} void cold(void) {} int main(void) {}")
    recording = sampled({at["hot"]: 2, at["cold"]: 1}).add({"caller gone": 9})
    page.open(recording, options=["--sysroot", page.folder, "--limit", "1"])
    reasons = {}
    for name in "gone", "hot", "cold", "caller":
        page.visit(f"{page.driver.current_url.split('#')[0]}#tab=code&selected={name}")
        reasons[name] = page.text("#code .absence")
    assert reasons["hot"] == "", "a function without code must not use up the limit"
    assert "libgone.so: not found" in reasons["gone"] and "--limit" in reasons["cold"]
    assert "in its callees" in reasons["caller"]


def test_source_adds_to_the_places_searched_and_a_missing_file_is_named(page):
    (page.folder / "system.h").write_text("int from_header(void) { return 77; }")
    at = compiled(page.folder, '#include "system.h"\nint main(void) {}')
    (page.folder / "app.c").unlink()
    (page.folder / "elsewhere").mkdir()
    page.open(sampled({at["from_header"]: 2, at["main"]: 1}),
              options=["--sysroot", page.folder, "--source", page.folder / "elsewhere"])
    page.press("3")
    page.click("Source")
    assert page.text(".current").endswith("{ return 77; }") and not page.text(".remarks")
    page.visit(page.driver.current_url + "&selected=main")
    assert re.search(r"for 100.00% of this code: \S+/app.c.*--source", page.text(".remarks"))


def test_a_comparison_shows_each_lines_cost(page):
    at = compiled(page.folder, "int main(void) {}")
    page.open(sampled({at["main"]: 10}), sampled({at["main"]: 20}),
              options=["--sysroot", page.folder])
    page.press("3")
    assert page.texts(".current .bar") == ["10 µs", "20 µs"]
    assert page.evaluate("[...document.querySelectorAll('.current .bar')]"
                         ".map(bar => bar.style.getPropertyValue('--fill'))") == ["50%", "100%"]


def test_the_place_outlives_a_change_of_mode_and_a_reload(page):
    recording, _, _ = spinning(page.folder, "aarch64-linux-gnu-gcc", "aarch64")
    page.open(recording, options=["--sysroot", page.folder])
    page.press("3", "n", "n")
    line = page.text(".current")
    page.click("Flow graph")
    assert re.match(r"0x\w+ app.c:4 [\d.]+% {", page.text(".block.current"))
    width = page.find(".block.current").rect["width"]
    page.click("−")
    assert page.evaluate("document.querySelector('.block.current').getBoundingClientRect().width"
                         ) == pytest.approx(0.8 * width, rel=0.05)
    page.go("refresh")
    page.click("Assembly")
    assert page.text(".current") == line
