import random
import re
from itertools import pairwise

import pytest
import srt
from helpers import say, transcript

from transcriber import load_transcript, to_text
from transcriber.transcript import Word


def cues(talk):
    return [
        (cue.start.total_seconds(), cue.end.total_seconds(), cue.content)
        for cue in srt.parse(to_text(talk, "srt"), ignore_errors=False)
    ]


def test_a_brief_cue_borrows_the_silence_after_it_or_else_before():
    turns = [("A", say("No.", 1, 0.1)), ("B", say("Yes.", 5, 0.1)), ("A", say("Well then.", 5.2))]
    assert [cue[:2] for cue in cues(transcript(*turns))] == [(1, 1.84), (4.36, 5.2), (5.2, 6.2)]


def test_a_turn_that_was_moved_takes_no_other_cue_along():
    turns = [("A", say("One two three.", start)) for start in (90, 10, 20, 30)]
    assert [start for start, _, _ in cues(transcript(*turns))][-2:] == [20, 30]


@pytest.mark.parametrize("count", range(8, 60))
def test_lines_are_balanced_and_no_cue_ends_on_an_article_or_is_a_lone_word(count):
    words = ("people started moving the servers into a different building " * 9).split()[:count]
    found = cues(transcript((None, say(" ".join(words) + " today.", pace=0.3))))
    for _, _, text in found:
        assert text.split()[-1] not in ("the", "a")
        assert len(text.split()) > 1
        lengths = [len(line) for line in text.split("\n")]
        assert min(lengths) > max(lengths) / 2


def test_east_asian_lines_are_half_as_long():
    words = [Word(letter, i / 5, (i + 1) / 5) for i, letter in enumerate("我们今天开会，" * 12)]
    lines = [line for _, _, text in cues(transcript((None, words))) for line in text.split("\n")]
    assert "".join(lines) == "我们今天开会，" * 12
    assert all(len(line) <= 21 and line.endswith("，") for line in lines)


@pytest.mark.parametrize("seed", range(12))
def test_cues_stay_ordered_and_untouched_words_keep_their_times_among_random_edits(tmp_path, seed):
    rng, turns, time = random.Random(seed), [], 0.0
    for number in range(30):
        text = " ".join(f"w{number}x{i}" + "." * (i % 7 == 6) for i in range(rng.randint(1, 25)))
        turns.append((rng.choice("AB"), say(text, time, 0.25)))
        time = turns[-1][1][-1].end + rng.choice([0, 0, 0.25, 3])
    talk = transcript(*turns)
    head, paragraphs = to_text(talk).split("---\n\n")
    paragraphs = paragraphs.strip().split("\n\n")
    for at in sorted(rng.sample(range(1, 29), 14), reverse=True):
        opening, words = paragraphs[at][:11], paragraphs[at][11:].split()
        cut, typed = rng.randrange(len(words)), " ".join(["new"] * rng.randint(1, 2))
        before, word, after = " ".join(words[:cut]), words[cut], " ".join(words[cut + 1 :])
        paragraphs[at] = rng.choice(
            [
                f"{opening}{before} {word} {typed} {after}",
                f"{opening}{before} ~~{word}~~ {after} <!-- {word} -->",
                f"{opening}{before} {word}\n\nB: {after}",
                f"{paragraphs[at]}\n\n{opening}A whole new turn, typed where there is no room.",
                f"{paragraphs[at]}\n\n## A heading\n\n- a note",
                f"~~{paragraphs[at]}~~",
            ]
        )
    (tmp_path / "a.json").write_text(to_text(talk, "json"))
    (tmp_path / "a.md").write_text(text := head + "---\n\n" + "\n\n".join(paragraphs))
    saved = load_transcript(tmp_path / "a.md")
    left = re.findall(r" w\d+x\d+\.?", re.sub("~~.*?~~|<!--.*?-->", "", text))
    assert [w for w in saved.words if re.match(r" w\d", w.text)] == [
        word for word in talk.words if word.text in left
    ]
    found = cues(saved)
    shown = " ".join(text for _, _, text in found).split()
    assert shown == " ".join(f"{turn.speaker}: {turn.text}" for turn in saved.turns).split()
    assert all(0.839 < end - start <= 7.001 for start, end, _ in found)
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(found))


def test_a_no_break_space_still_parts_words():
    assert cues(transcript((None, say("one\xa0two"))))[0][2] == "one two"
