"""Find the recordings and transcripts of a run, and what has to be done for each."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.files.naming import fold, is_named_after, name_transcripts
from transcriber.files.scan import TRANSCRIPT_ENDING, is_excluded, recordings_in
from transcriber.files.status import is_transcript_of, recording_of
from transcriber.files.voices import speaker_transcripts
from transcriber.render.markdown import relative_source
from transcriber.render.text import printable
from transcriber.saved import Revision, TranscriptFiles
from transcriber.saved.markdown.header import Header, read_header
from transcriber.saved.record import read_hashes
from transcriber.saved.revision import Work
from transcriber.settings import Settings


@dataclass(frozen=True)
class Target:
    """A recording, and where its transcript belongs."""

    source: Path  # the Markdown itself, if there is no recording
    markdown: Path
    existing: Header | None = None  # of the file that was there when the run was planned
    problem: str = ""  # why it cannot be transcribed
    is_finished: bool = False  # that file is a transcript of this recording
    work: Work = "transcribe"
    folder: Path | None = None  # of the exports, if they are not beside the Markdown
    is_leftover: bool = False  # its recording is gone, and it is only here for its exports
    is_named: bool = False  # the Markdown was given, and not its recording
    keeps_times: bool = False  # in a record, even without exports

    @property
    def is_up_to_date(self) -> bool:
        return self.work == "nothing"

    def files(self) -> TranscriptFiles:
        recording = None if self.source == self.markdown else self.source
        return TranscriptFiles(self.markdown, recording, self.folder, self.existing or Header())

    def revision(self, settings: Settings) -> Revision:
        return Revision(
            self.files(), Settings(clean=settings.clean) if self.is_leftover else settings
        )

    def with_work(self, settings: Settings) -> Target:
        """With what a run with these settings has to do for it."""
        if self.existing and not (self.existing.is_legible or settings.force):
            return replace(self, problem=f"{self.markdown.name} is not UTF-8; save it as UTF-8")
        if not self.is_finished or (settings.force and not self.is_leftover):
            return self
        try:
            return replace(self, work=self.revision(settings).work())
        except RecordingError as error:
            return replace(self, work="rewrite", problem=str(error))


def plan(
    inputs: Sequence[Path], settings: Settings, on_other: Callable[[Path], None] | None = None
) -> list[Target]:
    """A target for every recording and transcript given, or found. `on_other` gets other files."""
    output_folders: dict[Path, Path] = {}  # recording -> folder of its transcript
    others: list[Target] = []
    transcripts: dict[Path, None] = {}  # that a search came across

    def fail(path: Path, problem: str) -> None:
        others.append(Target(path, path, problem=problem))

    def pass_over(path: Path) -> None:
        if path.suffix == ".record" or path.name.endswith(TRANSCRIPT_ENDING):
            if not is_excluded(path.relative_to(root), settings.exclude):
                transcripts[path.with_suffix(".md")] = None
        elif on_other and "-transcript." not in path.name:
            on_other(path)

    if tracks := settings.tracks and settings.tracks.resolve():
        markdown = (settings.output_dir or tracks.parent) / f"{tracks.name}{TRANSCRIPT_ENDING}"
        return [_target(tracks, markdown, read_header(markdown), [])]
    for given in dict.fromkeys(Path(os.path.realpath(p.parent), p.name) for p in inputs):
        if os.path.isdir(given):  # noqa: PTH112  Path's own raises on a locked folder
            root = given.resolve()
            found = recordings_in(
                root, lambda e: fail(Path(e.filename), str(e.strerror)), pass_over
            )
            if settings.exclude:
                found = [p for p in found if not is_excluded(p.relative_to(root), settings.exclude)]
            voices = settings.voices and settings.voices.resolve()
            if voices and root in voices.parents and not speaker_transcripts(voices):  # samples
                found = [path for path in found if voices not in path.parents]
        elif not os.path.lexists(given):
            fail(given, "no such file or folder")
            continue
        elif given.suffix.lower() == ".md":
            others.append(_given_transcript(given, settings, inputs))
            continue
        else:
            root, found = given.parent, [given]
        for path in found:
            mirrored = settings.output_dir and settings.output_dir / path.parent.relative_to(root)
            output_folders.setdefault(path, mirrored or path.parent)
    targets = _targets(output_folders, settings.exclude)
    sources, planned = set(output_folders), {target.markdown for target in targets + others}
    for path in (path for path in transcripts if path not in planned and path.is_file()):
        header = read_header(path) or Header()
        leftover = Target(path, path, header, is_finished=True, is_leftover=True)
        has_record = path.with_suffix(".record").exists()
        is_ours = has_record or ("Model" in header.facts and leftover.files().exports)
        if is_ours and not leftover.with_work(settings).is_up_to_date:
            others.append(leftover)
    return targets + [target for target in others if target.source not in sources]


def _given_transcript(markdown: Path, settings: Settings, given: Sequence[Path]) -> Target:
    header, folder = read_header(markdown), settings.output_dir
    if folder and folder.resolve() in markdown.parents:  # it is where transcripts go already
        folder = None
    problem = ""
    if not (header and header.is_transcript):
        problem = "not a transcript"
    elif settings.force:
        problem = "force recognises a recording again: name the recording, or leave force out"
    elif "rttm" in settings.formats and not (settings.diarize or "Speakers" in header.facts):
        problem = "formats=rttm lists speakers, and it has none; add update=1 diarize=1"
    elif folder and (rival := _rival(markdown, folder, given)):
        problem = f"its exports would take the place of those of {rival}; rename one of them"
    source = (header and recording_of(markdown, header)) or markdown
    return Target(source, markdown, header, problem, not problem, folder=folder, is_named=True)


def _rival(markdown: Path, folder: Path, given: Sequence[Path]) -> Path | None:
    """Another transcript whose exports are in this folder, or are to go there."""
    recorded = read_hashes((folder / markdown.name).with_suffix(".record")).link
    paths = [folder / markdown.name, folder / recorded, *given]
    namesakes = (path for path in paths if path.name == markdown.name and path.is_file())
    return next((path.resolve() for path in namesakes if not path.samefile(markdown)), None)


def _targets(folders: dict[Path, Path], exclude: Sequence[str]) -> list[Target]:
    markdowns = name_transcripts(folders, exclude, header := cache(read_header))
    claimants = defaultdict(list)
    for source, markdown in markdowns.items():
        claimants[fold(str(markdown))].append(source)
    return [
        _target(source, markdown, header(markdown), claimants[fold(str(markdown))])
        for source, markdown in markdowns.items()
    ]


def _target(source: Path, markdown: Path, header: Header | None, claimants: list[Path]) -> Target:
    others = [other for other in claimants if other != source]
    names_another = False
    if header and header.link:
        has_source = "Source" in header.facts
        # As text, because the header holds names in their printable form.
        link = printable(relative_source(source, markdown.parent if has_source else None))
        if header.link == link and (has_source or markdown.parent == source.parent):
            others = []
        elif owner := _owner(markdown, header):
            others = [] if os.path.realpath(owner) == os.path.realpath(source) else [owner]
        else:
            names_another = has_source
    if others:
        problem = f"it and {others[0]} would share {markdown}; rename one of them"
        return Target(source, markdown, header, problem)
    is_finished = header is not None and is_transcript_of(source, markdown, header, names_another)
    return Target(source, markdown, header, is_finished=is_finished)


def _owner(markdown: Path, header: Header) -> Path | None:
    """The recording that a transcript says it is of, if it exists and the names match."""
    owner = Path(os.path.normpath(markdown.parent.resolve() / header.link))
    return owner if is_named_after(markdown, owner.name) and os.path.exists(owner) else None  # noqa: PTH110
