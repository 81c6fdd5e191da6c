"""Put the voice features of clips on their recording's timeline, or compute them alone."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from transcriber import progress
from transcriber.arrays import Array
from transcriber.asr.clips import Clip, detected_speech
from transcriber.asr.cuts import cut
from transcriber.asr.engines.registry import choose_parakeet
from transcriber.audio import RATE, Samples
from transcriber.models import store
from transcriber.models.devices import in_parallel
from transcriber.settings import Settings
from transcriber.voice_features import FRAME_SECONDS, VoiceFeatures

if TYPE_CHECKING:
    from transcriber.asr.engines.parakeet.encoding import Encoder


def on_timeline(recording: Samples, clips: Iterable[tuple[Clip, Array]]) -> VoiceFeatures | None:
    """Each clip comes with its rows. None if there are no clips."""
    frames = None
    for clip, rows in clips:
        if frames is None:
            length = round(len(recording) / RATE / FRAME_SECONDS) + 1
            frames = np.zeros((length, rows.shape[1]), np.float16)
        for stretch, offset in zip(clip.stretches, clip.offsets, strict=False):
            start, end = (round(time / FRAME_SECONDS) for time in stretch.audio)
            own = round(offset / FRAME_SECONDS) + np.arange(end - start)
            frames[start:end] = rows.take(own, axis=0, mode="clip")
    return None if frames is None else VoiceFeatures(frames)


class VoiceExtractor:
    """For speech that Parakeet has not recognised. It runs only the first of its layers."""

    def __init__(self, settings: Settings) -> None:
        """Fetches the model, and leaves its loading until it is needed."""
        self._model, self._threads = choose_parakeet(settings), settings.threads
        self._folder = self._model.fetch()

    @cached_property
    def encoder(self) -> Encoder:
        from transcriber.asr.engines.parakeet.encoding import Encoder

        with store.loading(self._folder):
            return Encoder(self._folder, self._model.device, 1, 1, voices_only=True)

    def __call__(self, samples: Samples) -> VoiceFeatures | None:
        from transcriber.asr.engines.parakeet.engine import Parakeet
        from transcriber.asr.engines.parakeet.voices import project

        speech, encoder = detected_speech(samples, self._threads), self.encoder
        clips, found = cut(speech, Parakeet.clip_seconds, by_voice=True), []

        def run(clip: Clip) -> tuple[Clip, Array]:
            return clip, project(encoder([clip.samples()])[0].voices)

        for pair in in_parallel(run, clips, self._threads):
            found.append(pair)
            progress.report("finding voices", len(found) / len(clips))
        return on_timeline(samples, found)
