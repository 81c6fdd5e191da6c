"""Writes each beep down as its voice's name. While the file FAKE_GATE exists, it waits."""

import os
import time
from pathlib import Path

from tones import beeps, log

from transcriber.asr.engines.base import EngineResult
from transcriber.errors import ModelError
from transcriber.transcript import Word


def wait_at_gate():
    while "FAKE_GATE" in os.environ and Path(os.environ["FAKE_GATE"]).exists():
        time.sleep(0.02)


class Engine:
    clip_seconds, batch_size, ignored_terms = 30, 8, ()
    languages = frozenset({"en", "ru"})
    has_word_times = True

    def recognize(self, clips, languages, use_vocabulary):
        log("hear", clips=len(clips))
        wait_at_gate()
        return [self.recognize_one(*pair) for pair in zip(clips, languages, strict=True)]

    def recognize_one(self, clip, language):
        words = [Word(f" {voice}", start, end) for voice, start, end in beeps(clip)]
        if any(word.text == " killer" for word in words):
            os._exit(9)
        if any(word.text == " poison" for word in words):
            raise ValueError("poisoned")
        return EngineResult([word for word in words if word.text != " mumble"], language or "en")


def fetch(source, device, settings):
    return Path(source)


def load(source, folder, device, settings):
    log("load engine", threads=settings.threads)
    if source == "fake/slow":
        wait_at_gate()
    if os.environ.get("FAKE_UNFIT"):
        raise ModelError("no model here")
    engine = Engine()
    engine.has_word_times = source != "fake/no-times"
    return engine
