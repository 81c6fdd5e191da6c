"""Which paragraphs are speech, who speaks in each, and when."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping

from transcriber.merge.alignment import Aligned, Passage
from transcriber.merge.relabel import is_numbered
from transcriber.saved.markdown.blocks import Paragraph
from transcriber.saved.markdown.inline import plain
from transcriber.transcript import UNSPACED, Turn

_COLON = re.compile(r"(?<!\\)(?::(?![\d/])|：)(?:[*_]+(?=\s))?[ \t]*")
SHORT_NAME = 5  # words; a longer label needs evidence that it is not speech
_LEAST_RECOGNIZED = 0.5  # of the words of a paragraph without a stamp; with less, it is a note


def read_turns(
    paragraphs: Mapping[int, Paragraph],
    align: Callable[[list[Passage]], list[Aligned]],
    was_spoken: Callable[[str], bool],
) -> dict[int, tuple[Turn, str]]:
    """Each paragraph that is speech, as a turn and as the Markdown that follows its label."""
    expected = {index for index, one in paragraphs.items() if one.stamp and one.end is None}
    labels = _sure_labels({i: one.text for i, one in paragraphs.items()}, expected, was_spoken)
    speech = {i: labels[i][1] if i in labels else one.text for i, one in paragraphs.items()}
    passages = [Passage(_spaced(plain(speech[i])), p.start, p.end) for i, p in paragraphs.items()]
    turns: dict[int, tuple[Turn, str]] = {}
    speaker = None
    for index, aligned in zip(paragraphs, align(passages), strict=True):
        name = labels[index][0] if index in labels else None
        words, spoken = aligned.words, aligned.originals
        # Other words before a colon are a label if the speech begins only after them.
        if not name and (label := _label(speech[index])):
            rest = aligned.ending_with(plain(label[1]))
            is_likely = index in expected and _looks_like_name(label[0])
            is_typed = sum(map(bool, spoken)) == sum(map(bool, rest.originals))
            if is_typed and (any(rest.originals) or is_likely):
                (name, speech[index]), words, spoken = label, rest.words, rest.originals
        if not paragraphs[index].stamp:
            is_reply = index in labels and (index - 1 in turns or index - 2 in turns)
            if sum(map(bool, spoken)) < _LEAST_RECOGNIZED * len(words) and not is_reply:
                continue
            name = name or speaker
        if words:
            if spoken[0] and spoken[0].text.strip() == words[0].text.strip():
                words[0] = spoken[0]  # Markdown does not show whether it had a leading space
            turns[index] = Turn(speaker := name, words), speech[index].strip()
    return turns


def _label(text: str) -> tuple[str, str] | None:
    """The name that ends at the first colon, and the text after it."""
    if not (colon := _COLON.search(text)) or "\n" in (typed := text[: colon.start()]):
        return None
    name = " ".join(plain(re.sub(r"^[*_]+|(?<![\\*_])[*_]+$", "", typed)).split())
    return (name, text[colon.end() :]) if name else None


def _looks_like_name(text: str) -> bool:
    words = text.split()
    return text[0].isalnum() and 2 * sum(map(str.islower, words)) <= len(words)


def _sure_labels(
    texts: Mapping[int, str], expected: set[int], was_spoken: Callable[[str], bool]
) -> dict[int, tuple[str, str]]:
    """Those that need no alignment: where one is expected, and it is short, bold or repeated."""
    groups: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    for index, text in texts.items():
        if label := _label(text):
            groups[label[0]][index] = label
    sure: dict[int, tuple[str, str]] = {}
    for name, own in groups.items():
        is_bold = all(re.match(r"\*\*[^*]+\*\*:", texts[index]) for index in own)
        if len(expected.intersection(own)) > (len(name.split()) > SHORT_NAME and not is_bold):
            # The name has a colon in it if every one of its turns goes on with a name, unspoken.
            longer = {
                index: (f"{name}: {more[0]}", more[1])
                for index, (_, rest) in own.items()
                if (more := _label(rest)) and _looks_like_name(more[0]) and not was_spoken(rest)
            }
            is_repeated = len({name for name, _ in longer.values()}) < len(longer)
            is_sure = is_repeated or all(was_spoken(rest) for _, rest in longer.values())
            sure |= longer if len(longer) == len(own) and is_sure and not is_numbered(name) else own
    return sure


def _spaced(text: str) -> str:
    """A word brings its leading space, in scripts that have them."""
    return text if re.match(f"[{UNSPACED}]", text) else f" {text}"
