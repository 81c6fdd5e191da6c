"""Recognition's errors: by language beside Whisper `small`, and in noise beside plain Parakeet."""

from pathlib import Path

from wordfreq import zipf_frequency

from benchmarks.bench import THREADS, Bench, table
from benchmarks.degrade import degrade
from benchmarks.scoring import Line, cpwer, language_of, wer
from transcriber import Transcriber, load_audio
from transcriber.asr.clips import whole_clip
from transcriber.asr.cuts import cut
from transcriber.asr.detection import find_speech
from transcriber.asr.engines.registry import choose_model
from transcriber.asr.results import run_engine
from transcriber.settings import keyword_settings
from transcriber.transcript import Transcript, Word, join

_UNFIT = ("sim_4_short_turns", "sim_12_room")  # their text is a prompt, not what was said
_DEGRADED = ("sim_de_clean", "sim_fr_clean", "sim_ru_clean")  # nothing was tuned on these
_UNTUNED = ("sim_5_brief", "sim_7_clean")  # no setting of recognition was chosen on these
_SEED = 7
_RIVALS = ("en", "de", "fr", "es", "it", "nl", "pl", "ru", "uk", "bg")


def lines(transcript: Transcript) -> list[Line]:
    return [(turn.speaker or "", turn.text) for turn in transcript.turns]


def _group(recording: Path) -> str:
    names = {"ru": "Russian", "tr": "Turkish", "ja": "Japanese"}
    if (language := language_of(recording)) != "en":
        return names.get(language, "German, Spanish, French, Polish")
    return "English, simulated" if recording.name.startswith("sim") else "English, real"


def accuracy(bench: Bench) -> None:
    english = [
        p for p in bench.recordings if p.with_suffix(".stm").exists() and p.stem not in _UNFIT
    ]
    files, found = english + bench.languages, []
    for model in ("auto", "small"):
        loaded = Transcriber(model=model, threads=THREADS, device="cpu")
        found.append({path: lines(loaded.transcribe(path)) for path in files})
    groups = {name: [p for p in files if _group(p) == name] for name in sorted(map(_group, files))}
    groups["English, simulated, untuned"] = [*map(bench.recording, _UNTUNED)]
    rows = []
    for name, paths in ({"English": english} | groups).items():
        auto, small = (wer([(path, texts[path]) for path in paths]) for texts in found)
        rows.append([name, auto, small, auto / small])
    table("Word error rate, %", ["Files", "auto", "small", "Ratio"], rows)


def robustness(bench: Bench) -> None:
    """Plain Parakeet is one pass over the same clips, with no retry."""
    auto, rows = Transcriber(threads=THREADS, device="cpu"), []
    parakeet = choose_model("parakeet-v3", keyword_settings({"device": "cpu"})).load()

    def plain(path: Path) -> list[Word]:
        samples = load_audio(path)
        clips = cut(whole_clip(samples, find_speech(samples, THREADS)), parakeet.clip_seconds, True)
        return [w for r in run_engine(parakeet, [(clip, None) for clip in clips]) for w in r.words]

    files = [bench.recording(stem) for stem in _DEGRADED]
    for snr in (14, 8, 4):
        noisy = [bench.save(f"{p.stem}.wav", degrade(load_audio(p), snr, _SEED)) for p in files]
        for name, run in (("plain Parakeet", plain), ("auto", lambda p: auto.transcribe(p).words)):
            found = dict(zip(files, map(run, noisy), strict=True))
            texts = [(p, text) for p, words in found.items() for text in _by_sentence(p, words)]
            foreign = sum(_is_foreign(text, language_of(path)) for path, text in texts)
            dropped = sum(not text for _, text in texts)
            errors = wer([(path, [("", join(words))]) for path, words in found.items()])
            rows.append([snr, name, len(texts), foreign, dropped, errors])
    header = ["SNR, dB", "System", "Sentences", "In another language", "Dropped", "WER %"]
    table("Noise, reverberation and overlap", header, rows)


def _is_foreign(text: str, language: str) -> bool:
    """By word counts, as the product's own judge of spelling would agree with its own choices."""
    fits = {
        code: sum(zipf_frequency(w, code) for w in text.split()) for code in (language, *_RIVALS)
    }
    return fits[language] < max(fits.values())


def _by_sentence(recording: Path, words: list[Word]) -> list[str]:
    """The text that was written while each sentence of the reference was spoken."""
    rows = map(str.split, recording.with_suffix(".stm").read_text("utf-8").splitlines())
    return [join(w for w in words if float(row[3]) <= w.start < float(row[4])) for row in rows]


def channels(bench: Bench) -> None:
    call, rows = bench.recording("call_bank_stereo"), []
    for split in (False, True):
        transcript = Transcriber(diarize=True, split_channels=split).transcribe(call)
        rows.append([f"split_channels={split:d}", cpwer([(call, lines(transcript))])])
    table("A stereo call", ["Option", "cpWER %"], rows)
