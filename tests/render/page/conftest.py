import re
import shutil
from dataclasses import replace

import pytest
import soundfile
from helpers import body, say, transcript
from playwright.sync_api import expect, sync_playwright
from tones import RATE, speech

from transcriber import to_text
from transcriber.transcript import Notice

PATIENCE = 60_000  # milliseconds; the machine may be busy
# A test cannot click in the system's file dialog. This one picks the real file beside the page.
FILE_DIALOG = """
window.showOpenFilePicker = async () => {
  if (window.cancel === "dialog") throw new DOMException("", "AbortError");
  const name = "a-transcript.md";
  const handle = {
    name,
    getFile: async () => new File([new Uint8Array(await readFile())], name),
    async createWritable() {
      if (window.cancel === "permission") throw new DOMException("Denied.", "NotAllowedError");
      let written;
      return { write: async (text) => (written = text), close: () => writeFile(written) };
    },
  };
  return [handle];
};
"""


@pytest.fixture
def talk():
    second = say("Yeah, probably it’s fine.", 3.5)
    second[1] = replace(second[1], log_probability=-2.0)
    third = say("Ещё один вопрос, коллеги.", 10)
    third[2] = replace(third[2], log_probability=-3.0)
    third[3] = replace(third[3], log_probability=-0.5)
    return transcript(
        ("Speaker 1", say("Shall we *start* now?", 1)),
        ("Speaker 2", second),
        ("Speaker 3", third),
        ("Speaker 1", say("Thank you all.", 26)),
        duration=30,
        warnings=[
            Notice("missing_text", "Text may be missing", (20, 24)),
            Notice("small_speaker", "Speaker 2 has only 2 s of speech"),
        ],
    )


@pytest.fixture
def write_page(tmp_path):
    """Writes a recording, and its page and Markdown in another folder. Returns the page's path."""

    def write(talk):
        talk = replace(talk, source=tmp_path / talk.source.name.replace("talk.mp4", "a #1?.wav"))
        if not talk.source.exists():
            soundfile.write(talk.source, speech(30), RATE)
        path = tmp_path / "out" / "a-transcript.html"
        path.parent.mkdir(exist_ok=True)
        for kind in ("html", "md"):
            path.with_suffix(f".{kind}").write_bytes(to_text(talk, kind, path.parent).encode())
        return path

    return write


class Review:
    """A tab that shows the page."""

    def __init__(self, page, path):
        self.page, self.path, self.markdown = page, path, path.with_suffix(".md")
        self.original = self.markdown.read_text("utf-8")
        self.texts, self.labels = page.locator("main .text"), page.locator("main .label")
        self.message = page.locator("#message")
        page.goto(path.as_uri())

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def append(self, turn, text):
        self.texts.nth(turn).focus()
        self.press("Control+End")
        self.type(text)

    def rename(self, number, name):
        self.page.get_by_label(f"Name of speaker {number}").fill(name)

    def wait(self, condition, value=None):
        self.page.wait_for_function(f"(value) => {condition}", arg=value)

    def expect_marked(self, name, *texts):
        text = "r => r.startContainer.textContent.slice(r.startOffset, r.endOffset)"
        marked = f"[...CSS.highlights.get('{name}')].map({text})"
        self.wait(f"{marked}.sort().join('|') === value.sort().join('|')", list(texts))

    def download(self):
        with self.page.expect_download() as download:
            self.press("Control+s")
        assert download.value.suggested_filename == self.markdown.name
        return download.value.path().read_bytes().decode()

    def turns(self):
        return body(self.download())

    def open(self, content):
        self.markdown.write_bytes(content if isinstance(content, bytes) else content.encode())
        with self.page.expect_file_chooser() as chooser:
            self.click("Open")
        chooser.value.set_files(self.markdown)
        expect(self.message).to_contain_text(re.compile("pened|both changed"))

    def stored(self):
        return self.page.evaluate("JSON.stringify(localStorage)")


@pytest.fixture(scope="package")
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:  # it switches off background networking itself
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(chromium, write_page, tmp_path):
    """Opens a tab, on a new page if given a transcript. It saves by download unless `in_place`."""
    context = chromium.new_context()
    context.set_default_timeout(PATIENCE)
    problems, requests = [], []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda request: requests.append(request.url))
    context.on("dialog", lambda dialog: dialog.accept())
    markdown = tmp_path / "out" / "a-transcript.md"
    context.expose_function("readFile", lambda: list(markdown.read_bytes()))
    context.expose_function("writeFile", lambda text: markdown.write_bytes(text.encode()))

    def show(talk=None, in_place=False):
        path = write_page(talk) if talk else markdown.with_suffix(".html")
        page = context.new_page()
        page.add_init_script(FILE_DIALOG if in_place else "delete window.showOpenFilePicker")
        return Review(page, path)

    yield show
    context.close()
    assert problems == []
    assert all(url.startswith(("file:", "data:", "blob:")) for url in requests)
