"""The manual's commands work, and its links lead somewhere.

A ```sh block is run. A ```console block needs a device or an SDK, so only its words are checked.
"""

import itertools
import json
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


def simple_commands(line):
    """The words of each command in a line of shell, without redirections and variables."""
    lexer = shlex.shlex(re.sub(r'"\$\(.*?\)"', "1", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    for is_operator, group in itertools.groupby(words, lambda word: set(word) <= set("|&;()")):
        command = list(itertools.takewhile(lambda word: word[:1] not in ("<", ">"), group))
        if not is_operator:
            yield list(itertools.dropwhile(re.compile(r"[A-Z_]+=|sudo$").match, command))


def check_script(name, arguments):
    """Each word that picks what a script does is a path, or is in its usage."""
    usage = (ROOT / name).read_text()
    assert os.access(ROOT / name, os.X_OK)
    if name == "toolchain/board":
        check_line(" ".join(arguments[2:]))
        arguments = arguments[:1]
    for word in arguments:
        assert word in usage or word.isdigit() or word[0] == "/" or (ROOT / word).exists(), word


def check_cmake(arguments):
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]
    for before, word in zip(["", *arguments], arguments):
        if before == "--preset" or before == "--install":
            assert word.removeprefix("build/") in [preset["name"] for preset in presets]
        elif word.startswith("-D") and not word.startswith("-DCMAKE_"):
            assert word[2:].split("=")[0] in (ROOT / "CMakeLists.txt").read_text()


def check_line(line):
    """Returns how many of its commands are this project's, and so were checked."""
    checked = 0
    for name, *arguments in simple_commands(line):
        ours = re.fullmatch(r"(?:.*/)?(record|report)(?:\.exe)?", name)
        if ours:
            # Both programs read every option before they heed --help.
            is_view = ours[1] == "report" and arguments and arguments[0].isalpha()
            arguments.insert(1 if is_view else 0, "--help")
            assert run(program(ours[1]), *arguments).stderr == ""
        elif name.startswith(("tests/", "toolchain/")):
            check_script(name, arguments)
        elif name in ("cmake", "ctest"):
            check_cmake(arguments)
        elif name == "ssh":
            checked += check_line(" ".join(arguments[1:]))
            continue
        else:
            continue
        checked += 1
    return checked


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_for_other_machines_are_valid(block):
    assert sum(map(check_line, re.findall(r"^\$ (.*)", block.replace("\\\n", ""), re.M))) > 0


@pytest.mark.parametrize("line", [
    "report tree --sysrot x", "ssh device 'cd /; /tmp/record --frequenzy 1 ./app' | report -",
    "toolchain/board armhf . './record --nope'", "cmake --preset mips", "tests/run everything",
])
def test_a_mistake_in_such_a_command_is_found(line):
    with pytest.raises(AssertionError):
        check_line(line)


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
