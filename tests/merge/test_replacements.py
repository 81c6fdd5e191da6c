import pytest
from helpers import say

from transcriber.merge.replacements import replace_phrases
from transcriber.transcript import join


@pytest.mark.parametrize(
    ("heard", "table", "meant"),
    [
        ('Use "cooper Netties", ok', {"cooper netties": "Kubernetes"}, 'Use "Kubernetes", ok'),
        (
            "cat concat cats cat's cat-like cat.",
            {"cat": "dog"},
            "dog concat cats cat's cat-like dog.",
        ),
        ("Джира и джирафа", {"джира": "Jira"}, "Jira и джирафа"),
        ("a b a", {"a": "b", "b": "c", "a b": "x y z"}, "x y z b"),
        ("c or c++", {"c++": r"\1"}, r"c or \1"),
        ("so um, yes", {"um": ""}, "so yes"),
        ("I know, my lady. Go", {"my lady": ""}, "I know. Go"),
        ("No. Um, um, yes? Um. So", {"um": ""}, "No. Yes? So"),
        ('He said "um, no" (um) ok', {"um": ""}, 'He said "no" ok'),
        ("Gonna go. I'm Gonna", {"gonna": "going to"}, "Going to go. I'm going to"),
        ("Eye phone works", {"eye phone": "iPhone"}, "iPhone works"),
        ("Ещё еще ЕЩЁ", {"еще": "снова"}, "Снова снова снова"),
        ("все Всё", {"всЁ": "x"}, "x x"),
        ("в джире, из джиры, джир", {"джир*": "Jira"}, "в Jira, из Jira, Jira"),
        ("с графаной и жирафом", {"графан*": "Графан*", "раф*": "x"}, "с Графаной и жирафом"),
        ("новой кубы куб", {"нов* куб*": "стар* под*", "куб*": "a", "куб": "b"}, "старой поды b"),
        ("Boris B. met Boris", {"boris": "Boris B."}, "Boris B. met Boris B."),
    ],
)
def test_replacements_are_whole_and_keep_their_times(heard, table, meant):
    before = say(heard)
    after = replace_phrases(before, table)
    assert join(after) == meant
    assert (after[0].start, after[-1].end) == (before[0].start, before[-1].end)


@pytest.mark.parametrize(("language", "meant"), [("tr", "İyi. İki"), ("en", "Iyi. Iki")])
def test_a_turkish_i_keeps_its_dot(language, meant):
    assert join(replace_phrases(say("Şey, iyi. Bir"), {"şey": "", "bir": "iki"}, language)) == meant
