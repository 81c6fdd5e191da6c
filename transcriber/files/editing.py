"""Change a Markdown transcript's turns and header, and leave every other character as it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from transcriber.files.document import Block, Paragraph, split_blocks
from transcriber.files.reading import header_entries, read_notice, read_turns
from transcriber.merge.replacements import replace_phrases
from transcriber.render.markdown import entry, escape, opening
from transcriber.render.text import sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Notice, Turn

_ABOUT_SPEAKERS = ("no_speakers", "small_speaker", "speaker_count", "unknown_speaker")


class MarkdownEditor:
    """Its turns' words are Markdown, so that a person's emphasis, links and comments survive."""

    def __init__(self, markdown: str, recognized: Sequence[Turn], duration: float) -> None:
        self._blocks: list[Block] = split_blocks(markdown)
        self._entries = header_entries(self._blocks)
        self._original = read_turns(self._blocks, recognized, str.strip)
        self._parts = {index: [turn] for index, turn in self._original.items()}
        self._duration = duration

    @property
    def turns(self) -> list[Turn]:
        """As they were read."""
        return list(self._original.values())

    def set_turns(self, parts: Sequence[list[Turn]]) -> None:
        """What each of `turns` becomes."""
        self._parts = dict(zip(self._original, parts, strict=True))

    def replace_phrases(self, table: Mapping[str, str]) -> None:
        stated = (value for key, value in self._entries.values() if key == "Language")
        language = next(stated, "")[:2]
        # An asterisk stands for a word's ending, and must not be escaped.
        table = {old: "*".join(map(escape, new.split("*"))) for old, new in table.items()}
        for parts in self._parts.values():
            parts[:] = [
                replace(turn, words=replace_phrases(turn.words, table, language)) for turn in parts
            ]

    def rename_in_warnings(self, names: Mapping[str, str]) -> None:
        for index, (key, value) in self._entries.items():
            label = re.match(r"Speaker \d+", value)
            if key == "Warning" and label and label[0] in names:
                self._blocks[index] = entry(key, names[label[0]] + value[label.end() :]) + "\n"

    def set_speaker_facts(self, warnings: Sequence[Notice]) -> None:
        """Count the speakers, and replace the warnings about them."""
        labels = {turn.speaker for parts in self._parts.values() for turn in parts}
        count = len(labels - {None, UNKNOWN_SPEAKER})
        for index, (key, value) in self._entries.items():
            if key == "Speakers" or (
                key == "Warning" and read_notice(value).kind in _ABOUT_SPEAKERS
            ):
                self._blocks[index] = ""
        facts = [i for i, (key, _) in self._entries.items() if key not in ("Source", "Warning")]
        added = [("Speakers", str(count), max(facts, default=None))] if count else []
        last = max(self._entries, default=None)
        added += [("Warning", sentence(notice, self._duration), last) for notice in warnings]
        for key, value, after in added:
            if after is not None:  # a header that was deleted stays so
                self._blocks[after] = f"{self._blocks[after]}{entry(key, value)}\n"

    def markdown(self) -> str:
        return "".join(
            self._paragraphs(index, block)
            if isinstance(block, Paragraph) and index in self._original
            else str(block)
            for index, block in enumerate(self._blocks)
        )

    def _paragraphs(self, index: int, block: Paragraph) -> str:
        old, parts = self._original[index], [turn for turn in self._parts[index] if turn.words]
        before, _, after = str(block).rpartition(old.text)
        if [turn.speaker for turn in parts] == [old.speaker]:
            return before + parts[0].text + after
        return "\n\n".join(opening(turn, self._duration) + turn.text for turn in parts) + after
