"""Save what an editor shows, as a list of entries, into the Markdown."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from transcriber.merge.alignment import spread
from transcriber.render.markdown import Note, SavedTranscript, blocks_of
from transcriber.saved.combining import Entry, changes, pairs
from transcriber.saved.store import TranscriptFiles
from transcriber.transcript import TOKEN, Turn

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
    document = edited(parts)
    # A typed colon can pass for a label, and a paragraph without a stamp for a note.
    for _ in range(_MOST_REWRITES):
        wrong = changes(entries_of(document.transcript), new)
        misread = {id(entry) for change in wrong for entry in change.new if not entry.note}
        if not misread:
            break
        kept = (numbers[a] for a, b in pairs(old, new) if id(new[b]) in misread)
        parts = {number: [turns[number]] for number in kept} | parts
        document = edited(parts, explicit=True)
    return files.save(document)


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
    return Turn(entry.speaker, spread(TOKEN.findall(entry.text), entry.start, entry.end))


def _renames(old: Sequence[Entry], new: Sequence[Entry]) -> dict[str, str]:
    """Names that are gone, with the new names that their turns now have."""
    before, after = ({entry.speaker for entry in own} for own in (old, new))
    found = ((old[a].speaker, new[b].speaker) for a, b in pairs(old, new))
    return {
        was: now for was, now in found if was and now and was not in after and now not in before
    }
