"""What may be left out in each language. A form that can carry meaning is in no list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

# Sounds that are a word in no language. Hm is one of them only at the head of a longer sentence.
HESITATION = re.compile(r"u+h+m*|u+mm+|erm+|[äöøe]+h+m+|[äöø]+h+|euh+|э+(-э+)*|э+м+|yyy+|eee+")
HUM = re.compile(r"h+m+|хм+")
SECOND_HALF = re.compile(r"huh|hum|oh|[hm]+")  # of uh huh, uh oh and um hmm, which are answers

_STATED_BONUS = 10.0  # log likelihood, for a language that the transcript is known to hold
_CLEAR_LEAD = 4.0


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Language:
    """All forms are in lower case."""

    fillers: frozenset[str] = frozenset()  # which are words elsewhere
    never_doubled: frozenset[str] = frozenset()  # no sentence has one twice in a row
    clause_openers: frozenset[str] = frozenset()  # nor does a clause begin with one twice
    conjunctions: frozenset[str] = frozenset()  # a clause may begin after one
    subordinators: frozenset[str] = frozenset()  # "if you can you can go" repeats nothing
    leaning: frozenset[str] = frozenset()  # no comma follows one
    other_function_words: frozenset[str] = frozenset()

    def is_function_word(self, word: str) -> bool:
        kinds = self.never_doubled, self.clause_openers, self.leaning, self.other_function_words
        return any(word in kind for kind in kinds)


LANGUAGES = {
    "en": Language(
        fillers=_words("um er"),
        never_doubled=_words(
            "i we they he she the a an and but or if because my our your their its how just has "
            "i'm i've i'll i'd we're we've we'll we'd they're they've they'll you're you've "
            "you'll he's she's it's that's there's what's here's let's"
        ),
        clause_openers=_words("it you this here there what when where why in on at to for of with"),
        conjunctions=_words("and but or so because"),
        subordinators=_words("if when what whatever where wherever who whoever as than because"),
        leaning=_words(
            "i we they he she the a an and but or if because my our your their its each every "
            "of to for from with into at as than is are was were be been will would can could "
            "should have has need want i'm i've i'll we're we've we'll "
            "they're you're it's that's there's"
        ),
        other_function_words=_words(
            "that these those then me us them am do does did don't have has had got not let "
            "about by so"
        ),
    ),
    "de": Language(
        never_doubled=_words("und aber oder weil dass wenn im zum zur vom"),
        clause_openers=_words("ich wir du er es"),
        conjunctions=_words("und aber oder"),
        subordinators=_words("wenn was wer wo wie als weil dass ob"),
        leaning=_words("und oder eine einen einem einer im zum zur vom den dem des für von in"),
        other_function_words=_words("das die der ist sind bin war habe hab haben hat kann"),
    ),
    "ru": Language(
        never_doubled=_words("я мы ты вы он она они и но или если чтобы в на с к у по из для"),
        conjunctions=_words("и а но или что"),
        subordinators=_words("если когда что кто где как чем"),
        leaning=_words("и а или в на с к у по из для от до о об при"),
        other_function_words=_words("не это меня нас вас мне нам бы"),
    ),
    "fr": Language(
        never_doubled=_words("je tu il ils on et mais une des les du au c'est"),
        conjunctions=_words("et mais ou donc"),
        subordinators=_words("si quand que qui où comme"),
        leaning=_words("je on et ou le la les un une des de du à au dans pour"),
    ),
    "es": Language(
        never_doubled=_words("yo y pero el los las un de en con"),
        conjunctions=_words("y pero o porque"),
        subordinators=_words("si cuando que donde como"),
        leaning=_words("y o el la los las un una de del en con por"),
    ),
}


def language_of(sentence: str, stated: Sequence[str]) -> str | None:
    """None if the sentence does not show it clearly. `stated` are those of the transcript."""
    from py3langid import rank

    candidates = {*stated, "en", "de", "pt"}  # "um" is a word in the last two
    ranked = rank(sentence.lower())
    scores = [(score + _STATED_BONUS * (c in stated), c) for c, score in ranked if c in candidates]
    (best, code), (second, _), *_ = sorted(scores, reverse=True)
    return str(code) if best - second >= _CLEAR_LEAD else None
