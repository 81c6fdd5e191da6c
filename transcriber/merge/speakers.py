"""Decide whether a transcript gets speakers, and what the reader must be warned of. Pure."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from transcriber.merge.boundaries import move_changes
from transcriber.merge.turns import attribute, interleave, into_turns, label
from transcriber.transcript import (
    UNKNOWN_SPEAKER,
    Diarization,
    Notice,
    NoticeKind,
    Turn,
    Word,
    speaker_counts,
)

# A cluster with less speech than either gets a warning: it may be a fragment of another voice.
_SMALL_SECONDS = 5.0
_SMALL_SHARE = 0.02  # of the recording
_SENTENCE_WORDS = 3  # different ones; laughter, a shout or "um" has fewer

_Voice = tuple[int, int]  # channel, cluster


def plain_turns(channels: Sequence[Sequence[Word]]) -> list[Turn]:
    """Paragraphs without speakers, from each channel's words."""
    return into_turns(((channels[c][i], c) for c, i in interleave(channels)), None)


def speaker_turns(
    channels: Sequence[Sequence[Word]],
    diarizations: Sequence[Diarization],
    duration: float,
    asked: int | range | None,
) -> tuple[list[Turn], list[Notice]]:
    """Labelled turns and their warnings. `asked` is the number of speakers that the user gave."""
    seconds: dict[_Voice, float] = defaultdict(float)
    names: dict[_Voice, str] = {}
    for channel, found in enumerate(diarizations):
        names |= {(channel, cluster): name for cluster, name in found.names.items()}
        for interval in found.intervals:
            seconds[channel, interval.cluster] += interval.end - interval.start
    for voice in _noises(channels, diarizations, seconds, asked):
        del seconds[voice]
    if len(seconds) < 2 and not names:
        reason = "Only one voice was found" if seconds else "No voices were found in the speech"
        kind: NoticeKind = "one_voice" if seconds else "no_speakers"
        return plain_turns(channels), [Notice(kind, f"{reason}, so speakers are not labelled")]

    clusters = [
        _clusters(words, found, {cluster for own, cluster in seconds if own == channel})
        for channel, (words, found) in enumerate(zip(channels, diarizations, strict=True))
    ]
    spoken = [
        (channels[c][i], None if (cluster := clusters[c][i]) is None else (c, cluster))
        for c, i in interleave(channels)
    ]
    labels = label((voice for _, voice in spoken), names)
    warnings = [
        Notice(
            "small_speaker",
            f"{name} has only {_whole_seconds(seconds[voice])} of speech "
            "and may not be a separate person",
        )
        for voice, name in labels.items()
        if len(seconds) > 1 and seconds[voice] < max(_SMALL_SECONDS, _SMALL_SHARE * duration)
    ]
    if asked and len(labels) not in (counts := speaker_counts(asked)):
        wanted = f"{counts.start} to {counts[-1]}" if len(counts) > 1 else counts.start
        why = "could be told apart" if len(seconds) == len(labels) else "got any words"
        warnings.append(
            Notice("speaker_count", f"Asked for {wanted} speakers, but {len(labels)} {why}")
        )
    if unknown := sum(voice is None for _, voice in spoken):
        words = "1 word has" if unknown == 1 else f"{unknown} words have"
        warnings.append(
            Notice("unknown_speaker", f"{words} no known speaker, shown as {UNKNOWN_SPEAKER}")
        )
    return into_turns(spoken, labels), warnings


def _noises(
    channels: Sequence[Sequence[Word]],
    diarizations: Sequence[Diarization],
    seconds: Mapping[_Voice, float],
    asked: int | range | None,
) -> list[_Voice]:
    """Brief clusters that say no sentence. Each channel keeps a voice, and `asked` its number."""
    found = []
    for channel, (words, one) in enumerate(zip(channels, diarizations, strict=True)):
        voices = sorted((v for v in seconds if v[0] == channel), key=seconds.__getitem__)[:-1]
        brief = [v for v in voices if seconds[v] < _SMALL_SECONDS and v[1] not in one.names]
        if not (brief and one.movable_changes):
            continue
        said = defaultdict(set)
        for word, cluster in zip(words, attribute(words, one.dominant), strict=True):
            said[cluster].add(word.letters)
        found += [voice for voice in brief if len(said[voice[1]]) < _SENTENCE_WORDS]
    spare = len(seconds) - (speaker_counts(asked).start if asked else 0)
    return sorted(found, key=seconds.__getitem__)[: max(0, spare)]


def _clusters(words: Sequence[Word], found: Diarization, kept: Collection[int]) -> list[int | None]:
    clusters = attribute(words, [one for one in found.dominant if one.cluster in kept])
    if not found.movable_changes:
        return clusters
    likenesses = (found.likeness(word.start, word.end) if found.likeness else {} for word in words)
    return move_changes(
        words, clusters, [{c: one[c] for c in kept if c in one} for one in likenesses]
    )


def _whole_seconds(seconds: float) -> str:
    return f"{int(seconds)} s" if seconds >= 1 else "a moment"
