"""Short names in the text views, and what --symbol takes."""

import re

import pytest

from support.named_recording import NamedRecording
from support.programs import folded, program, report, report_json, run
from support.terminal import on_terminal

TABLE = ("company::product::storage::detail::indexes::table<std::__cxx11::basic_string<char, "
         "std::char_traits<char>, std::allocator<char> >, app::%s, std::less<void> >")
APPLE, PEAR = (f"{TABLE % fruit}::rebalance(unsigned long)" for fruit in ("Apple", "Pear"))
DUMP = "nlohmann::json_abi_v3_11_2::basic_json<std::map, std::vector>::dump(int, char) const"
COUNTS = {APPLE: 9, PEAR: 8, DUMP: 7, "parse": 6, "parse.cold": 5, "xml::parse(int)": 4,
          "inflate.constprop.0": 3, "example.org/pkg.(*T).Run": 2}


@pytest.fixture
def recording(tmp_path):
    made = NamedRecording().add({("main", name): count for name, count in COUNTS.items()})
    return made.write(tmp_path / "perf.data")


@pytest.mark.parametrize("view", ["top", "tree", "diff", "annotate"])
def test_text_is_short_unless_asked(recording, view):
    command = [view, recording] + [recording] * (view == "diff")
    text = report(*command).stdout
    assert "nlohmann::basic_json::dump" in text and "::table<…Pear…>::rebalance" in text
    assert "allocator" not in text and "example.org" not in text
    text = report(*command, "--full-names").stdout
    assert all(name in text for name in (APPLE, PEAR, DUMP))


@pytest.mark.parametrize("command", [
    "top --format json", "top --format csv", "tree --format json", "tree --format csv", "script",
    "export --format folded", "export --format firefox"])
def test_scripts_get_full_names(recording, command):
    text = report(*command.split(), recording).stdout
    assert all(name in text for name in COUNTS)


@pytest.mark.parametrize("view", ["top", "tree"])
def test_a_terminal_cuts_the_outer_scopes(recording, view):
    lines = on_terminal(program("report"), view, recording, columns=64, NO_COLOR="1").splitlines()
    assert max(map(len, lines)) <= 64
    for fruit in "Apple", "Pear":
        assert any(re.search(rf"\.\.[a-z:]*table<…{fruit}…>::rebalance$", line) for line in lines)


@pytest.mark.parametrize("symbol, chosen", [
    ("parse", ["parse"]), ("xml::parse", ["xml::parse(int)"]), (APPLE, [APPLE]),
    ("basic_json::dump", [DUMP]), ("rebalance", [APPLE, PEAR]),
    ("inflate", ["inflate.constprop.0"]), ("table<…Pear…>::rebalance", [PEAR]),
    ("Run,dump(int, char)", [DUMP, "example.org/pkg.(*T).Run"]),
    ("*parse*", ["parse", "parse.cold", "xml::parse(int)"])])
def test_symbol_takes_other_forms_of_a_name(recording, symbol, chosen):
    rows = report_json(recording, "--symbol", symbol)["events"][0]["rows"]
    assert [row["symbol"] for row in rows] == chosen
    assert {stack[-1] for stack in folded(recording, "--symbol", symbol)} == set(chosen)


def test_script_waits_for_an_exact_name(tmp_path):
    made = NamedRecording().add({"xml::parse(int)": 5000, "parse": 1}).write(tmp_path / "perf.data")
    assert report("script", made, "--symbol", "parse", "--format", "json").stdout.count("\n") == 1


@pytest.mark.parametrize("view, status", [("top", 0), ("tree", 0), ("script", 0), ("annotate", 1)])
def test_a_mistake_gets_the_nearest_names(recording, view, status):
    errors = report(view, recording, "--symbol", "prase,zzzz", status=status).stderr
    assert "matches prase (nearest: parse, parse.cold, xml::parse) or zzzz\n" in errors


@pytest.mark.once
def test_the_names_of_a_real_library_shrink_and_stay_apart(tmp_path):
    library = run("g++", "-print-file-name=libstdc++.so").stdout.strip()
    symbols = run("nm", "-D", "-C", "--defined-only", "--without-symbol-versions", library).stdout
    names = set(re.findall(r"^\w+ [TW] (.*)", symbols, re.M))
    made = NamedRecording().add({(name,): 1 for name in names}).write(tmp_path / "perf.data")
    lines = report(made, "--sort", "symbol").stdout.splitlines()[2:]
    shown = {line.split(None, 2)[2] for line in lines}
    assert len(shown) == len(names) > 2000
    assert sum(map(len, shown)) < 0.6 * sum(map(len, names))
