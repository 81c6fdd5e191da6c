"""The default models on real speech."""

import re
import shutil
import subprocess

import jiwer
import numpy as np
import pytest
import soundfile
from tones import RATE

from transcriber import Transcriber, load_audio
from transcriber.transcript import join

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def auto():
    return Transcriber()


def plain(text):
    return " ".join(re.findall(r"\w+", text.lower().replace("ё", "е")))


@pytest.mark.parametrize(
    ("name", "model", "limit"),
    [
        ("ru_phone", "parakeet-v3", 0.12),
        ("de_clean", "parakeet-v3", 0.08),
        ("tr_clean", "small", 0.3),
    ],
)
def test_the_word_error_rate_stays_under_a_limit(auto, corpus, name, model, limit):
    path = corpus / "languages" / f"sim_{name}.opus"
    lines = path.with_suffix(".stm").read_text("utf-8").splitlines()
    truth = plain(" ".join(line.split(maxsplit=5)[5] for line in lines))
    transcript = auto.transcribe(path)
    assert jiwer.wer(truth, plain(join(transcript.words))) < limit
    assert (transcript.languages, transcript.model.split()[0]) == ([name[:2]], model)


def test_a_recording_may_use_both_models(auto, corpus, tmp_path):
    russian, japanese = (
        load_audio(corpus / "languages" / f"sim_{c}_clean.opus") for c in ("ru", "ja")
    )
    parts = [russian[: 30 * RATE], japanese[7 * RATE : 20 * RATE], russian[30 * RATE : 50 * RATE]]
    soundfile.write(tmp_path / "a.wav", np.concatenate(parts), RATE)
    transcript = auto.transcribe(tmp_path / "a.wav")
    assert set(transcript.languages) == {"ru", "ja"}
    assert re.fullmatch(r"parakeet-v3 .*, small .*", transcript.model)
    assert "を食べないで家を出ました" in join(
        word for word in transcript.words if 30 < word.start < 43
    )


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (lambda audio: audio / 180, "you don t mean that you thought me so silly"),
        (lambda audio: audio[RATE // 5 : 7 * RATE // 5] / 4, "you don t mean that"),
        (
            ["en-us+whisper", "Please do not tell anyone that the contract was cancelled."],
            "do not tell anyone",
        ),
        (["ru", "Завтра мы не подпишем договор."], "завтра мы не"),
    ],
    ids=["far", "brief", "whispered", "foreign"],
)
def test_a_sentence_between_louder_ones_is_kept(auto, corpus, tmp_path, middle, expected):
    path, folder = tmp_path / "a.wav", corpus / "utterances"
    if callable(middle):
        sentence = middle(load_audio(folder / "ls1688" / "1688-142285-0002.opus"))
    elif shutil.which("espeak-ng"):
        subprocess.run(["espeak-ng", "-s", "150", "-w", path, "-v", *middle], check=True)
        sentence = load_audio(path)
    else:
        pytest.skip("needs espeak-ng")
    before, after = (load_audio(folder / "ls3080" / f"3080-5032-000{n}.opus") for n in (1, 2))
    soundfile.write(path, np.concatenate([before, sentence, after]), RATE, "FLOAT")
    assert expected in plain(join(auto.transcribe(path).words))
