"""Parakeet on ONNX Runtime: a lane on each core, which encodes and decodes in turn."""

import json
import shutil
import threading
from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from transcriber import progress
from transcriber.asr.engines.base import EngineResult
from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.parakeet.encoding import Encoder, Encoding, packs
from transcriber.asr.engines.parakeet.features import HOP, SUBSAMPLING
from transcriber.asr.engines.parakeet.final_sigma import with_final_sigmas
from transcriber.asr.engines.parakeet.replies import with_native_replies
from transcriber.asr.engines.parakeet.search import Token
from transcriber.asr.engines.parakeet.spelling import spelt
from transcriber.asr.engines.parakeet.voices import project
from transcriber.audio import RATE, Samples
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.catalogue import FORMAT_VERSION, PARAKEET_LANGUAGES, PARAKEET_REPO
from transcriber.models.devices import cores, in_parallel, onnx_session
from transcriber.settings import Settings
from transcriber.transcript import Word

FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_FRAME_SECONDS = SUBSAMPLING * HOP / RATE
_MOST_LANES = 8  # clips encoded at once, each with about 40 MB of activations
_KEPT_CLIPS = 48  # besides a batch; about 0.4 MB each
_DECODED_TOGETHER = 12  # clips; a step of the decoder costs little more for them than for one


def fetch(source: str, device: str, settings: Settings) -> Path:
    if settings.compute_type not in (None, "int8", "float32"):
        raise OptionError("Parakeet takes compute_type=int8 or float32")
    # CUDA has no kernel for the int8 products.
    precision = "float32" if device == "cuda" else settings.compute_type or "int8"
    local = store.local_model(source, settings.models_dir)
    if local and (local / "encoder0.onnx").exists():
        return local
    key = store.key(source, precision, settings.models_dir)
    if local and (weights := local / "encoder.weights").exists():
        changed = weights.stat().st_mtime_ns
        return store.cached(f"{key}-{changed}-{FORMAT_VERSION}", partial(_migrate, local))
    earlier, current = store.entry(key), f"{key}-{FORMAT_VERSION}"

    def make(target: Path) -> None:
        from transcriber.asr.engines.parakeet.convert import convert

        if store.is_intact(earlier):
            _migrate(earlier, target)
        else:
            with store.files_of(source, FILES, settings.models_dir) as files, store.loading(files):
                convert(files, target, precision == "int8")

    is_new = not store.entry(current).exists()
    converted = store.cached(current, make)
    if is_new:  # an earlier release that is still in use may fetch its own again
        shutil.rmtree(earlier, ignore_errors=True)
    return converted


def _migrate(folder: Path, target: Path) -> None:
    from transcriber.asr.engines.parakeet.migrate import migrate

    with store.loading(folder):
        migrate(folder, target)


def load(source: str, folder: Path, device: str, settings: Settings) -> Parakeet:
    return Parakeet(folder, device, settings, has_voices=source == PARAKEET_REPO)


class Parakeet:
    """It names no language. One that it is given steers its choice of tokens."""

    languages: frozenset[str] | None = PARAKEET_LANGUAGES
    has_word_times = True
    clip_seconds = 16.0  # shorter clips cut more sentences in two; longer ones skip more
    batch_size = 96  # the lanes wait for each other only at a batch's end

    def __init__(self, folder: Path, device: str, settings: Settings, has_voices: bool) -> None:
        self.has_voices = has_voices  # the projection fits one set of weights
        # A clip for each core is a third quicker than all cores on one clip.
        self.lanes = min(cores(settings.threads), _MOST_LANES)
        self.encoder = Encoder(folder, device, self.lanes, cores(settings.threads) - self.lanes + 1)
        self.decoder = Decoder(
            onnx_session(folder / "decoder.onnx", device, 1),
            json.loads((folder / "config.json").read_bytes()),
            Tokenizer.from_file(str(folder / "tokenizer.json")),
            settings.vocabulary,
        )
        self.ignored_terms: Sequence[str] = self.decoder.ignored_terms
        # The latest clips, as one in doubt is decoded again in another language.
        self._recent: deque[tuple[int, Encoding]] = deque(maxlen=self.batch_size + _KEPT_CLIPS)

    def recognize(
        self, clips: Sequence[Samples], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        """A lane takes the next pack, and decodes once enough clips of any lane are encoded."""
        keys, known = [hash(clip.tobytes()) for clip in clips], dict(self._recent)
        tasks = packs({i: clip for i, clip in enumerate(clips) if keys[i] not in known})
        encoded = [index for index, key in enumerate(keys) if key in known]
        tasks += filter(None, (encoded[lane :: self.lanes] for lane in range(self.lanes)))
        results: dict[int, EngineResult] = {}
        waiting, unfinished, lock = list[int](), len(tasks), threading.Lock()

        def run(pack: list[int]) -> None:
            nonlocal waiting, unfinished
            if pack[0] not in encoded:
                for index, one in zip(pack, self.encoder([clips[i] for i in pack]), strict=True):
                    voices = project(one.voices) if self.has_voices else np.zeros(0)
                    known[keys[index]] = Encoding(one.frames, voices)
                    self._recent.append((keys[index], known[keys[index]]))
            with lock:
                ready, unfinished = waiting + pack, unfinished - 1
                is_due = len(ready) >= _DECODED_TOGETHER or unfinished < self.lanes
                ready, waiting = (ready, []) if is_due else ([], ready)
            encodings, codes = [known[keys[i]] for i in ready], [languages[i] for i in ready]
            results.update(zip(ready, self._decode(encodings, codes, use_vocabulary), strict=True))

        done = np.cumsum([1 + sum(len(clips[i]) for i in p if i not in encoded) for p in tasks])
        for work, _ in zip(done, in_parallel(run, tasks, self.lanes), strict=True):
            progress.report("recognising", float(work / done[-1]))
        return [results[index] for index in range(len(clips))]

    def _decode(
        self, clips: Sequence[Encoding], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        decoder, frames, results = self.decoder, [clip.frames for clip in clips], []
        decoded = decoder.decode(frames, [*map(decoder.bias.penalties, languages)], use_vocabulary)
        decoded = with_native_replies(decoder, decoded, frames, languages)
        for tokens, clip, language in zip(decoded, clips, languages, strict=True):
            if language == "el":
                tokens = with_final_sigmas(decoder, tokens, clip.frames)
            voices = clip.voices if self.has_voices else None
            results.append(EngineResult(_words(tokens), language, voices=voices))
        return results


def _words(tokens: list[Token]) -> list[Word]:
    return [
        Word(
            text,
            token.start * _FRAME_SECONDS,
            (token.start + max(1, token.duration)) * _FRAME_SECONDS,
            token.log_probability,
        )
        for token, text in zip(tokens, spelt([token.text for token in tokens]), strict=True)
        if text
    ]
