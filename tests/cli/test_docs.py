"""The manual's commands work, and its links lead somewhere.

A ```sh block is run. A ```console block needs a device or an SDK, so only its options are checked.
"""

import os
import re
import shlex
import shutil

import pytest

from support.programs import ROOT, program, record, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

APP = """#include <time.h>
volatile unsigned sink;
__attribute__((noinline)) void decode_frame(void) { for (int i = 0; i < 30000; i++) sink += i; }
__attribute__((noinline)) void draw_frame(void) { for (int i = 0; i < 10000; i++) sink ^= i; }
int main(void) { while (clock() < CLOCKS_PER_SEC * 0.3) { decode_frame(); draw_frame(); } }
"""


def blocks(language):
    return [pytest.param(block, id=f"{page.name}-{number}") for page in PAGES for number, block in
            enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The files that the manual's examples take for granted."""
    folder = tmp_path_factory.mktemp("desk")
    (folder / "app.c").write_text(APP)
    run("gcc", "-O2", "-g", "app.c", "-o", "app", cwd=folder)
    for name in ("perf.data", "before.data"):
        record("-g", "-o", name, "./app", cwd=folder)
    # Equal, so that an example of the diff gate cannot fail by chance.
    shutil.copy(folder / "before.data", folder / "after.data")
    return folder


@pytest.mark.once
@pytest.mark.parametrize("block", blocks("sh"))
def test_commands_run(block, desk, tmp_path):
    shutil.copytree(desk, tmp_path / "desk")
    path = f"{program('report').parent}{os.pathsep}{os.environ['PATH']}"
    run("bash", "-e", "-c", block, cwd=tmp_path / "desk", env={**os.environ, "PATH": path},
        binary=True)


@pytest.mark.parametrize("block", blocks("console"))
def test_device_commands_have_valid_options(block):
    block = re.sub(r'"\$\(.*?\)"', "1", block.replace("\\\n", ""))
    commands = re.findall(r"^\$ (.*)", block, re.M)
    assert commands
    for command in commands:
        for name, rest in re.findall(r"(?:^|[ /'\"])(record|report) (-[^|'\"&;#>]*)", command):
            run(program(name), "--help", *shlex.split(rest))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
