"""Count how often each language uses each of Parakeet's tokens, and write the product's table.

The word frequencies are those of wordfreq (Robyn Speer), under CC BY-SA 4.0.
"""

import numpy as np
import wordfreq
from tokenizers import Tokenizer

from benchmarks.bench import Bench, table
from transcriber.asr.engines.parakeet import language_bias
from transcriber.asr.engines.parakeet.language_bias import Frequencies
from transcriber.asr.engines.registry import choose_model
from transcriber.models.catalogue import PARAKEET_LANGUAGES
from transcriber.settings import keyword_settings

_LISTS = {"hr": "sh"}  # wordfreq's own codes


def _frequencies(tokenizer: Tokenizer, language: str, texts: list[str]) -> Frequencies:
    """The lists are in lower case, so each word counts with a capital too."""
    words = wordfreq.get_frequency_dict(language, "small")
    counts = np.zeros(len(texts))
    for word, frequency in words.items():
        if not any(map(str.isdigit, word)):
            for form in (word, word.capitalize()):
                np.add.at(counts, tokenizer.encode(form, add_special_tokens=False).ids, frequency)
    as_word = [words.get(text[1:].casefold(), 0) * (text[0] == "▁") for text in texts]
    return Frequencies(np.array(as_word), counts / counts.sum())


def token_frequencies(bench: Bench) -> None:
    folder = choose_model("parakeet-v3", keyword_settings({"device": "cpu"})).fetch()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    texts = [tokenizer.id_to_token(index) or "" for index in range(tokenizer.get_vocab_size())]
    frequencies = {
        code: _frequencies(tokenizer, _LISTS.get(code, code), texts)
        for code in sorted(PARAKEET_LANGUAGES)
        if _LISTS.get(code, code) in wordfreq.available_languages("small")
    }
    language_bias.save_table(texts, frequencies)
    missing = " ".join(sorted(PARAKEET_LANGUAGES - set(frequencies)))
    row = [len(frequencies), missing, language_bias.TABLE.stat().st_size]
    table("Token frequencies", ["Languages", "Without a list", "Bytes"], [row])
