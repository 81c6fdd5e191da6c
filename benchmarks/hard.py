"""Speakers on material that no constant was fitted to. Every system labels the same words."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from benchmarks import fit, results
from benchmarks.bench import Bench, table
from benchmarks.cache import cached
from benchmarks.conversations import KINDS, STORED, conversations, stereo_conversations
from benchmarks.scoring import cpwer, diarization_score
from benchmarks.speaker_scores import count_errors, right_counts
from transcriber import load_audio
from transcriber.audio import RATE
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.diarizer import EmbeddedSpeech
from transcriber.merge.speakers import speaker_turns
from transcriber.transcript import Diarization, Turn

_HEADER = ["Wrong-speaker words %", "Count right", "Changes inside a sentence", "No sentence end"]
_ENCODINGS = {"AAC": ("aac", "48k", ".m4a"), "16k MP3": ("libmp3lame", "16k", ".mp3")}


def _systems(recordings: Sequence[Path]) -> dict[str, list[Diarization]]:
    diarizer, speech = results.fast_diarizer(), results.embedded(recordings)
    fast = [diarizer.group(one, None) for one in speech]
    counts = [right_counts(path).start or 1 for path in recordings]
    return {
        "fast": fast,
        "fast, changes not moved": [replace(one, movable_changes=False) for one in fast],
        "fast, speakers=N": list(map(diarizer.group, speech, counts)),
    } | ({"baseline": results.baseline(recordings)} if results.BASELINE else {})


def _turns(recordings: Sequence[Path], found: Sequence[Diarization]) -> list[list[Turn]]:
    pairs = zip(results.words(recordings), found, strict=True)
    return [speaker_turns([words], [one], 0, None)[0] for words, one in pairs]


def _cells(errors: Sequence[Counter[str]]) -> list[object]:
    total = sum(errors, Counter[str]())
    cut_short = total["unpunctuated"] - total["inside_sentence"]
    return [
        100 * total["wrong_words"] / total["words"],
        f"{total['right_count']}/{total['files']}",
        f"{total['inside_sentence']}/{total['changes'] - cut_short}",
        f"{total['unpunctuated']}/{total['changes']}",
    ]


def hard(bench: Bench) -> None:
    """The test half of the generated conversations."""
    recordings = conversations(bench.corpus, "test")
    examples = fit.examples(recordings)
    table("Hard conversations, test half", fit.SCORES, [fit.score(Clustering(), examples)])
    _with_words(bench, recordings)
    _stereo(bench)


def _stereo(bench: Bench) -> None:
    rows = [
        [kind, "stereo" if stereo else "mix", *fit.score(Clustering(), fit.examples(paths, stereo))]
        for kind, paths in stereo_conversations(bench.corpus, "test").items()
        for stereo in (False, True)
    ]
    table("A stereo microphone, test half", ["Kind", "Evidence", *fit.SCORES], rows)


def _with_words(bench: Bench, recordings: Sequence[Path]) -> None:
    systems = _systems(recordings) | {"senko": results.senko(bench, recordings)}
    errors = {
        name: list(map(count_errors, recordings, _turns(recordings, found)))
        for name, found in systems.items()
    }
    title = f"Hard conversations, test half, words of model={results.MODEL}"
    table(title, ["System", *_HEADER], [[name, *_cells(errors[name])] for name in errors])
    names = [name for name in systems if "," not in name]
    usual = [not path.name.startswith(tuple(STORED)) for path in recordings]
    rows = [[name, *_cells([*compress(errors[name], usual)])] for name in names]
    table("Without the kinds stored at a very low bit rate", ["System", *_HEADER], rows)
    rows = [
        [kind, *(cell for name in names for cell in _cells(errors[name][i :: len(KINDS)])[:2])]
        for i, kind in enumerate(KINDS)
    ]
    table("By kind", ["Kind", *(x for name in names for x in (f"{name} %", "count"))], rows)


def _sets(bench: Bench) -> dict[str, list[Path]]:
    simulated = [path for path in bench.recordings if path.name.startswith("sim")]
    return {
        "real": [path for path in bench.recordings if path not in simulated],
        "simulated": simulated,
        "languages": sorted((bench.corpus / "languages").glob("*.opus")),
    }


def corpus(bench: Bench) -> None:
    """DER and counts on the corpus; then what the reader sees, on three that have words."""
    sets, rows = _sets(bench), []
    for label, recordings in (sets | {"conversations": bench.recordings}).items():
        for name, found in _systems(recordings).items():
            spans = [[(i.start, i.end, str(i.cluster)) for i in one.intervals] for one in found]
            if "moved" not in name:
                rows.append([label, name, *diarization_score(zip(recordings, spans, strict=True))])
    table("The corpus", ["Files", "System", "DER %", "Count right"], rows)
    rows = []
    real = [path for path in sets["real"] if path.with_suffix(".stm").exists()]
    for label, recordings in (("real", real), ("simulated", [bench.recording("sim_2_clean")])):
        for name, found in _systems(recordings).items():
            pairs = list(zip(recordings, _turns(recordings, found), strict=True))
            lines = [(path, [(t.speaker or "", t.text) for t in turns]) for path, turns in pairs]
            rows.append([label, name, *_cells([count_errors(*p) for p in pairs]), cpwer(lines)])
    table(
        f"The corpus, words of model={results.MODEL}",
        ["Files", "System", *_HEADER, "cpWER %"],
        rows,
    )


def _disturbed(bench: Bench, change: str, recordings: list[Path]) -> Iterator[EmbeddedSpeech]:
    diarizer = results.fast_diarizer(compute_type="float32" if change == "fp32" else None)
    for path in recordings:
        if change in _ENCODINGS:
            codec, rate, suffix = _ENCODINGS[change]
            source, path = bench.wav(path), bench.scratch / f"encoded{suffix}"
            command = ["ffmpeg", "-v", "error", "-y", "-i", source]
            command += ["-c:a", codec, "-b:a", rate, path]
            subprocess.run([str(part) for part in command], check=True)
        yield diarizer.embed(load_audio(path)[round(0.3 * RATE) if change == "shift" else 0 :])


def stability(bench: Bench) -> None:
    """How often a change that a listener would not notice changes the count."""
    diarizer, rows = results.fast_diarizer(), defaultdict(list)

    def count(speech: EmbeddedSpeech) -> int:
        return len({one.cluster for one in diarizer.group(speech, None).intervals})

    for change in (*_ENCODINGS, "shift", "fp32"):
        for label, recordings in _sets(bench).items():
            after = cached(change, recordings, partial(_disturbed, bench, change))
            pairs = zip(results.embedded(recordings), after, strict=True)
            changed = sum(count(first) != count(second) for first, second in pairs)
            rows[label].append(f"{changed}/{len(recordings)}")
    header = ["Files", *_ENCODINGS, "Shifted by 0.3 s", "fp32"]
    table("Counts that changed", header, [[label, *row] for label, row in rows.items()])
