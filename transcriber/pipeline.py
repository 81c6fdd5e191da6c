"""The steps that take a recording to a transcript, over models that are loaded once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transcriber import asr, diarization
from transcriber.audio import Audio, decode
from transcriber.diarization import Diarization
from transcriber.errors import ModelError, describe
from transcriber.merge.crosstalk import without_crosstalk
from transcriber.merge.replacements import replace_phrases
from transcriber.merge.speakers import plain_turns, speaker_turns
from transcriber.settings import Settings
from transcriber.transcript import Notice, Transcript


@dataclass
class Job:
    """One recording on its way. The lists have an entry for each channel."""

    source: Path
    audio: Audio
    warnings: list[Notice]
    recognitions: list[asr.Recognition] = field(default_factory=list)
    diarizations: list[Diarization] = field(default_factory=list)


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        """Load the models and check that they can do the job, before any audio is read."""
        self.settings = settings
        self.recognizer = asr.Recognizer(settings)
        if not self.recognizer.has_word_times and (settings.diarize or settings.formats != ("md",)):
            raise ModelError(
                f"{self.recognizer.name} gives no word times, which speakers and formats "
                "other than md need. model=auto and model=small give them."
            )
        self.diarizer = diarization.create_diarizer(settings) if settings.diarize else None

    def read(self, source: Path) -> Job:
        audio = decode(source, self.settings.split_channels)
        damage = [Notice("damage", "Audio is damaged or missing", span) for span in audio.damage]
        return Job(source, audio, damage)

    def recognize(self, jobs: Sequence[Job]) -> None:
        channels = [channel for job in jobs for channel in job.audio.channels]
        results = iter(self.recognizer.recognize(channels))
        for job in jobs:
            job.recognitions = [next(results) for _ in job.audio.channels]

    def diarize(self, job: Job) -> None:
        speaking = sum(bool(recognition.words) for recognition in job.recognitions)
        if not self.diarizer or not speaking:
            return
        # Channels do not share voices, so a count only helps if it is one channel's, or one each.
        asked = self.settings.speakers
        speakers = asked if speaking == 1 else 1 if asked and asked <= speaking else None
        try:
            job.diarizations = [
                self.diarizer.analyse(samples, speakers) if heard.words else Diarization([], [])
                for samples, heard in zip(job.audio.channels, job.recognitions, strict=True)
            ]
        except Exception as error:  # whatever went wrong, the words are worth keeping
            text = f"Diarization failed ({describe(error)}), so speakers are not labelled"
            job.warnings.append(Notice("no_speakers", text))

    def merge(self, job: Job) -> Transcript:
        settings, duration = self.settings, job.audio.duration
        channels = without_crosstalk([r.words for r in job.recognitions], job.audio.channels)
        channels = [replace_phrases(words, settings.replace or {}) for words in channels]
        warnings = job.warnings + [w for heard in job.recognitions for w in heard.warnings]
        if job.diarizations:
            turns, doubts = speaker_turns(channels, job.diarizations, duration, settings.speakers)
            warnings += doubts
        else:
            turns = plain_turns(channels)
        if self.diarizer and not turns:
            warnings.append(Notice("no_speech", "There is no speech, so diarization did not run"))
        heard = sum((recognition.languages for recognition in job.recognitions), Counter[str]())
        languages = (
            [settings.language] if settings.language else [c for c, _ in heard.most_common()]
        )
        model = self.recognizer.describe(job.recognitions)
        return Transcript(
            job.source, duration, model, languages, not settings.language, turns, warnings
        )
