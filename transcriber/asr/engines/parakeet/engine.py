"""Parakeet on ONNX Runtime: a lane on each core, with its own clips."""

import json
from collections import deque
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from transcriber.asr.engines.base import EngineResult
from transcriber.asr.engines.parakeet.convert import SUBSAMPLING, convert
from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.parakeet.features import HOP, LogMel
from transcriber.asr.engines.parakeet.final_sigma import with_final_sigmas
from transcriber.asr.engines.parakeet.replies import with_native_replies
from transcriber.asr.engines.parakeet.search import Token
from transcriber.asr.engines.parakeet.spelling import spelt
from transcriber.audio import RATE, Samples
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.catalogue import PARAKEET_LANGUAGES
from transcriber.models.devices import cores, in_parallel, onnx_session
from transcriber.models.graph import Array
from transcriber.settings import Settings
from transcriber.transcript import Word

FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_FRAME_SECONDS = SUBSAMPLING * HOP / RATE
_BLOCK = 16 * SUBSAMPLING  # feature frames whose subsampling stays in the CPU's cache
_MOST_LANES = 8  # clips encoded at once, each with about 40 MB of activations
_KEPT_CLIPS = 48  # besides a batch; about 0.4 MB each
_DECODING_SHARE = 0.1  # of a clip's time
_SHORTEST_CLIP = RATE // 2  # samples; the features need a variance


def fetch(source: str, device: str, settings: Settings) -> Path:
    if settings.compute_type not in (None, "int8", "float32"):
        raise OptionError("Parakeet takes compute_type=int8 or float32")
    # CUDA has no kernel for the int8 products.
    precision = "float32" if device == "cuda" else settings.compute_type or "int8"
    local = store.local_model(source, settings.models_dir)
    if local and (local / "encoder.onnx").exists():
        return local

    def make(target: Path) -> None:
        with store.files_of(source, FILES, settings.models_dir) as folder, store.loading(folder):
            convert(folder, target, precision == "int8")

    return store.cached(store.key(source, precision, settings.models_dir), make)


def load(source: str, folder: Path, device: str, settings: Settings) -> "Parakeet":
    return Parakeet(folder, device, settings)


class Parakeet:
    """It names no language. One that it is given steers its choice of tokens."""

    languages: frozenset[str] | None = PARAKEET_LANGUAGES
    has_word_times = True
    clip_seconds = 16.0  # shorter clips cut more sentences in two; longer ones skip more

    def __init__(self, folder: Path, device: str, settings: Settings) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        # A clip for each core is a third quicker than all cores on one clip.
        self.lanes = min(cores(settings.threads), _MOST_LANES)
        self.batch_size = 8 * self.lanes
        self.features = LogMel(config["encoder_config"]["num_mel_bins"])
        self.subsampling = onnx_session(folder / "subsampling.onnx", device, 1)
        threads = cores(settings.threads) - self.lanes + 1
        self.encoder = onnx_session(folder / "encoder.onnx", device, threads)
        self.decoder = Decoder(
            onnx_session(folder / "decoder.onnx", device, 1),
            config,
            Tokenizer.from_file(str(folder / "tokenizer.json")),
            settings.vocabulary,
        )
        self.ignored_terms: Sequence[str] = self.decoder.ignored_terms
        # The frames of the latest clips, as one in doubt is decoded again in another language.
        self._recent: deque[tuple[int, Array]] = deque(maxlen=self.batch_size + _KEPT_CLIPS)

    def recognize(
        self, clips: Sequence[Samples], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        """Each lane encodes and decodes its own share of the clips."""
        keys, known = [hash(clip.tobytes()) for clip in clips], dict(self._recent)

        def run(share: list[int]) -> list[EngineResult]:
            for index in share:
                if keys[index] not in known:
                    known[keys[index]] = self.encode(clips[index])
                    self._recent.append((keys[index], known[keys[index]]))
            frames, codes = [known[keys[i]] for i in share], [languages[i] for i in share]
            return self._decode(frames, codes, use_vocabulary)

        work = [
            len(clip) * (_DECODING_SHARE if key in known else 1)
            for clip, key in zip(clips, keys, strict=True)
        ]
        shares = _shares(work, self.lanes)
        results = dict(
            zip(chain(*shares), chain(*in_parallel(run, shares, self.lanes)), strict=True)
        )
        return [results[index] for index in range(len(clips))]

    def _decode(
        self, clips: Sequence[Array], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        decoder, results = self.decoder, []
        decoded = decoder.decode(clips, [*map(decoder.bias.penalties, languages)], use_vocabulary)
        decoded = with_native_replies(decoder, decoded, clips, languages)
        for tokens, frames, language in zip(decoded, clips, languages, strict=True):
            if language == "el":
                tokens = with_final_sigmas(decoder, tokens, frames)
            results.append(_result(tokens, language))
        return results

    def encode(self, clip: Samples) -> Array:
        features = self.features(np.pad(clip, (0, max(0, _SHORTEST_CLIP - len(clip)))))
        rows = []
        for start in range(0, len(features), _BLOCK):
            context = min(start, SUBSAMPLING)  # a row depends on the frames of the one before
            block = features[start - context : start + _BLOCK]
            rows.append(self.subsampling.run(None, {"features": block})[0][bool(context) :])
        return np.asarray(self.encoder.run(None, {"subsampled": np.concatenate(rows)})[0])


def _shares(work: Sequence[float], lanes: int) -> list[list[int]]:
    """Divide the indices so that the lanes end together."""
    shares: list[list[int]] = [[] for _ in range(min(lanes, len(work)))]
    for index in sorted(range(len(work)), key=lambda index: -work[index]):
        min(shares, key=lambda share: sum(work[other] for other in share)).append(index)
    return shares


def _result(tokens: list[Token], language: str | None) -> EngineResult:
    words = [
        Word(
            text,
            token.start * _FRAME_SECONDS,
            (token.start + max(1, token.duration)) * _FRAME_SECONDS,
            token.log_probability,
        )
        for token, text in zip(tokens, spelt([token.text for token in tokens]), strict=True)
        if text
    ]
    return EngineResult(words, language)
