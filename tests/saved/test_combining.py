"""Two versions of a transcript become one, or a conflict."""

import random
from dataclasses import replace

import pytest

from transcriber.saved.combining import Entry, combine


def entries(text):
    """Turns are written `start speaker words`, with | between them."""
    parts = (turn.split(" ", 2) for turn in text.split("|") if turn)
    return [Entry(speaker, words, None, float(start)) for start, speaker, words in parts]


BASE = "1 A one two three|5 B four five six|9 A seven"


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        (("one", "ONE"), ("seven", "SEVEN"), "1 A ONE two three|5 B four five six|9 A SEVEN"),
        (("one", "ONE"), ("three", "3"), "1 A ONE two 3|5 B four five six|9 A seven"),
        (("one", "ONE"), (" A ", " Ann "), "1 Ann ONE two three|5 B four five six|9 Ann seven"),
        (("six", "6"), ("four ", "four|6 C "), "1 A one two three|5 B four|6 C five 6|9 A seven"),
        (("one", "1"), ("|5 B", ""), "1 A 1 two three four five six|9 A seven"),
        (("|9 A seven", ""), ("four", "4"), "1 A one two three|5 B 4 five six"),
        (("|9", "|7 C hm|9"), ("|9", "|7 C hm|9"), BASE.replace("|9", "|7 C hm|9")),
    ],
)
def test_changes_in_different_places_are_both_kept(mine, theirs, both):
    one, other = (entries(BASE.replace(*change)) for change in (mine, theirs))
    assert combine(entries(BASE), one, other, {}) == (entries(both), [])
    assert combine(entries(BASE), other, one, {}) == (entries(both), [])


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (("five", "5"), ("five", "V")),
        (("six", "six more"), ("|5 B four five six", "")),
        ((" B ", " C "), (" B ", " D ")),
        (("|9", "|7 C hm|9"), ("|9", "|7 C oh|9")),
        (("|9", "|7 C hm|9"), ("six|9", "6|7 C hm|9")),  # the first was saved, with no answer
    ],
)
def test_changes_in_one_place_wait_for_a_choice(mine, theirs):
    base, one, other = map(entries, (BASE, BASE.replace(*mine), BASE.replace(*theirs)))
    _, (conflict,) = combine(base, one, other, {})
    assert combine(base, one, other, {conflict.key: "mine"}) == (one, [])
    assert combine(base, one, other, {conflict.key: "theirs"}) == (other, [])
    both, _ = combine(base, one, other, {conflict.key: "both"})
    assert sorted(both, key=repr) == sorted({*one, *conflict.theirs}, key=repr)


def test_a_conflict_holds_only_the_turn_that_both_changed():
    theirs = [replace(entry, text=entry.text.upper()) for entry in entries(BASE)]
    mine = entries(BASE.replace("five", "5"))
    _, (conflict,) = combine(entries(BASE), mine, theirs, {})
    merged, _ = combine(entries(BASE), mine, theirs, {conflict.key: "mine"})
    assert merged == entries("1 A ONE TWO THREE|5 B four 5 six|9 A SEVEN")


@pytest.mark.parametrize("seed", range(200))
def test_no_word_that_either_side_typed_is_lost_or_doubled(seed):
    rng = random.Random(seed)
    texts = [rng.choice(["Yeah.", " ".join(f"w{i}{j}" for j in range(5))]) for i in range(8)]
    base = [Entry(rng.choice("AB"), text, None, 10.0 * i) for i, text in enumerate(texts)]

    def edited(side):
        own = list(base)
        for step in range(3):
            at, new = rng.randrange(len(own) - 1), f"{side}{step}"
            turn, words = own[at], own[at].text.split()
            words.insert(rng.randint(0, len(words)), new)
            own[at : at + 2] = rng.choice(
                [
                    [replace(turn, text=" ".join(words)), own[at + 1]],
                    [turn, Entry("C", new, None, turn.start + 1 + step), own[at + 1]],
                    [replace(turn, speaker="D"), own[at + 1]],
                    [replace(turn, text=f"{turn.text} {own[at + 1].text}")],
                ]
            )
        return own

    def words(*sides):
        return sorted(w for side in sides for e in side for w in e.text.split() if w != "Yeah.")

    mine, theirs = edited("m"), edited("t")
    merged, conflicts = combine(base, mine, theirs, {})
    if conflicts:
        merged += [entry for one in conflicts for entry in one.mine + one.theirs]
        assert set(words(merged)) == set(words(mine, theirs))
    else:
        assert words(merged) == sorted(set(words(mine, theirs)))
