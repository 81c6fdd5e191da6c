"""Chromium and Firefox behind one small interface. Playwright cannot drive Debian's Firefox."""

import json
import re
import shutil
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import av
import numpy as np
import pytest
from helpers import say, transcript
from marionette_driver import errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import Error, sync_playwright

from transcriber.transcript import Notice

PATIENCE = 60  # seconds; the machine may be busy
# Marionette's own profile already switches off updates and telemetry.
FIREFOX = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "media.autoplay.default": 1,  # as users have it: only after a click
    "media.cubeb.force_mock_context": True,  # plays without a sound card
    "browser.download.folderList": 2,
}


class Tab:
    """What the tests do in a tab, in terms of each browser's `js`, `press`, `type` and `_click`."""

    def expect(self, expression, wanted=True):
        """Wait until a script gives this value."""
        deadline, found = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            try:
                found = self.js(expression)
            except (Error, errors.JavascriptException) as error:  # as while a page loads
                found = error
            if found == wanted:
                return
            time.sleep(0.02)
        raise AssertionError(f"{expression} is {found!r}, not {wanted!r}")

    def expect_texts(self, selector, *texts):
        self.expect(f"{_shown(selector)}.map(e => e.textContent)", list(texts))

    def expect_in(self, selector, part):
        self.expect(f"{_shown(selector)}.some(e => e.textContent.includes({json.dumps(part)}))")

    def expect_marked(self, name, *texts):
        text = "r => r.startContainer.textContent.slice(r.startOffset, r.endOffset)"
        self.expect(f"[...CSS.highlights.get('{name}')].map({text}).sort()", sorted(texts))

    def expect_on_screen(self, name):
        """The first range of a highlight is in the window, with nothing over it."""
        self.expect(f"""(() => {{
            const [mark] = CSS.highlights.get('{name}'), range = new Range();
            range.setStart(mark.startContainer, mark.startOffset);
            range.setEnd(mark.endContainer, mark.endOffset);
            const box = range.getBoundingClientRect();
            const there = document.elementFromPoint(box.x + 2, box.y + box.height / 2);
            return there === mark.startContainer.parentNode;
        }})()""")

    def click(self, text, selector="button, a"):
        """A real click on the first visible element whose text or label begins so."""
        label = f"(e.ariaLabel ?? e.textContent).trim().startsWith({json.dumps(text)})"
        find = f"{_shown(selector)}.find(e => {label} && !e.disabled)"
        for tries_left in (2, 1, 0):  # the element may be drawn anew just then
            self.expect(f"Boolean({find})")
            try:
                return self._click(find)
            except Error, errors.MarionetteException, AttributeError:
                if not tries_left:
                    raise
        return None


def _shown(selector):
    return (
        f"[...document.querySelectorAll({json.dumps(selector)})].filter(e => e.checkVisibility())"
    )


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        self.js, self.type, self.goto = page.evaluate, page.keyboard.type, page.goto
        self.reload, self.close = page.reload, page.close

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def _click(self, expression):
        self.page.evaluate_handle(expression).as_element().click()

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def choose_file(self, selector, path):
        self.page.set_input_files(selector, path)


class FirefoxTab(Tab):
    def __init__(self, driver):
        self._driver, self._handle = driver, driver.open("tab", focus=True)["handle"]
        self.resize(1280, 800)

    @property
    def driver(self):
        if self._driver.window != self._handle:
            self._driver.switch_to_window(self._handle)
        return self._driver

    def js(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def goto(self, address):
        self.driver.navigate(address)

    def reload(self):
        self.driver.refresh()

    def close(self):
        self.driver.close()

    def type(self, text):
        keys = self.driver.actions.sequence("key", "keyboard")
        keys.send_keys(text.replace("\n", Keys.RETURN)).perform()

    def press(self, *keys):
        sequence = self.driver.actions.sequence("key", "keyboard")
        for key in keys:
            names = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) for name in key.split("+")]
            names = [{"Backspace": "back_space", "Enter": "return"}.get(n, n) for n in names]
            codes = [name if len(name) == 1 else getattr(Keys, name.upper()) for name in names]
            for code in codes:
                sequence.key_down(code)
            for code in reversed(codes):
                sequence.key_up(code)
        sequence.perform()

    def _click(self, expression):
        self.js(expression).click()

    def resize(self, width, height):
        self.driver.set_window_rect(width=width, height=height)

    def choose_file(self, selector, path):
        self.js(f"document.querySelector('{selector}').hidden = false")
        self.driver.find_element("css selector", selector).send_keys(str(path))


class Chromium:
    def __init__(self, browser, downloads):
        self._browser, self.downloads = browser, downloads

    @contextmanager
    def sitting(self):
        """Gives a function that opens tabs. No page may fail, or ask another host for anything."""
        context, problems, requests = self._browser.new_context(), [], []
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        context.on("dialog", lambda dialog: dialog.accept())
        context.on("download", lambda it: it.save_as(self.downloads / it.suggested_filename))
        yield lambda: ChromiumTab(context.new_page())
        context.close()
        assert problems == []
        assert all(re.match(r"file:|data:|blob:|http://127\.0\.0\.1:", url) for url in requests)


class Firefox:
    def __init__(self, driver, downloads):
        self._driver, self.downloads = driver, downloads

    @contextmanager
    def sitting(self):
        driver = self._driver
        (first,) = driver.window_handles

        def new_tab():
            driver.switch_to_window(first)
            return FirefoxTab(driver)

        yield new_tab
        for handle in set(driver.window_handles) - {first}:
            with suppress(errors.NoSuchWindowException):
                driver.switch_to_window(handle)
                driver.close()
        driver.switch_to_window(first)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    if request.param == "chromium":
        with sync_playwright() as playwright:  # it switches off background networking itself
            program = shutil.which("chromium")
            yield Chromium(playwright.chromium.launch(executable_path=program), folder)
        return
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not on PATH"
    driver = Marionette(
        bin=program,
        headless=True,
        port=0,
        prefs=FIREFOX | {"browser.download.dir": str(folder)},
        gecko_log=str(folder / "firefox.log"),
        workspace=str(folder),
    )
    try:
        driver.start_session()
        yield Firefox(driver, folder)
    finally:
        profile = driver.instance.profile
        driver.cleanup()
        profile.cleanup()
        profile.restore = False  # or it cleans up again while Python exits, and fails


@pytest.fixture
def tab_at(browser):
    """Opens an address in a new tab."""

    def tab_at(address):
        tab = new_tab()
        tab.goto(address)
        return tab

    with browser.sitting() as new_tab:
        yield tab_at


@pytest.fixture
def talk():
    """A transcript with unsure words, warnings and two alphabets."""
    second = say("Yeah, probably it’s fine.", 3.5)
    second[1] = replace(second[1], log_probability=-2.0)
    third = say("Ещё один вопрос, коллеги.", 10)
    third[2] = replace(third[2], log_probability=-3.0)
    return transcript(
        ("Speaker 1", say("Shall we start now?", 1)),
        ("Speaker 2", second),
        ("Speaker 3", third),
        ("Speaker 1", say("Thank you all.", 26)),
        duration=30,
        warnings=[
            Notice("missing_text", "Text may be missing", (20, 24)),
            Notice("small_speaker", "Speaker 2 has only 2 s of speech"),
        ],
    )


LONG = transcript(*[(f"S{i % 2}", say(f"Turn n{i}x", i / 2, 0.2)) for i in range(60)], duration=30)


def film(path, seconds):
    """A small video with silence for its sound."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libvpx", rate=1, width=160, height=120)
        audio = container.add_stream("libopus", rate=16_000, layout="mono")
        picture = av.VideoFrame.from_ndarray(np.zeros((120, 160, 3), np.uint8), "rgb24")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 16_000), np.float32), "flt", "mono")
        sound.sample_rate = 16_000
        for second in range(seconds):
            picture.pts, sound.pts = second, second * 16_000
            container.mux(video.encode(picture) + audio.encode(sound))
        container.mux(video.encode(None) + audio.encode(None))
