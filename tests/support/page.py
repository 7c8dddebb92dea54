"""Using the HTML page or the SVG as a reader would: with clicks, drags and keys."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from .browser import Chromium, Firefox
from .named_recording import PID, NamedRecording
from .programs import report

WIDTH, HEIGHT = 1400, 900
ROW_HEIGHT, TRACK_HEIGHT = 19, 24

in_both_browsers = pytest.mark.parametrize("browser", [Chromium, Firefox], indirect=True)


class Page:
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, *recordings, options=(), kind="html", **settings):
        files = [recording.write(self.folder / f"{index}.data")
                 for index, recording in enumerate(recordings)]
        path = self.folder / f"page.{kind}"
        report("diff" if len(files) > 1 else "export", *files, *options, "--format", kind,
               "-o", path, **settings)
        self.visit(path.as_uri())

    def visit(self, address):
        """As a link does in a new tab."""
        if self.driver.current_url.split("#")[0] == address.split("#")[0]:
            self.driver.get("about:blank")
        self.driver.get(address)
        self.settle()

    def go(self, where):
        """`where` is "back", "forward" or "refresh"."""
        getattr(self.driver, where)()
        self.settle()

    def resize(self, width, height=HEIGHT):
        self.driver.set_window_rect(width=width, height=height)
        self.settle()

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))")

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of those that are shown."""
        return self.evaluate(
            "[...document.querySelectorAll(arguments[0])].filter(found => found.checkVisibility())"
            ".map(found => (found.innerText ?? found.textContent).replace(/\\s+/g, ' ').trim())",
            selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def click(self, label, among="button", adding=False):
        """Clicks the first whose text starts with `label`, or for a row holds it."""
        found = self.evaluate(
            "[...document.querySelectorAll(arguments[0])].find(found => found.checkVisibility() &&"
            " found.innerText.replace(/\\s+/g, ' ')[found.cells ? 'includes' : 'startsWith']"
            "(arguments[1]))", among, label)
        assert found, f"no {label} among {self.texts(among)}"
        self.evaluate("arguments[0].scrollIntoView({block: 'nearest'})", found)
        actions = self.actions().key_down(Keys.CONTROL) if adding else self.actions()
        actions.click(found).key_up(Keys.CONTROL).perform()
        self.settle()

    def choose_event(self, name):
        next(option for option in self.find_all("#event option")
             if self.evaluate("arguments[0].text", option) == name).click()
        self.settle()

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()
        self.settle()

    def point(self, selector, across, down, actions=None):
        """`across` is a part of the element's width; `down` is in pixels."""
        box = self.evaluate("arguments[0].getBoundingClientRect().toJSON()", self.find(selector))
        actions = actions or self.actions()
        actions.w3c_actions.pointer_action.move_to_location(
            int(box["x"] + across * box["width"]), int(box["y"] + down))
        return actions

    def colour(self, canvas, across, down):
        """Red, green, blue and opacity."""
        return self.evaluate(
            "[...arguments[0].getContext('2d').getImageData(arguments[1] * arguments[0].width,"
            " arguments[2], 1, 1).data]", self.find(canvas), across, down)

    def hover_box(self, across, row):
        self.point("#flame-canvas", across, (row + 0.5) * ROW_HEIGHT).perform()
        return self.text("#tooltip")

    def click_box(self, across, row):
        self.point("#flame-canvas", across, (row + 0.5) * ROW_HEIGHT).click().perform()
        self.settle()

    def box_colour(self, across, row):
        return self.colour("#flame-canvas", across, row * ROW_HEIGHT + 2)

    def point_at_track(self, across, track):
        return self.point("#surface", across, (track + 0.5) * TRACK_HEIGHT)

    def drag(self, start, end, over="#surface"):
        held = self.point(over, start, 8).click_and_hold()
        self.point(over, end, 8, held).release().perform()
        self.settle()


def two_phases():
    """The first half of the time parses, and the second half draws."""
    recording = NamedRecording(events=["cpu-clock", "page-faults"])
    recording.comm(PID, "painter", tid=101)
    recording.add({"main parse copy": 40, "main parse": 15, "main walk walk": 5})
    recording.add({"main parse": 3}, event=1)
    recording.now += 200_000
    return recording.add({"serve draw": 30, "serve draw copy": 10}, tid=101)
