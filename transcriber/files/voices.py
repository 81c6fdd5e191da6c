"""Where the people that `voices` names can be heard: in samples, or in transcribed recordings."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from transcriber.errors import OptionError, RecordingError
from transcriber.files.scan import TRANSCRIPT_ENDING, files_in, recordings_in
from transcriber.files.status import recording_of
from transcriber.files.tracks import read_tracks, track_names
from transcriber.merge.relabel import is_numbered
from transcriber.saved import TranscriptFiles
from transcriber.saved.markdown.header import Header, read_header
from transcriber.transcript import RATE, Turn

Span = tuple[float, float]

_MOST_TRANSCRIPTS = 3  # for one person, so that a growing folder does not slow each run
_SLOWEST_WORD = 0.5  # seconds; bounds a turn whose end is not known


@dataclass(frozen=True)
class VoiceSource:
    """A recording, and the spans in which each person speaks. None is the whole of it."""

    recording: Path
    people: dict[str, list[Span] | None]


def find_voices(path: Path) -> list[VoiceSource]:
    """Raises OptionError if nobody is named."""
    if transcripts := speaker_transcripts(path):
        return _from_transcripts(transcripts, path)
    if not (sources := [_sample(recording, path) for recording in recordings_in(path)]):
        raise OptionError(f"voices={path} holds no recordings")
    return sources


def speaker_transcripts(path: Path) -> dict[Path, Header]:
    """The transcripts with speakers. A folder that has any is not a folder of samples."""
    is_file = path.is_file()
    paths = [path] if is_file else [p for p in files_in(path) if p.name.endswith(TRANSCRIPT_ENDING)]
    headers = {markdown: read_header(markdown) for markdown in paths}
    return {p: h for p, h in headers.items() if h and (is_file or "Speakers" in h.facts)}


def _sample(recording: Path, folder: Path) -> VoiceSource:
    """`Anna.m4a` and every recording under `Anna/` are Anna's."""
    first, *deeper = recording.relative_to(folder).parts
    name = first if deeper else recording.stem
    if is_numbered(name):
        raise OptionError(f"voice sample {recording}: {name} is the label of an unnamed speaker")
    return VoiceSource(recording, {name: None})


def check_not_samples(recordings: Sequence[Path], voices: Path) -> None:
    """Meetings that were taken for samples would give their file names to their speakers."""
    is_among = any(path.resolve().is_relative_to(voices.resolve()) for path in recordings)
    if is_among and not speaker_transcripts(voices):
        raise OptionError(
            f"voices={voices} holds what is to be transcribed, and no speaker there has a name: "
            "run with diarize and name them, or keep voice samples in a folder of their own"
        )


def _from_transcripts(transcripts: dict[Path, Header], given: Path) -> list[VoiceSource]:
    sources, uses = [], Counter[str]()
    problem = "no speaker has been given a name"
    for markdown in sorted(transcripts, key=lambda path: -path.stat().st_mtime_ns):
        header = transcripts[markdown]
        has_tracks = bool(header.link) and (markdown.parent / header.link).is_dir()
        if header.is_unedited and not (markdown == given or has_tracks):
            continue  # names that no person has checked would pass a mistake on
        try:
            files = TranscriptFiles(markdown, header=header)
            spans = _named_spans(files.read(None).turns, has_tracks)
            if people := {
                name: own for name, own in spans.items() if uses[name] < _MOST_TRANSCRIPTS
            }:
                if not (recording := recording_of(markdown, header)):
                    raise RecordingError(f"the recording of {markdown.name} was moved or replaced")
                is_folder = recording.is_dir()
                sources += (
                    _tracks(recording, people)
                    if is_folder
                    else [VoiceSource(recording, {**people})]
                )
                uses.update(people.keys())
        except (RecordingError, OSError) as error:
            problem = str(error)
    if not sources:
        raise OptionError(f"voices={given}: {problem}")
    return sources


def _tracks(folder: Path, people: dict[str, list[Span]]) -> list[VoiceSource]:
    """A person's track has their name or, if they were renamed, its sound in their turns."""
    names = track_names(folder)
    paths = {name: path for path, name in names.items()}
    if renamed := people.keys() - paths:
        tracks = zip(names, map(abs, read_tracks(folder).channels), strict=True)
        free = {path: sound for path, sound in tracks if names[path] not in people}

        def share(path: Path, name: str) -> float:
            parts = (free[path][round(a * RATE) : round(b * RATE)] for a, b in people[name])
            return sum(float(part.sum()) for part in parts) / (float(free[path].sum()) or 1)

        paths |= {name: max(free, key=partial(share, name=name)) for name in renamed if free}
    return [VoiceSource(paths[name], {name: people[name]}) for name in people if name in paths]


def _named_spans(turns: list[Turn], has_tracks: bool) -> dict[str, list[Span]]:
    """Each person's turns, without the first second, which may be the last speaker's."""
    spans, ends = defaultdict(list), dict[str | None, float]()
    for turn in sorted(turns, key=lambda turn: -turn.start):
        track = turn.speaker if has_tracks else None  # on a track, nobody else interrupts
        end = min(turn.start + 1 + _SLOWEST_WORD * len(turn.words), ends.get(track, math.inf))
        ends[track] = turn.start
        if turn.speaker and not is_numbered(turn.speaker) and end > turn.start + 1:
            spans[turn.speaker].append((turn.start + 1, end))
    return dict(spans)
