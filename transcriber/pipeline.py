"""The steps that take a recording to a transcript, and their order."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from transcriber import asr, diarization, progress
from transcriber.audio import Audio, decode
from transcriber.diarization import Diarization
from transcriber.diarization.channels import diarize_channels, named_after, one_voice
from transcriber.errors import ModelError, OptionError, RecordingError, describe
from transcriber.files.voices import find_voices
from transcriber.merge.crosstalk import without_crosstalk
from transcriber.merge.replacements import replace_phrases
from transcriber.merge.speakers import plain_turns, speaker_turns
from transcriber.models import background
from transcriber.models.devices import blas_limit
from transcriber.reading import FindSpeech, Reader
from transcriber.recorded import recorded_at
from transcriber.settings import TIMED_FORMATS, Settings
from transcriber.transcript import RATE, Notice, Transcript, Turn

_DIARIZING = 0.15  # of the time that a recording takes


@dataclass
class Job:
    """One recording between steps. The lists have an entry for each channel."""

    source: Path
    audio: Audio
    find_speech: FindSpeech
    warnings: list[Notice]
    has_tracks: bool  # each channel is one person's file
    recognitions: list[asr.Recognition] = field(default_factory=list)
    diarizations: list[Diarization] = field(default_factory=list)


@dataclass
class Result:
    """What became of one recording: its transcript, or the error that stopped it."""

    transcript: Transcript | None = None
    error: Exception | None = None
    diarizations: list[Diarization] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # for each step

    def get(self) -> Transcript:
        """The transcript. Raises the error if there is none."""
        if self.error:
            raise self.error
        assert self.transcript
        return self.transcript


@contextmanager
def _step(name: str, *results: Result) -> Iterator[None]:
    """Share a step's time among the recordings in it, and give each of them its error, if any."""
    started, error = time.perf_counter(), None
    try:
        yield
    except Exception as caught:  # one recording's failure must not stop the others
        error = caught
    for result in results:
        result.error = error
        result.seconds[name] = (time.perf_counter() - started) / len(results)


def load_diarizer(settings: Settings) -> diarization.Diarizer:
    """The diarizer of the settings, with the people of `voices` enrolled."""
    diarizer = diarization.create_diarizer(settings, partial(asr.VoiceExtractor, settings))
    for source in find_voices(settings.voices) if settings.voices else ():
        try:
            channels = decode(source.recording).channels
        except RecordingError as error:
            raise OptionError(f"voice sample {source.recording}: {error}") from None
        for name, spans in source.people.items():
            try:
                diarizer.enrol(name, channels, spans)
            except RecordingError as error:
                if spans is None:  # in a meeting, someone may well have said too little
                    raise OptionError(f"voice sample {source.recording}: {error}") from None
    return diarizer


class Pipeline:
    """Holds the loaded models, and takes recordings through the steps."""

    def __init__(
        self, settings: Settings, recognizer: bool = True, upcoming: Sequence[Path] = ()
    ) -> None:
        """Load the models and check that they can do the job. `upcoming` are read meanwhile.

        Without `recognizer`, the speech model is left until something needs it.
        """
        self.settings, self._reader = settings, Reader(settings)
        self._reader.read_ahead(upcoming)
        with background.loading(settings.threads):
            self.notes = self.recognizer.notes if recognizer else []
            self._reader.find_speech_ahead(settings.threads)
            self.diarizer = load_diarizer(settings) if settings.diarize else None
        self.notes += self.diarizer.notes if self.diarizer else []

    @cached_property
    def recognizer(self) -> asr.Recognizer:
        settings = self.settings
        recognizer = asr.Recognizer(settings)
        if settings.diarize or settings.tracks or TIMED_FORMATS & {*settings.formats}:
            self._check_word_times(recognizer)
        return recognizer

    @staticmethod
    def _check_word_times(recognizer: asr.Recognizer) -> None:
        if not recognizer.has_word_times:
            raise ModelError(
                f"{recognizer.name} gives no word times, which speakers and formats "
                "other than md, txt and docx need. model=auto and model=small give them."
            )

    def with_options(self, **changes: Any) -> Pipeline:
        """A pipeline for another `language` or number of `speakers`, which shares these models."""
        other = copy(self)
        other.settings = replace(self.settings, **changes)
        if other.settings.language != self.settings.language:
            other.recognizer = self.recognizer.with_language(other.settings.language)
        if other.settings.speakers and not self.diarizer:
            other.diarizer = self._extra_diarizer
        return other

    @cached_property
    def _extra_diarizer(self) -> diarization.Diarizer:
        self._check_word_times(self.recognizer)
        return load_diarizer(self.settings)

    def run(
        self,
        sources: Sequence[Path],
        after_read: Callable[[Path], None] = lambda source: None,
        upcoming: Sequence[Path] = (),
    ) -> Iterator[Result]:
        """Read, recognise, diarize and merge. Yields a result for each recording, in order.

        The recordings are held in memory together and share the recogniser's batches, so pass
        several only if they are short. `after_read` may raise, to stop one before recognition.
        `upcoming` are those of the next call, which are read meanwhile.
        """
        pending = deque(self._read_step(source, after_read) for source in sources)
        self._reader.read_ahead(upcoming)
        self._reader.find_speech_ahead(threads=1)
        recognized = 1 - _DIARIZING * bool(self.diarizer)
        with progress.part(0, recognized):
            self._recognize_step([(job, result) for job, result in pending if job])
        while pending:
            job, result = pending.popleft()
            if job and not result.error:
                with _step("diarize", result), progress.part(recognized, 1):
                    self.diarize(job)
                result.diarizations = job.diarizations
                with _step("merge", result):
                    progress.report("merging", 1)
                    result.transcript = self.merge(job)
            del job  # frees the audio, as the caller may keep this generator for long
            yield result

    def word_times(self, source: Path) -> Transcript:
        """Recognise a recording whose text is known already, to time it."""
        job = self.read(source)
        self.recognize([job])
        return self.merge(job)

    def label(self, source: Path, turns: Sequence[Turn]) -> tuple[list[Turn], list[Notice]]:
        """Find the speakers of words that have their times, without recognition."""
        job = self.read(source)
        job.recognitions = [asr.Recognition() for _ in job.audio.channels]
        for turn in turns:  # a transcript does not say which channel a turn came from
            span = slice(round(turn.start * RATE), round(turn.end * RATE))
            levels = [abs(channel[span]).sum(dtype="float32") for channel in job.audio.channels]
            job.recognitions[levels.index(max(levels))].words += turn.words
        channels = [sorted(found.words, key=lambda word: word.start) for found in job.recognitions]
        self.diarize(job)
        if not job.diarizations:
            return [], [notice for notice in job.warnings if notice.kind == "no_speakers"]
        return speaker_turns(channels, job.diarizations, job.audio.duration, self.settings.speakers)

    def _read_step(
        self, source: Path, after_read: Callable[[Path], None]
    ) -> tuple[Job | None, Result]:
        result = Result()
        with _step("read", result):
            progress.report("reading", 0)
            job = self.read(source)
            after_read(source)
        return None if result.error else job, result

    def _recognize_step(self, group: list[tuple[Job, Result]]) -> None:
        if not group:
            return
        jobs, results = zip(*group, strict=True)
        with _step("recognize", *results):
            self.recognize(jobs)
        if len(group) > 1 and results[0].error:  # find the recording at fault
            for member in group:
                self._recognize_step([member])

    def read(self, source: Path) -> Job:
        audio, find_speech = self._reader.read(source)
        damage = [Notice("damage", "Audio is damaged or missing", span) for span in audio.damage]
        return Job(source, audio, find_speech, damage, source.is_dir())

    def recognize(self, jobs: Sequence[Job]) -> None:
        with blas_limit(self.settings.threads):
            results = self.recognizer.recognize([job.find_speech() for job in jobs])
        for job, recognitions in zip(jobs, results, strict=True):
            job.recognitions = recognitions

    def diarize(self, job: Job) -> None:
        if not any(recognition.words for recognition in job.recognitions):
            return
        if job.has_tracks:
            job.diarizations = [one_voice(recognition.words) for recognition in job.recognitions]
        elif self.diarizer:
            speaking = [bool(recognition.words) for recognition in job.recognitions]
            voices = [recognition.voices for recognition in job.recognitions]
            try:
                job.diarizations = diarize_channels(
                    self.diarizer, job.audio, speaking, self.settings.speakers, voices
                )
            except Exception as error:  # whatever went wrong, the words are worth keeping
                text = f"Diarization failed ({describe(error)}), so speakers are not labelled"
                job.warnings.append(Notice("no_speakers", text))
        titled = zip(job.diarizations, job.audio.titles, strict=False)  # there may be none
        job.diarizations = [named_after(found, title) for found, title in titled]

    def merge(self, job: Job) -> Transcript:
        settings, duration = self.settings, job.audio.duration
        spoken = sum((recognition.languages for recognition in job.recognitions), Counter[str]())
        languages = (
            [settings.language] if settings.language else [c for c, _ in spoken.most_common()]
        )
        main = next(iter(languages), None)
        channels = without_crosstalk([r.words for r in job.recognitions], job.audio.channels)
        channels = [replace_phrases(words, settings.replace or {}, main) for words in channels]
        warnings = job.warnings + [w for r in job.recognitions for w in r.warnings]
        if job.diarizations:
            turns, speaker_warnings = speaker_turns(
                channels, job.diarizations, duration, settings.speakers
            )
            warnings += [w for w in speaker_warnings if not job.has_tracks or w.degraded]
        else:
            turns = plain_turns(channels)
        if self.diarizer and not turns:
            warnings.append(Notice("no_speech", "There is no speech, so diarization did not run"))
        model = self.recognizer.describe(job.recognitions)
        facts = job.source, duration, model, languages, not settings.language
        is_timed, recorded = self.recognizer.has_word_times, recorded_at(job.source)
        return Transcript(*facts, turns, warnings, has_word_times=is_timed, recorded=recorded)
