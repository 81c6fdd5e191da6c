"""Which model gets which speech under `model=auto`, on engines with Parakeet's faults."""

from collections import Counter

import pytest
from tones import beeps, speech

from transcriber.asr import Recognizer
from transcriber.asr.clips import detected_speech
from transcriber.asr.engines.base import EngineResult
from transcriber.asr.engines.registry import Model
from transcriber.asr.languages.spelling import is_foreign
from transcriber.models.catalogue import PARAKEET_LANGUAGES
from transcriber.models.store import DownloadError
from transcriber.settings import keyword_settings
from transcriber.transcript import Word

pytestmark = pytest.mark.usefixtures("fake_detector")

LEAST_WORDS = "transcriber.asr.languages.chooser._LEAST_WORDS"
# voice: its language, the word that it says, and Parakeet's word for it with its log probability
VOICES = {
    "anna": ("ru", "сегодня", "сегодня", -0.05),
    "boris": ("en", "something", "something", -0.1),
    "clara": ("tr", "merhaba", "marhaba", -3),
    "ghost": ("ru", "тихо", "quietly", -1.2),  # Parakeet drifts into English unless it is held
    "jinx": ("ru", "пропуск", "пропуск", -0.1),  # it skips this voice unless it is alone
    "mumble": ("ru", "невнятно", None, 0),
    "poison": ("ru", "шумно", "шумна", -2),  # it is unsure of this voice unless it is alone
    "killer": ("tr", "ve", "verilebilir", -4),  # Whisper writes far less than Parakeet
}


def words(clip, choose):
    found = beeps(clip)
    tokens = [(choose(voice), start, end) for voice, start, end in found]
    voices = [voice for voice, _, _ in found]
    return [
        Word(f" {text}" + "." * (voices[i + 1 : i + 2] != [voices[i]]), start, end, score)
        for i, ((text, score), start, end) in enumerate(tokens)
        if text
    ]


class Parakeet:
    languages, has_word_times, ignored_terms = PARAKEET_LANGUAGES, True, ()
    clip_seconds, batch_size = 15, 4

    def recognize(self, clips, languages, use_vocabulary):
        def read(clip, language):
            is_alone = len({voice for voice, _, _ in beeps(clip)}) == 1

            def choose(voice):
                if (voice, language) == ("ghost", "ru") or (voice == "poison" and is_alone):
                    return VOICES[voice][1], -0.1
                if (voice, language) == ("boris", "ru"):
                    return "самсинг", -2
                return (None, 0) if voice == "jinx" and not is_alone else VOICES[voice][2:]

            return EngineResult(words(clip, choose), language)

        return list(map(read, clips, languages, strict=True))


class Whisper(Parakeet):
    languages, clip_seconds = PARAKEET_LANGUAGES | {"tr"}, 30

    def identify(self, clips):
        counts = [Counter(VOICES[voice][0] for voice, _, _ in beeps(clip)) for clip in clips]
        return [{code: n / one.total() for code, n in one.items()} for one in counts]

    def recognize(self, clips, languages, use_vocabulary):
        def read(clip, asked, probabilities):
            language = asked or max(probabilities, key=probabilities.get)
            in_parts = dict.fromkeys(probabilities, 1.0)

            def choose(voice):
                right = VOICES[voice][0] == language
                return (VOICES[voice][1], -0.2) if right else ("translated", -3)

            return EngineResult(words(clip, choose), language, {} if asked else in_parts)

        return list(map(read, clips, languages, self.identify(clips), strict=True))


@pytest.fixture(params=["one clip", "a clip for each voice"])
def models(request, monkeypatch):
    monkeypatch.setattr(LEAST_WORDS, 1)  # each voice has only one word
    if request.param == "one clip":
        monkeypatch.setattr("transcriber.asr.cuts._shape", lambda *_: [0])
    engines = {"parakeet-v3": Parakeet(), "tiny": Whisper(), "small": Whisper()}

    def load(model):
        if model.name not in engines:
            raise DownloadError(f"cannot download {model.name}")
        engines.setdefault("loaded", []).append(model.name)
        return engines[model.name]

    monkeypatch.setattr(Model, "load", load)
    return engines


def run(*voices, **options):
    """Each voice says six words. Returns them, the languages, the header's models and warnings."""
    recognizer = Recognizer(keyword_settings({"device": "cpu"} | options))
    samples = speech(*(part for voice in voices for part in ((voice, 6), 0.7)))
    ((found,),) = recognizer.recognize([[detected_speech(samples, 1)]])
    texts = [word.letters for word in found.words]
    assert texts == [text for text in texts[::6] for _ in range(6)]
    used = [model.split()[0] for model in recognizer.describe([found]).split("), ")]
    return " ".join(texts[::6]), set(found.languages), used, [w.kind for w in found.warnings]


BOTH, ALONE = ["parakeet-v3", "small"], ["parakeet-v3"]


@pytest.mark.parametrize(
    ("voice", "word", "languages", "used"),
    [
        ("anna", "сегодня", {"ru"}, ALONE),
        ("jinx", "пропуск", {"ru"}, ALONE),
        ("boris", "something", {"ru", "en"}, ALONE),
        ("clara", "merhaba", {"ru", "tr"}, BOTH),
        ("ghost", "тихо", {"ru"}, ALONE),
        ("poison", "шумно", {"ru"}, ALONE),
    ],
)
def test_a_sentence_between_russian_ones(models, voice, word, languages, used):
    assert run("anna", voice, "anna") == (f"сегодня {word} сегодня", languages, used, [])
    assert ("small" in models["loaded"]) == (used == BOTH)


def test_a_much_shorter_text_of_whispers_does_not_win(models):
    text, *rest = run(*["anna"] * 8, "killer", "anna")
    assert (text.split()[8], *rest) == ("verilebilir", {"ru"}, ALONE, ["foreign_speech"])


def test_one_word_over_and_over_brings_in_no_language(models, monkeypatch):
    monkeypatch.setattr(LEAST_WORDS, 2)
    assert run("anna", "boris", "anna")[1] == {"ru"}


def test_an_accent_is_not_a_language(models):
    models["tiny"].identify = lambda clips: [{"zh": 0.95, "en": 0.02} for _ in clips]
    assert run("boris", "boris") == ("something something", {"en"}, ALONE, [])
    assert "small" not in models["loaded"]


def test_channels_share_their_recordings_language(models):
    channels = [speech(("anna", 12), 1), speech(5, ("ghost", 1), 1.5)]
    detected = [detected_speech(channel, 1) for channel in channels]
    ((_, reply),) = Recognizer(keyword_settings({"device": "cpu"})).recognize([detected])
    assert ([word.letters for word in reply.words], reply.languages) == (["тихо"], {"ru": 1})


def test_another_language_goes_to_whisper(models):
    assert run("clara", "clara") == ("merhaba merhaba", {"tr"}, ["small"], [])
    assert run(*["clara"] * 8, *["anna"] * 5)[1:3] == ({"tr", "ru"}, BOTH[::-1])


def test_where_whisper_reads_no_text_the_language_that_was_heard_counts(models):
    models["small"].identify = lambda clips: [{"tr": 1.0} for _ in clips]
    assert run("ghost", "ghost") == ("тихо тихо", {"ru"}, ALONE, [])


def test_a_wrong_first_guess_is_overruled(models):
    models["tiny"].identify = lambda clips: [{"tr": 1.0} for _ in clips]
    assert run("anna", "anna") == ("сегодня сегодня", {"ru"}, ALONE, [])
    models["tiny"].identify = lambda clips: [{"en": 1.0} for _ in clips]
    assert run("clara", "clara") == ("merhaba merhaba", {"tr"}, ["small"], [])


@pytest.mark.parametrize(
    ("options", "loaded"),
    [
        ({"language": "ru"}, ["parakeet-v3"]),
        ({"language": "tr"}, ["small"]),
        ({"engine": "faster-whisper"}, ["small"]),
    ],
)
def test_only_what_is_needed_is_loaded(models, options, loaded):
    run("anna", **options)
    assert models["loaded"] == loaded


def test_a_named_model_is_never_replaced(models):
    found = run("anna", "jinx", "mumble", "ghost", "anna", model="parakeet-v3")
    assert found == ("сегодня пропуск тихо сегодня", {"ru"}, ALONE, ["missing_text"])
    del models["parakeet-v3"]
    with pytest.raises(DownloadError):
        run("anna", model="parakeet-v3")


def test_without_parakeet_whisper_does_it_all_and_says_so(models):
    del models["parakeet-v3"], models["tiny"]
    assert run("anna") == ("сегодня", {"ru"}, ["small"], [])
    recognizer = Recognizer(keyword_settings({"device": "cpu"}))
    assert recognizer.notes == ["Using Whisper alone: cannot download parakeet-v3"]
    with pytest.raises(DownloadError):
        recognizer.fetch_all()


def test_without_whisper_a_gap_is_reported_and_another_language_is_an_error(models):
    del models["small"]
    assert run("anna", "mumble", "anna")[2:] == (ALONE, ["missing_text"])
    assert run("anna", "clara", "anna")[2:] == (ALONE, ["foreign_speech"])
    with pytest.raises(DownloadError, match="small"):
        run("clara")


def test_fetching_gets_every_model(models):
    Recognizer(keyword_settings({"device": "cpu"})).fetch_all()
    assert set(models["loaded"]) == {"parakeet-v3", "tiny", "small"}


@pytest.mark.parametrize(
    ("text", "language", "foreign"),
    [
        ("Mm-hmm.", "ru", True),
        ("Мы обновили Kubernetes и Grafana.", "ru", False),
        ("I think that we have the other one at this point.", "de", True),
        ("Okay.", "de", False),
        ("Ихре цаль ист зер геринг.", "de", True),
        ("2027.", "ru", False),
    ],
)
def test_text_in_another_language_or_script(text, language, foreign):
    assert is_foreign(text, language) == foreign
