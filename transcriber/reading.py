"""Read recordings and find their speech, for some of them ahead of their turn."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from transcriber.asr.clips import Clip, detected_speech
from transcriber.asr.detection import load_detector
from transcriber.audio import Audio, probe_duration
from transcriber.files.scan import Stamp, stamp
from transcriber.files.tracks import read_recording
from transcriber.models.devices import cores
from transcriber.settings import Settings

_MOST_AHEAD = 3 * 3600  # seconds; an hour of a channel takes 115 MB

type FindSpeech = Callable[[], list[Clip]]  # gives the detected speech of each channel


@dataclass
class _Ahead:
    stamp: Stamp
    audio: Future[Audio]
    speech: Future[list[Clip]] | None = None


class Reader:
    """Decoding takes one core, so it is best done while the others have work."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._thread = settings, ThreadPoolExecutor(1)
        self._ahead: dict[Path, _Ahead] = {}

    def read_ahead(self, sources: Sequence[Path]) -> None:
        """Start on the recordings that come next, and forget those that were not asked for."""
        self._ahead = {
            source: _Ahead(stamp(source), self._thread.submit(self._decode, source))
            for source in sources
            if cores(self._settings.threads) > 1 and 0 < probe_duration(source) <= _MOST_AHEAD
        }

    def find_speech_ahead(self, threads: int) -> None:
        """In the recordings of `read_ahead`, once they are decoded."""
        for one in self._ahead.values():
            load_detector()  # on this thread, as two that import one package can deadlock
            one.speech = self._thread.submit(lambda a: _speech(a.result(), threads), one.audio)

    def read(self, source: Path) -> tuple[Audio, FindSpeech]:
        """A file that has changed since it was read ahead is read again."""
        one = self._ahead.pop(source, None)
        if not (one and one.stamp == stamp(source)):
            one = None
        audio = one.audio.result() if one else self._decode(source)
        if one and one.speech:
            return audio, one.speech.result
        return audio, partial(_speech, audio, self._settings.threads)

    def _decode(self, source: Path) -> Audio:
        return read_recording(source, self._settings.split_channels)


def _speech(audio: Audio, threads: int) -> list[Clip]:
    return [detected_speech(channel, threads) for channel in audio.channels]
