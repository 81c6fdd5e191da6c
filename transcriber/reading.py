"""Read recordings and find their speech, for some of them ahead of their turn."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from transcriber.asr.detection import Span, find_speech, load_detector
from transcriber.audio import Audio, probe_duration
from transcriber.files.scan import stamp
from transcriber.files.tracks import read_recording
from transcriber.models.devices import cores
from transcriber.settings import Settings

_MOST_AHEAD = 3 * 3600  # seconds; an hour of a channel takes 115 MB

type ChannelSpeech = list[list[Span]]


@dataclass
class _Ahead:
    stamp: object
    audio: Future[Audio]
    speech: Future[ChannelSpeech] | None = None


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

        def find(audio: Future[Audio]) -> ChannelSpeech:
            return [find_speech(channel, threads) for channel in audio.result().channels]

        for one in self._ahead.values():
            load_detector()  # on this thread, as two that import one package can deadlock
            one.speech = self._thread.submit(find, one.audio)

    def read(self, source: Path) -> tuple[Audio, ChannelSpeech | None]:
        """With its speech, if that was found ahead. A file that has changed is read again."""
        one = self._ahead.pop(source, None)
        if one and one.stamp == stamp(source):
            return one.audio.result(), one.speech.result() if one.speech else None
        return self._decode(source), None

    def _decode(self, source: Path) -> Audio:
        return read_recording(source, self._settings.split_channels)
