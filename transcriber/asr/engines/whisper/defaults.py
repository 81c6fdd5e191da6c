"""What a fine-tuned Whisper may lack or get wrong: its tokenizer and its alignment heads."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from tokenizers import Tokenizer

from transcriber.models import store

# By the size of the vocabulary, a published model that has the same tokenizer.
_TOKENIZERS = {51864: "tiny.en", 51865: "tiny", 51866: "large-v3"}
_MOST_HEADS = 48  # each costs over 1 MB for every clip, several times over while it is aligned


def load_tokenizer(folder: Path, models_dir: Path | None) -> Tokenizer:
    """The model's own tokenizer, or else the published one for its vocabulary."""
    if not (folder / "tokenizer.json").exists():
        repo = f"openai/whisper-{_TOKENIZERS[_vocabulary_size(folder)]}"
        folder = store.cached_download(f"{repo}-tokenizer", repo, ["tokenizer.json"], models_dir)
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


def _vocabulary_size(folder: Path) -> int:
    if (lines := folder / "vocabulary.txt").exists():
        return len(lines.read_bytes().splitlines())
    if (tokens := folder / "vocabulary.json").exists():
        return len(json.loads(tokens.read_bytes()))
    return int(json.loads((folder / "config.json").read_bytes())["vocab_size"])


def alignment_heads(listed: Sequence[Sequence[int]], layers: int, heads: int) -> list[list[int]]:
    """The listed layers and heads, unless they are missing, a teacher's, or half of all heads.

    Otherwise the two layers at two thirds of the depth, where the published models have most.
    """
    if 0 < len(listed) <= _MOST_HEADS and all(at < layers and head < heads for at, head in listed):
        return [list(pair) for pair in listed]
    return [list(pair) for pair in product(range(2 * layers // 3, layers)[:2], range(heads))]
