import collections

import pytest

pytest.register_assert_rewrite("support")

from support.programs import SKIP_REASONS  # noqa: E402


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    """Keeps the user's settings and symbol cache out of the tests."""
    monkeypatch.setenv("THUMBPROF_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in ("CROSS_COMPILE", "CMAKE_OBJDUMP", "LNT_BINARY_CACHE_ROOT", "NO_COLOR",
                 "DEBUGINFOD_URLS"):
        monkeypatch.delenv(name, raising=False)


def skip_reason(report):
    is_plain_skip = isinstance(report.longrepr, tuple)
    return report.longrepr[2].removeprefix("Skipped: ") if is_plain_skip else ""


def refuse_other_skips(report):
    """A test that skips for a missing tool would pass for ever on a machine without it."""
    if report.skipped and not skip_reason(report).startswith(SKIP_REASONS):
        report.outcome = "failed"
        report.longrepr = f"only shared() and hardware() may skip a test: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_other_skips((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_other_skips((yield).get_result())


def pytest_terminal_summary(terminalreporter):
    reasons = collections.Counter(map(skip_reason, terminalreporter.stats.get("skipped", [])))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"skipped {count}: {reason}")
