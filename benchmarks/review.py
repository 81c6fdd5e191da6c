"""The review's speed, in headless Chromium: `python -m benchmarks.review`.

It makes 500 one-hour meetings and one of three hours, in English and Russian, with words drawn by
their frequency in each language. Each recording is a copy of the short sample.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright
from wordfreq import get_frequency_dict

from transcriber.files.fingerprint import Fingerprint
from transcriber.saved import TranscriptFiles
from transcriber.transcript import Transcript, Turn, Word

_SAMPLE = Path(__file__).parents[1] / "recordings" / "sample.opus"
_MEETINGS, _VOCABULARY = 500, 50_000
_WORD_SECONDS = 0.33  # 10,900 words an hour
_QUERIES = (
    "the",
    "budget",
    "what did we decide about the release date",
    '"in the world"',
    "con",
    "что мы решили по бюджету",
    "новые договоры с клиентами",
)
# Milliseconds from a key to the next frame, and from the last key to "Saved".
_WATCH = """() => {
  window.frames_ = []; window.saves = [];
  addEventListener("keydown", ({ timeStamp }) => {
    window.lastKey = timeStamp;
    requestAnimationFrame(() => setTimeout(() => frames_.push(performance.now() - timeStamp)));
  }, true);
  const status = document.getElementById("status");
  new MutationObserver(() => {
    if (status.textContent === "Saved") saves.push(performance.now() - lastKey);
  }).observe(status, { childList: true });
}"""


def make_folder(folder: Path) -> None:
    rng, vocabularies = random.Random(0), {}
    for language in ("en", "ru"):
        common = list(get_frequency_dict(language).items())[:_VOCABULARY]
        vocabularies[language] = [w for w, _ in common], list(accumulate(f for _, f in common))
    for number in range(_MEETINGS + 1):
        language, duration = ("en", "ru")[number % 2], 3600 * (1 if number else 3)
        words, weights = vocabularies[language]
        turns, at = list[Turn](), 0.0
        while at < duration - 30:
            texts = rng.choices(words, cum_weights=weights, k=rng.randint(1, 60))
            texts = [f" {text}{rng.choice(['.', ',', *[''] * 8])}" for text in texts]
            times = [at + index * _WORD_SECONDS for index in range(len(texts) + 1)]
            turns.append(
                Turn(
                    f"Speaker {rng.randint(1, 4)}",
                    [*map(Word, texts, times[:-1], times[1:], strict=True)],
                )
            )
            at = times[-1]
        source = Path(shutil.copy(_SAMPLE, folder / f"meeting {number}.opus"))
        date = datetime(2026, 12, 1) - timedelta(hours=9 * number)
        transcript = Transcript(source, duration, "none", [language], True, turns, [], date)
        files = TranscriptFiles(folder / f"{source.stem}-transcript.md", source)
        files.replace(transcript, Fingerprint.of(source), [] if number else ["docx", "srt"], False)


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "transcriber_tasks", str(folder), "--review"]
    environment = os.environ | {"BROWSER": "true"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            assert server.stdout
            yield re.findall(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def measure(page: Page, folder: Path) -> None:
    def report(name: str, started: float) -> None:
        print(f"{name}: {time.perf_counter() - started:.2f} s")

    def wait(condition: str) -> None:
        while not page.evaluate(condition):
            time.sleep(0.01)

    started = time.perf_counter()
    with serving(folder) as address:
        page.goto(address)
        wait(f"document.querySelectorAll('#meetings a').length > {_MEETINGS}")
        report("from the command to the list", started)
        page.fill("#search", "first")
        wait("hits.childElementCount > 0")
        report("to the first hits", started)
        wait("!outcome.textContent.includes('so far')")
        report("to every meeting read", started)
        time.sleep(1)
        for query in _QUERIES:
            before, started = page.inner_text("#outcome"), time.perf_counter()
            page.fill("#search", query)
            wait(f"outcome.textContent !== {before!r}")
            report(f"search for {query} ({page.inner_text('#outcome')})", started)
        page.fill("#search", "")
        started = time.perf_counter()
        page.click("#meetings a")
        wait("document.getElementById('status').textContent === 'Saved'")
        report("opening three hours", started)
        page.locator(".turn .text").nth(900).click()
        page.evaluate(_WATCH)
        for pause in (0.5, 1, 2, 4, 9, 10, 0.5, 1):  # some saves meet the writing of exports
            page.keyboard.type(" a correction", delay=80)
            wait("document.getElementById('status').textContent === 'Saved'")
            time.sleep(pause)
        for name, values in {"key to frame": "frames_", "last key to Saved": "saves"}.items():
            found = page.evaluate(values)
            print(f"{name}: median {statistics.median(found):.0f} ms, most {max(found):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary, sync_playwright() as playwright:
        make_folder(Path(temporary))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        measure(browser.new_page(), Path(temporary))
