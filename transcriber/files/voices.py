"""Where the people that `voices` names can be heard: in samples, or in transcribed recordings."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from transcriber.errors import OptionError, RecordingError
from transcriber.files.header import Header, is_unedited, read_header
from transcriber.files.reading import read_markdown, read_transcript
from transcriber.files.scan import TRANSCRIPT_ENDING, files_in, is_recording, recordings_in
from transcriber.files.status import is_transcript_of
from transcriber.merge.relabel import is_numbered

Span = tuple[float, float]

_MOST_SECONDS = 60.0  # of one person, from one recording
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


def _from_transcripts(transcripts: dict[Path, Header], given: Path) -> list[VoiceSource]:
    sources, uses = [], Counter[str]()
    problem = "no speaker has been given a name"
    for markdown in sorted(transcripts, key=lambda path: -transcripts[path].modified):
        try:
            # Names that no person has checked would pass a mistake on.
            if markdown != given and is_unedited(markdown):
                continue
            people = {
                n: s for n, s in _named_spans(markdown).items() if uses[n] < _MOST_TRANSCRIPTS
            }
            if people:
                sources.append(VoiceSource(_recording(markdown, transcripts[markdown]), {**people}))
                uses.update(people.keys())
        except (RecordingError, OSError) as error:
            problem = str(error)
    if not sources:
        raise OptionError(f"voices={given}: {problem}")
    return sources


def _recording(markdown: Path, header: Header) -> Path:
    """The one that the header names or, if both were renamed, one of the transcript's name."""
    named = markdown.parent / (header.source or header.title)
    if os.path.isfile(named) and is_transcript_of(named, markdown, header, False):  # noqa: PTH113
        return named
    stem = markdown.name.removesuffix(TRANSCRIPT_ENDING)
    for path in sorted(markdown.parent.iterdir()):
        is_namesake = stem in (path.stem, path.name) and is_recording(path.name)
        if is_namesake and is_transcript_of(path, markdown, header, True):
            return path
    raise RecordingError(f"the recording of {markdown.name} has been moved or replaced")


def _named_spans(markdown: Path) -> dict[str, list[Span]]:
    """Each person's longest turns, without the first second, which may be the last speaker's."""
    turns = read_transcript(read_markdown(markdown), markdown, None).turns
    turns = sorted(turns, key=lambda turn: turn.start)
    spans = defaultdict(list)
    for turn, following in zip_longest(turns, turns[1:]):
        end = turn.start + 1 + _SLOWEST_WORD * len(turn.words)
        end = min(end, following.start) if following else end
        if turn.speaker and not is_numbered(turn.speaker) and end > turn.start + 1:
            spans[turn.speaker].append((turn.start + 1, end))
    return {name: longest_spans(own) for name, own in spans.items()}


def longest_spans(spans: list[Span]) -> list[Span]:
    """The longest, up to the most that is needed of one voice, in order of time."""
    chosen, left = [], _MOST_SECONDS
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if left > 0:
            chosen.append((start, min(end, start + left)))
            left -= end - start
    return sorted(chosen)
