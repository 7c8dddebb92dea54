"""A browser for the tests of the page. It is Chromium, unless the test is `in_both_browsers`."""

import pytest

from support.browser import Chromium
from support.page import HEIGHT, WIDTH, Page


@pytest.fixture(scope="session")
def drivers():
    started = {}
    yield started
    for driver in started.values():
        driver.quit()


@pytest.fixture
def browser(request, drivers):
    kind = getattr(request, "param", Chromium)
    if kind not in drivers:
        drivers[kind] = kind()
    drivers[kind].set_window_rect(width=WIDTH, height=HEIGHT)
    return drivers[kind]


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path)
    assert browser.take_errors() == []
