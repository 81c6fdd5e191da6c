"""The page in headless Firefox, which has its own rules for local files and for editing."""

import shutil

import pytest
from helpers import wait_for
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

pytestmark = pytest.mark.browser
# Marionette's own profile already switches off updates and telemetry.
PREFERENCES = {
    "network.proxy.type": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "media.autoplay.default": 0,
    "media.cubeb.force_mock_context": True,  # plays without a sound card
    "browser.download.folderList": 2,
}


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not on PATH"
    browser = Marionette(
        bin=program,
        headless=True,
        port=0,
        prefs=PREFERENCES | {"browser.download.dir": str(tmp_path)},
        gecko_log=str(tmp_path / "firefox.log"),
        workspace=str(tmp_path),
    )
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


def test_firefox_plays_edits_keeps_and_saves(firefox, write_page, talk, tmp_path):
    def type_keys(text):
        keys = firefox.actions.sequence("key", "keyboard")
        keys.send_keys(text).perform()

    def evaluate(expression):
        return firefox.execute_script(f"return {expression}", sandbox=None)

    path = write_page(talk)
    firefox.navigate(path.as_uri())
    firefox.find_elements("css selector", "main .stamp")[-1].click()
    wait_for(lambda: evaluate("player.ended"))
    assert evaluate("player.played.start(0)") == pytest.approx(26)
    now = "[...CSS.highlights.get('now')][0]"
    assert evaluate(f"{now}.startContainer.data.slice({now}.startOffset)") == "all."

    type_keys(f"uнаверное да{Keys.ENTER}Так, {Keys.ESCAPE}")
    firefox.refresh()
    firefox.find_element("id", "save").click()
    expected = path.with_suffix(".md").read_text("utf-8")
    expected = expected.replace("probably ", "наверное да\n\n[00:04] Speaker 2: Так, ")
    download = tmp_path / "a-transcript.md"
    wait_for(lambda: download.exists() and download.stat().st_size)
    assert download.read_text("utf-8") == expected
