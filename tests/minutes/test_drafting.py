"""Each item is checked against the transcript, and no part of a meeting is passed over."""

import random
import re
from dataclasses import replace

import pytest
from helpers import say, transcript
from loopback_llm import minutes
from markdown_it import MarkdownIt

from transcriber.errors import ModelError, TranscriberError
from transcriber.minutes import client
from transcriber.minutes.client import Server
from transcriber.minutes.document import Entry, entries, render
from transcriber.minutes.drafting import draft
from transcriber.transcript import Word

MEETING = transcript(
    ("Anna", say("Hello. I doubt that we ship on Friday. Ask Clara about it.", 10)),
    ("Boris", say("Yes, I will, uh, update the the manual tomorrow. So who pays", 70)),
    ("Anna", say("for the room?", 80)),
)


def drafted(llm, talk=MEETING, **lists):
    if lists:
        llm.answer = lambda text: minutes(**lists)
    return draft(talk, Server(llm.address, None))


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("we ship on friday", (10.5, "Anna", "I doubt that we ship on Friday.")),
        ("Boris: “Yes I will update", (70, "Boris", "Yes, I will update the manual tomorrow.")),
        ("who pays for the room", (74.5, "Boris, Anna", "So who pays for the room?")),
        ("We will ship on Friday.", None),
        ("I doubt that we do not ship", None),
        ("e ship on Frida", None),
        ("Yes", None),
        ("- - -", None),
    ],
)
def test_a_quotation_takes_its_words_time_and_speaker_from_the_transcript(llm, quote, found):
    result = drafted(llm, decisions=[{"quote": quote, "text": "At [59:59]."}])
    assert [tuple(vars(item.quote).values()) for item in result.items] == [found] * bool(found)
    assert result.dropped == (not found)


def test_a_quotation_is_found_in_russian_and_without_spaces(llm):
    chinese = [Word(letter, 9 + at, 10 + at) for at, letter in enumerate("好。我们周五发布。")]
    talk = transcript((None, say("Всё, поручим это Пете.")), (None, chinese))
    items = [{"quote": q, "text": q, "owner": "Петя"} for q in ("все поручим это", "周五发布")]
    result = drafted(llm, replace(talk, languages=["ru", "zh"]), actions=items)
    assert [(item.quote.start, item.owner) for item in result.items] == [(0, "Петя"), (11, "Петя")]
    assert "## Задачи\n\n- **Петя**: все" in render(result, replace(talk, languages=["ru"]), "a")


@pytest.mark.parametrize(
    ("named", "owner"),
    [("boris", "Boris"), ("Clara", "Clara"), ("John", ""), ("Speaker 3", ""), ("I", ""), ("", "")],
)
def test_an_owner_is_somebody_in_the_transcript(llm, named, owner):
    item = {"quote": "update the manual", "text": "Update it.", "owner": named}
    assert [one.owner for one in drafted(llm, actions=[item, item]).items] == [owner]


@pytest.mark.parametrize(
    "text",
    ["# Big", "- [00:01] x", "1. One", "> no", "![a](http://a.invalid/b) <img src=x>\n\n---"],
)
def test_the_models_text_stays_text_and_is_read_back(llm, text):
    result = drafted(llm, summary=text, questions=[{"quote": "who pays for", "text": text}])
    markdown, shown = render(result, MEETING, "a.md"), text.replace("\n\n", " ")
    assert not re.search("<(img|a|ol)", html := MarkdownIt().render(markdown))
    assert (html.count("<h"), html.count("<li>"), html.count("<blockquote>")) == (6, 3, 1)
    assert entries(markdown)[1] == Entry("text", shown)
    assert entries(markdown)[-1] == Entry(
        "item", shown, 74, "Boris, Anna", "So who pays for the room?"
    )


@pytest.mark.parametrize("kind", ["ollama", "llama.cpp", "LM Studio", "one that states no context"])
@pytest.mark.parametrize("seed", range(4))
def test_a_long_meeting_is_read_whole_in_parts(llm, kind, seed):
    rng, llm.kind = random.Random(seed), kind
    llm.context, llm.bytes_per_token = rng.choice([2048, 4096]), [4, 1, 2, 4][seed]
    llm.counts_tokens = seed < 3 or llm.context < 4096
    words = (f"w{number}" + "." * (rng.random() < 0.1) for number in range(10**6))
    lines = [" ".join(next(words) for _ in range(rng.randint(1, 200))) for _ in range(40)]
    talk = transcript(*((rng.choice("AB"), say(line, 100 * n)) for n, line in enumerate(lines)))

    def answer(text):
        quote = " ".join(re.findall(r"w\d+", text)[-3:])
        return minutes(decisions=[{"quote": quote, "text": quote}])

    llm.answer = answer
    result = drafted(llm, talk)
    assert re.findall(r"w\d+", "".join(llm.read)) == re.findall(r"w\d+", talk.text)
    assert (len(result.items), result.summary) == (result.parts, "All of it.")
    assert result.parts > 2


def test_no_item_is_lost_to_the_bound_on_a_list(llm):
    def answer(text):
        items = [{"quote": one, "text": one} for one in re.findall(r"We chose plan \d+", text)]
        return minutes(decisions=items[: llm.schema["properties"]["decisions"]["maxItems"]])

    llm.answer = answer
    text = " ".join(f"We chose plan {number}. {'Some more talk. ' * 8}" for number in range(30))
    assert len(drafted(llm, transcript(("A", say(text)))).items) == 30


@pytest.mark.parametrize("kind", ["ollama", "llama.cpp", "LM Studio"])
def test_a_longer_context_is_used(llm, kind):
    llm.kind, llm.context = kind, 32768
    assert drafted(llm, transcript(("A", say("Some more words. " * 1200)))).parts == 1


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("refusal", "refused: I cannot"),
        ("error", "answered 500: out of"),
        ("stall", "sent nothing"),
        ("cut", "reply was cut off"),
        ("drop", "broke off"),
        ("redirect", "answered 307"),
    ],
)
def test_a_fault_of_the_server_is_named(llm, monkeypatch, fault, said):
    monkeypatch.setattr(client, "STALL_SECONDS", 0.5 if fault == "stall" else 60)
    llm.fault = fault
    with pytest.raises(TranscriberError, match=said):
        drafted(llm)
    assert "/v1/elsewhere" not in llm.requests


@pytest.mark.parametrize(
    "answer",
    [
        "I am sorry, but I cannot help with that.",
        "[]",
        {"summary": "Only this."},
        minutes(summary=" "),
        minutes(decisions=["Ship it."]),
        minutes(actions=[{"text": "Ship it.", "owner": "Anna"}]),
    ],
)
def test_a_reply_in_another_form_is_an_error(llm, answer):
    llm.answer = lambda text: answer
    with pytest.raises(TranscriberError, match="reply is not"):
        drafted(llm)


def test_a_text_that_was_stopped_at_its_bound_shows_it(llm):
    looping = ("round and " * 200)[:1200]
    item = {"quote": "who pays for", "text": looping[:237] + "rou"}
    result = drafted(llm, summary=looping, questions=[item])
    assert (result.summary[-10:], result.items[0].text[-10:]) == ("round and…", "and round…")


def test_the_model_is_the_only_one_here_or_must_be_named(llm):
    llm.models = ["nomic-embed-text", "big:120b-cloud", "small"]
    assert Server(llm.address, None).model == "small"
    llm.models.append("other")
    assert Server(llm.address, "other").model == "other"
    with pytest.raises(ModelError, match="choose one with llm_model: small, other"):
        drafted(llm)


def test_text_for_this_machine_passes_no_proxy(llm, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, llm.address.removesuffix("/v1"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    drafted(llm)
    assert {path[0] for path in llm.requests} == {"/"}  # a proxy is given the whole address
