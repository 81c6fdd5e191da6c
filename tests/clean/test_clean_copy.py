"""A clean copy loses what is no part of the sentence, and nothing else."""

import json
import random
import re
import zipfile
from dataclasses import replace

import pytest
from helpers import say, transcript

from transcriber import clean_copy, to_text
from transcriber.transcript import Notice, Word


def cleaned(text, languages="en"):
    return clean_copy(replace(transcript(("A", say(text))), languages=languages.split())).text


@pytest.mark.parametrize(
    ("languages", "verbatim", "clean"),
    [
        ("en", "Um, we need, uh, more. Uh. And, uh, soon, um.", "We need more. And soon."),
        (
            "en",
            "It goes to, uh, the iPhone. Uh, iPhones sell.",
            "It goes to the iPhone. iPhones sell.",
        ),
        ("en", "I, I, I think the the plan is, er, good.", "I think the plan is good."),
        ("en", "So it uh it it works, and it's it's done?", "So it works, and it's done?"),
        ("en", "It should it should go. You you're late.", "It should go. You're late."),
        ("en", "W-we th- think it is t-t-terrible.", "We think it is terrible."),
        ("en", "Hmm, maybe, uh?", "Maybe?"),
        ("de", "Äh, ich, ich, um, ich komme, ähm, um zu helfen.", "Ich komme, um zu helfen."),
        ("ru", "Э-э, я я думаю, эм, что в в среду.", "Я думаю, что в среду."),
        ("fr", "Euh, je je pense que oui.", "Je pense que oui."),
        (
            "en de",
            "Um, that is what we think about it. Wir treffen uns um acht.",
            "That is what we think about it. Wir treffen uns um acht.",
        ),
    ],
)
def test_what_goes(languages, verbatim, clean):
    assert cleaned(verbatim, languages) == clean


@pytest.mark.parametrize(
    ("languages", "text"),
    [
        *(("en", answer) for answer in ("Mm-hmm.", "Uh-huh.", "Uh huh.", "Uh uh.", "Hmm.", "Um?")),
        ("en", "She had had enough, and I know that that is very very true."),
        ("en", "What it is is a plan. When I saw it it broke. I told you you were right."),
        ("en", "Log in in the morning. He is the man I spoke to to get it."),
        ("en", "If you can you can go. So do I, I think. I need you and you and you here."),
        ("en", "We chose plan A a week ago. After World War I I think it fell."),
        ("en", "No, no, call 5 5 5 one one. It is the day after the day after tomorrow."),
        ("en", 'Uh oh, the ER at UM says "um" and Umm Kulthum. The gap is 5 um wide.'),
        ("en", "Run a t-test, re-read the pre- and post-war part, so-so."),
        ("en", "Er sagt, dass er nur gekommen ist, um uns zu helfen."),
        ("de", "Er kam, um, wie gesagt, zu helfen. Er fiel um, ich nicht."),
        ("de", "Die Frau, die die Blumen kauft, weiß, dass sie sie mag, weil ich ich bin."),
        ("en de", "Um zehn."),
        ("pt en", "Eu tenho um problema com um cliente."),
        ("nl", "Er is er een die dat dat huis koopt."),
        ("ru", "Да, да, еле еле. Кто я, я не знаю. Говорим по-польски. Э. Петров. Угу."),
    ],
)
def test_what_carries_meaning_stays(languages, text):
    assert cleaned(text, languages) == text


@pytest.mark.parametrize("seed", range(10))
def test_among_random_fillers_the_other_words_keep_their_order_and_times(seed):
    rng = random.Random(seed)
    forms = ["w{}", "w{},", "w{}.", "uh", "uh,", "äh.", "э-э,", "erm"]
    texts = [
        " ".join(rng.choice(forms).format(n) for n in range(rng.randint(3, 30))) for _ in "12345"
    ]
    talk = transcript(*(("A", say(text, 20 * n)) for n, text in enumerate(texts)))
    copy = clean_copy(talk)
    assert [(w.letters, w.start) for w in copy.words] == [
        (w.letters, w.start) for w in talk.words if w.letters[0] == "w"
    ]
    assert not re.search(r"[,.]{2}| [,.]|  ", copy.text)


def test_a_filler_in_pieces_and_technical_details_go():
    pieces = [Word(" Э", 0, 1), Word("-э.", 1, 2)]
    warnings = [Notice("looping_text", "Text may be looping"), Notice("other", "Not approved")]
    talk = transcript(("A", pieces), ("B", say("Yes.", 3)), warnings=warnings)
    assert to_text(clean_copy(talk)) == (
        "# Transcript: talk.mp4\n\n- **Duration**: 10:00\n- **Speakers**: 1\n"
        "- **Warning**: Not approved.\n\n---\n\n[00:03] B: Yes.\n"
    )


def test_exports_stay_clean_and_the_markdown_verbatim(folder):
    def holders(text):
        def content(path):
            is_word = path.suffix == ".docx"
            return zipfile.ZipFile(path).read("word/document.xml") if is_word else path.read_bytes()

        paths = folder.recordings.glob("a-transcript.*")
        return {path.suffix[1:] for path in paths if text.encode() in content(path)} - {"record"}

    folder.record("a.wav")
    assert "for a clean copy, add formats" in folder.transcribe("--diarize", "--clean")[1]
    folder.edit(
        "a", "[00:04] Speaker 2:", "[00:03] Kim: Uhm.\n\n## Next\n\n[00:04] Speaker 2: Uhm,"
    )
    markdown = folder.read("a")
    folder.transcribe("--formats=srt,json")
    assert holders("Uhm") == {"md", "srt", "json"}
    assert "Kept" not in folder.transcribe("--clean", "--formats=docx,txt,html,csv")[1]
    assert holders("Uhm") == holders("faster-whisper") == {"md"}
    assert "Next\n\n[00:04] Speaker 2: Boris boris" in folder.read("a", "txt")
    assert (folder.read("a"), "1 skipped" in folder.transcribe()[1]) == (markdown, True)
    folder.edit("a", "Speaker 1", "Lee")
    folder.transcribe("--formats=vtt")
    assert (holders("Uhm"), len(holders("Lee"))) == ({"md"}, 8)
    assert "Uhm" not in folder.transcribe(folder.path("a"), "--stdout", "--clean")[1]
    folder.transcribe("--no-clean")
    assert len(holders("Uhm")) == 8
    folder.transcribe("--force", "--clean")
    folder.transcribe("--force")
    assert json.loads(folder.read("a", "json"))["model"] == ""
