"""Save what an editor shows, as a list of entries, into the Markdown."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path

from transcriber.render.markdown import Note, SavedTranscript, blocks_of
from transcriber.saved.combining import TOKEN, Entry, changes, pairs
from transcriber.saved.markdown.header import entries as header_entries
from transcriber.saved.markdown.inline import HIDDEN, mask, plain, unmask
from transcriber.saved.record import Times
from transcriber.saved.store import TranscriptFiles
from transcriber.saved.writing import write_files
from transcriber.transcript import Turn, Word

_MOST_REWRITES = 2  # the first can change how another turn is read


def entries_of(transcript: SavedTranscript) -> list[Entry]:
    entries, time = [], 0.0
    for block in blocks_of(transcript):
        if isinstance(block, Note):
            entries.append(Entry(None, block.text.strip(), block.kind, time, time))
        else:
            entries.append(Entry(block.speaker, block.text, None, block.start, time := block.end))
    return entries


def save_entries(files: TranscriptFiles, new: list[Entry]) -> TranscriptFiles:
    """Write the turns that differ. Notes, comments, struck-out text and emphasis stay.

    Raises ChangedError if the Markdown is no longer this version, or a run holds its lock.
    """
    old, turns = entries_of(files.transcript), files.document.turns
    numbers = [0, *accumulate(not entry.note for entry in old)]  # of the turn at each entry
    parts: dict[int, list[Turn]] = {}
    inserted: dict[tuple[int, int], list[Turn]] = {}
    for first, last, entries in changes(old, new):
        written = [_turn(entry) for entry in entries if not entry.note]
        if replaced := range(numbers[first], numbers[last]):
            parts |= zip(replaced, _shared_out(written, [turns[n] for n in replaced]), strict=True)
        elif written:
            inserted[numbers[first], first - numbers.index(numbers[first])] = written
    if not (parts or inserted):
        return files
    edited = partial(files.document.edited, names=_renames(old, new), inserted=inserted)
    saved = _save(files, text := edited(parts))
    # A typed colon can pass for a label, and a paragraph without a stamp for a note.
    for _ in range(_MOST_REWRITES):
        wrong = changes(entries_of(saved.transcript), new)
        misread = {id(entry) for change in wrong for entry in change.new if not entry.note}
        if not misread or saved.text != text:
            break
        kept = (numbers[a] for a, b in pairs(old, new) if id(new[b]) in misread)
        parts = {number: [turns[number]] for number in kept} | parts
        saved = _save(saved, text := edited(parts, explicit=True))
    return saved


def remove_warning(files: TranscriptFiles, sentence: str) -> None:
    masked, hidden = mask(files.text)
    lines = masked.split("\n")
    for index, (_, value, kind) in reversed(header_entries(lines).items()):
        if kind and plain(value).removesuffix(".") == sentence.removesuffix("."):
            comments = HIDDEN * lines[index].count(HIDDEN)
            lines[index : index + 1] = [comments] * bool(comments)
    _save(files, unmask("\n".join(lines), hidden))


def may_have_times(markdown: Path) -> bool:
    """Quick, as it reads none of them. A record that has no times has `null` for them."""
    with suppress(OSError), markdown.with_suffix(".record").open("rb") as record:
        record.readline()
        if not record.read(4).startswith(b"null"):
            return True
    return markdown.with_suffix(".json").exists()


def save_times(files: TranscriptFiles, times: Times) -> None:
    """Put word times in the record, and time the exports by them."""
    with files.locked():
        files.write(files.read(files.text, times).transcript(files.source), files.exports, times)


def _save(files: TranscriptFiles, text: str) -> TranscriptFiles:
    with files.locked(["md"]):
        content = {files.markdown: text.encode()}
        write_files(files.markdown, content, [], files.check)
        return TranscriptFiles(files.markdown, files.recording, files.folder)


def _shared_out(new: list[Turn], old: list[Turn]) -> list[list[Turn]]:
    """For each old turn, the new ones that take its place, and with it its comments."""
    if len(new) == len(old):
        return [[turn] for turn in new]
    starts, shares, place = [turn.start for turn in old], [list[Turn]() for _ in old], 0
    for index, turn in enumerate(new):
        place = index and max(place, bisect_right(starts, turn.start + 0.01) - 1)
        shares[place].append(turn)
    return shares


def _turn(entry: Entry) -> Turn:
    """The Markdown holds only a turn's start and end, so its words may be spread evenly."""
    texts = TOKEN.findall(entry.text)
    step = (entry.end - entry.start) / len(texts)
    starts = [entry.start + index * step for index in range(len(texts))]
    return Turn(
        entry.speaker, [Word(t, at, at + step) for t, at in zip(texts, starts, strict=True)]
    )


def _renames(old: Sequence[Entry], new: Sequence[Entry]) -> dict[str, str]:
    """Names that are gone, with the new names that their turns now have."""
    before, after = ({entry.speaker for entry in own} for own in (old, new))
    found = ((old[a].speaker, new[b].speaker) for a, b in pairs(old, new))
    return {
        was: now for was, now in found if was and now and was not in after and now not in before
    }
