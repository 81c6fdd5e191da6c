"""Have a transcript read in parts that fit the model, and keep the items that it supports."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import batched, groupby
from typing import Any

from transcriber import progress
from transcriber.clean import clean_copy
from transcriber.minutes import prompt
from transcriber.minutes.client import ReplyError, Server, TooLongError
from transcriber.minutes.document import Draft, Item
from transcriber.minutes.languages import wording_of
from transcriber.minutes.quotes import Quotations, letters
from transcriber.sentences import split_sentences
from transcriber.transcript import Transcript, Turn

_BYTES_PER_TOKEN = 4  # a first guess; a part that proves too long is halved
_PART_SHARE, _REPLY_SHARE = 0.6, 0.2  # of the context
_MOST_CONTEXT = 12_000  # tokens that are used; small models overlook the middle of a long text
_SHORTEST_PART = 600  # bytes; a shorter one is not halved again
_BYTES_PER_ITEM, _FEWEST_ITEMS, _MOST_ITEMS = 150, 4, 8  # for the bound on each list of a part
_LONGEST_SENTENCE = 40  # words, after which a part may end anyway


def draft(transcript: Transcript, server: Server) -> Draft:
    """Raises ModelError or ReplyError, and then nothing of any part is used."""
    # Without fillers the text is shorter, and the model's quotations are easier to find.
    turns, language = clean_copy(transcript).turns, wording_of(transcript.languages).name
    if not turns:
        raise ReplyError("nobody speaks in it")
    context = min(server.context, _MOST_CONTEXT)
    count = math.ceil(_size(turns) / (context * _PART_SHARE * _BYTES_PER_TOKEN))
    room, pending = round(context * _REPLY_SHARE), deque(_parts(turns, count))
    summaries, found = list[str](), list[Item | None]()
    while pending:
        progress.report("writing minutes of", len(summaries) / (len(summaries) + len(pending)))
        part = pending.popleft()
        halves = _parts(part, 2) if _size(part) >= _SHORTEST_PART else [part]
        bound = min(max(_size(part) // _BYTES_PER_ITEM, _FEWEST_ITEMS), _MOST_ITEMS)
        try:
            reply = server.ask(prompt.minutes_prompt(part, language), prompt.schema(bound), room)
        except TooLongError:
            if len(halves) < 2:
                raise
            pending.extendleft(reversed(halves))
            continue
        prompt.check(reply, prompt.schema(bound))
        own = list(_items(reply, part, transcript))
        counts = Counter(kind for kind, _ in {(item.kind, item.quote) for item in own if item})
        if bound in counts.values() and len(halves) == 2:  # a list is full, and there may be more
            pending.extendleft(reversed(halves))
        else:
            summaries.append(prompt.text_of(reply, "summary"))
            found += own
    summary = _summary(summaries, server, language, room)
    items = {(item.kind, item.owner, letters(item.text)): item for item in found if item}
    in_order = sorted(items.values(), key=lambda item: item.quote.start)
    return Draft(server.model, summary, in_order, found.count(None), len(summaries))


def _size(turns: Sequence[Turn]) -> int:
    return sum(len(f"{turn.speaker or ''}: {turn.text}".encode()) for turn in turns)


def _parts(turns: Sequence[Turn], count: int) -> list[list[Turn]]:
    """Up to `count`, of about one size, each ending with a sentence."""
    sentences = [(number, one) for number, turn in enumerate(turns) for one in _sentences(turn)]
    sizes = [len(one.text.encode()) for _, one in sentences]
    parts: list[list[tuple[int, Turn]]] = [[] for _ in range(count)]
    done, total = 0, sum(sizes)
    for sentence, size in zip(sentences, sizes, strict=True):
        parts[int((done + size / 2) * count / (total + 1))].append(sentence)
        done += size
    return [
        [
            Turn(turns[number].speaker, [word for _, one in own for word in one.words])
            for number, own in groupby(part, lambda pair: pair[0])
        ]
        for part in parts
        if part
    ]


def _sentences(turn: Turn) -> Iterator[Turn]:
    for sentence in split_sentences(turn.words):
        for words in batched(sentence, _LONGEST_SENTENCE, strict=False):
            yield Turn(turn.speaker, list(words))


def _summary(summaries: list[str], server: Server, language: str, room: int) -> str:
    if len(summaries) == 1:
        return summaries[0]
    try:
        reply = server.ask(prompt.summary_prompt(summaries, language), prompt.schema(), room)
    except TooLongError:
        if len(summaries) == 2:
            return " ".join(summaries)
        halves = summaries[: len(summaries) // 2], summaries[len(summaries) // 2 :]
        return _summary(
            [_summary(h, server, language, room) for h in halves], server, language, room
        )
    prompt.check(reply, prompt.schema())
    return prompt.text_of(reply, "summary")


def _items(reply: Any, part: list[Turn], transcript: Transcript) -> Iterator[Item | None]:
    """None for each one whose quotation is not in this part."""
    quotations = Quotations(part)
    for kind in prompt.FIELDS:
        for item in reply[kind]:
            quote = quotations.find(prompt.text_of(item, "quote"))
            owner = _owner(item["owner"], part, transcript) if kind == "actions" else ""
            text = prompt.text_of(item, "text")
            yield Item(kind, text, owner, quote) if quote and letters(text) else None


def _owner(name: str, part: list[Turn], transcript: Transcript) -> str:
    """A speaker, or someone who is named in this part, with any ending. Others are invented."""
    labels = {letters(label): label for label in transcript.speakers}
    if letters(name) in labels:
        return labels[letters(name)]
    texts = [*transcript.speakers, *(turn.text for turn in part)]
    spoken = {letters(word) for text in texts for word in text.split()}

    def is_spoken(key: str) -> bool:
        stem = key if key.isascii() else key[: max(len(key) - 1, 3)]  # Петя, of "поручим Пете"
        return key in spoken or (not key.isascii() and any(stem in word for word in spoken))

    keys = [key for word in name.split() if (key := letters(word))]
    is_name = keys and len("".join(keys)) > 1 and not name.lower().startswith("speaker")
    return name.strip() if is_name and all(map(is_spoken, keys)) else ""
