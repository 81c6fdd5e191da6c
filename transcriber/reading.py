"""Read recordings, some of them ahead of their turn."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from transcriber.audio import Audio, decode, probe_duration
from transcriber.files.scan import stamp
from transcriber.files.tracks import read_tracks
from transcriber.models.devices import cores
from transcriber.settings import Settings

_MOST_AHEAD = 3 * 3600  # seconds; an hour of a channel takes 115 MB


class Reader:
    """Decoding takes one core, so it is best done while the others have work."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._thread = settings, ThreadPoolExecutor(1)
        self._ahead: dict[Path, tuple[object, Future[Audio]]] = {}

    def read_ahead(self, sources: Sequence[Path]) -> None:
        """Start on the recordings that come next, and forget those that were not asked for."""
        self._ahead = {
            source: (stamp(source), self._thread.submit(self._decode, source))
            for source in sources
            if cores(self._settings.threads) > 1 and 0 < probe_duration(source) <= _MOST_AHEAD
        }

    def read(self, source: Path) -> Audio:
        """A file that has changed since it was read ahead is read again."""
        earlier, audio = self._ahead.pop(source, (None, None))
        return audio.result() if audio and earlier == stamp(source) else self._decode(source)

    def _decode(self, source: Path) -> Audio:
        if source.is_dir():
            return read_tracks(source)
        return decode(source, self._settings.split_channels)
