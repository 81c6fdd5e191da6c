"""Seeded recordings for the tests on real models."""

import random
import subprocess

import numpy as np
from tones import RATE

from transcriber import load_audio

# A voice, and sentences for an amount and for a string of digits.
_NUMBER_SENTENCES = [
    ("en-us", "The budget is {} dollars for the whole year.", "My number is {}. Thank you."),
    ("en-gb", "We sold it for {} pounds, which was enough.", "Please call {} after lunch."),
    ("en-us", "Last year we had {} visitors.", "The code is {}, as I said."),
    ("ru", "Цена составляет {} рублей за весь год.", "Мой номер {}. Спасибо."),
    ("de", "Das kostet {} Euro für das ganze Jahr.", "Meine Nummer ist {}. Vielen Dank."),
]
# Those of the corpus that either model can name in two sentences. Basque and Mongolian are not.
LANGUAGES = (
    "ar ca cs cy de el es et fa fi fr hi hu id it ja ka lt lv mt nl pa-IN pl pt ro ru sl "
    "sv-SE ta th tr vi zh-CN zh-HK zh-TW"
)


def synthesized(folder, voice, text, speed=150):
    path = folder / "synthesized.wav"
    subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", path, text], check=True)
    return load_audio(path)


def numbers(folder, count):
    """Amounts and strings of digits in turn: the language, the digits and the audio of each."""
    rng = random.Random(19)
    for index in range(count):
        voice, *sentences = _NUMBER_SENTENCES[index // 2 % len(_NUMBER_SENTENCES)]
        if index % 2:
            groups = [rng.choices("123456789", k=4) for _ in range(rng.randint(2, 4))]
            spoken = ", ".join(map(" ".join, groups))
        else:
            spoken = str(rng.randrange(10 ** (size := rng.randint(4, 6)), 10 ** (size + 1)))
        audio = synthesized(
            folder, voice, sentences[index % 2].format(spoken), rng.randint(135, 175)
        )
        yield voice[:2], "".join(filter(str.isdigit, spoken)), audio


def accented(corpus):
    """Forty pairs of English sentences, by eight learners on whom nothing was fitted."""
    for folder in sorted((corpus / "utterances").glob("so*"))[1::2]:
        files = sorted(folder.glob("*.opus"))
        for first in range(10, 20, 2):
            yield np.concatenate([load_audio(path) for path in files[first : first + 2]])


def sentences(corpus, name, first, end):
    """The audio and text of some lines of a language's file."""
    path = corpus / "voices" / f"{name}.opus"
    path = path if path.exists() else corpus / "languages" / f"sim_{name}_clean.opus"
    lines = path.with_suffix(".stm").read_text("utf-8").splitlines()[first:end]
    rows = [line.split(maxsplit=5) for line in lines]
    start, stop = round(float(rows[0][3]) * RATE), round(float(rows[-1][4]) * RATE)
    return load_audio(path)[start:stop], " ".join(row[5] for row in rows)
