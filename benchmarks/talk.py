"""Words, sentences and speed on real talk and by language, beside an earlier release."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordfreq import zipf_frequency

from benchmarks.bench import THREADS, Bench, table
from benchmarks.results import BASELINE
from benchmarks.scoring import language_of, places, wer
from transcriber.models.catalogue import PARAKEET_LANGUAGES
from transcriber.transcript import Word, join

_TALK = {
    "German talk, tune": "de_dialogue1 de_room",
    "German talk, test": "de_dialogue2 de_two_microphones",
    "English talk, tune": "en_townhall en_earnings",
    "English talk, test": "en_interview",
    "Russian talk, test": "ru_stream",
}
_READ = {
    "Russian, read, tune": "sim_ru_clean sim_ru_phone",
    "Russian, read, test": "sim_ru_room",
    "German and French, read, tune": "sim_de_clean sim_fr_clean",
    "Spanish and Polish, read, test": "sim_es_clean sim_pl_clean",
}
_UNPUNCTUATED = "en_interview"
_WITHOUT_TEXT = "en_booking_call en_news en_sales_call"  # they count for speed
_TUNED_LANGUAGES = ("cs", "fi", "lv", "ro", "sv")


@dataclass(frozen=True)
class Run:
    """What a system made of one recording."""

    seconds: float
    duration: float
    words: list[Word]
    seams: list[float]
    model: str


Runs = dict[Path, Run]


def transcribe_files(paths: Sequence[Path], checkout: str | None = None, **options: str) -> Runs:
    script = Path(__file__).with_name("transcribe_files.py")
    command = [sys.executable, "-P", script, json.dumps({"threads": THREADS, **options}), *paths]
    environment = os.environ | ({"PYTHONPATH": checkout} if checkout else {})
    lines = subprocess.check_output([*map(str, command)], env=environment).splitlines()
    return {
        path: Run(**found | {"words": [Word(*word) for word in found["words"]]})
        for path, found in zip(paths, map(json.loads, lines), strict=True)
    }


def _systems(paths: Sequence[Path]) -> dict[str, Runs]:
    return ({"baseline": transcribe_files(paths, BASELINE)} if BASELINE else {}) | {
        "auto": transcribe_files(paths)
    }


def _files(bench: Bench, stems: str) -> list[Path]:
    return [next(bench.corpus.glob(f"*/{stem}.opus")) for stem in stems.split()]


def _errors(title: str, groups: Mapping[str, list[Path]], systems: Mapping[str, Runs]) -> None:
    rows = [
        [name, *(wer([(p, [("", join(runs[p].words))]) for p in own]) for runs in systems.values())]
        for name, own in groups.items()
    ]
    table(f"{title}: word error rate, %", ["Files", *systems], rows)


def _english_words(runs: Runs) -> str:
    """Words of the German talk that are common in English, and ten times rarer in German."""
    words = (w.text.strip(" .,?!") for p, r in runs.items() if p.name[:3] == "de_" for w in r.words)
    found = [w for w in words if zipf_frequency(w, "en") > max(4, zipf_frequency(w, "de") + 1)]
    return f"{len(found)} {' '.join(found[:8])}"


def _stops(runs: Runs, paths: Sequence[Path]) -> list[str]:
    """False stops at cuts and at all places, and sentence ends that got no stop."""
    found = [
        (place, any(abs(place.start - seam) < 1e-3 for seam in runs[path].seams))
        for path in paths
        if path.stem != _UNPUNCTUATED
        for place in places(path, runs[path].words)
    ]
    inside = [(p.has_stop or p.has_new_capital, is_cut) for p, is_cut in found if p.in_sentence]
    counts = (
        [is_false for is_false, is_cut in inside if is_cut],
        [is_false for is_false, _ in inside],
        [not place.has_stop for place, _ in found if not place.in_sentence],
    )
    return [f"{sum(own)} of {len(own)}" for own in counts]


def _speed(runs: Runs, prefix: str) -> float:
    own = [run for path, run in runs.items() if path.name.startswith(prefix)]
    return sum(run.duration for run in own) / sum(run.seconds for run in own)


def talk(bench: Bench) -> None:
    groups = {name: _files(bench, stems) for name, stems in (_TALK | _READ).items()}
    scored = [path for paths in groups.values() for path in paths]
    systems = _systems(scored + _files(bench, _WITHOUT_TEXT))
    for half in ("tune", "test"):
        groups[f"All, {half}"] = [p for name in [*groups] if half in name for p in groups[name]]
    stops = [
        [name, half, *_stops(runs, groups[f"All, {half}"])]
        for half in ("tune", "test")
        for name, runs in systems.items()
    ]
    _errors("Talk", {name: own for name, own in groups.items() if "All" not in name}, systems)
    table("Stops", ["System", "Half", "False, at cuts", "False, anywhere", "Missed"], stops)
    rows = [
        [name, _english_words(runs), sum("small" in run.model for run in runs.values())]
        + [_speed(runs, prefix) for prefix in ("en_", "de_")]
        for name, runs in systems.items()
    ]
    header = ["System", "English in German", "Files by Whisper", "English × real time", "German"]
    table("Language and speed, models loaded", header, rows)


def languages(bench: Bench) -> None:
    """Whisper is told the language, and `auto` is not."""
    files = sorted((bench.corpus / "voices").glob("*.opus"))
    files = [path for path in files if path.stem.partition("-")[0] in PARAKEET_LANGUAGES]
    systems = _systems(files)
    systems["small"] = {
        p: transcribe_files([p], model="small", language=language_of(p))[p] for p in files
    }
    groups = {language_of(path): [path] for path in files}
    groups["tune"] = [path for path in files if language_of(path) in _TUNED_LANGUAGES]
    groups["test"] = [path for path in files if path not in groups["tune"]]
    _errors("Parakeet's languages", groups, systems)


def precision(bench: Bench) -> None:
    groups = {name: _files(bench, stems) for name, stems in _TALK.items()}
    files = [path for paths in groups.values() for path in paths]
    systems = {kind: transcribe_files(files, compute_type=kind) for kind in ("int8", "float32")}
    _errors("Precision", groups | {"All": files}, systems)
    table("Precision: × real time", [*systems], [[_speed(runs, "") for runs in systems.values()]])
