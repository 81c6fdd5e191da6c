"""Speakers on material that no constant was fitted to. Every system labels the same words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from benchmarks import fit, results
from benchmarks.bench import THREADS, Bench, process, table
from benchmarks.conversations import KINDS, conversations, stereo_conversations
from benchmarks.scoring import diarization_score
from benchmarks.speaker_scores import count_errors, right_counts, talk_half
from benchmarks.voices import Half
from transcriber import Transcriber
from transcriber.diarization.fast.cluster import Clustering
from transcriber.merge.speakers import speaker_turns
from transcriber.transcript import Diarization, Turn, Word

_HEADER = ["Wrong-speaker words %", "Count right", "Changes inside a sentence", "No sentence end"]
_ENCODINGS = {
    "AAC, 48 kb/s": ("-c:a", "aac", "-b:a", "48k"),
    "MP3, 64 kb/s": ("-c:a", "libmp3lame", "-b:a", "64k"),
}
_LONGEST = 150  # seconds of each recording; a count is least steady in a short one


def _systems(bench: Bench, recordings: Sequence[Path], model: str) -> dict[str, list[list[Turn]]]:
    """Each system's turns when it counts the speakers, and when it is told their number."""
    diarizer, found = results.fast_diarizer(), results.recognized(recordings, model)
    words, counts = [one.words for one in found], [right_counts(p).start or 1 for p in recordings]
    speech = results.embedded(recordings, stereo=True)
    kinds = results.by_evidence(speech, [one.voices for one in found])
    for index, one in enumerate(kinds["Parakeet"]):  # Whisper read it
        if not one.voices:
            kinds["Parakeet"][index] = replace(one, voices=results.voices([recordings[index]])[0])

    def turns(own: list[Word], diarization: Diarization, count: int | None) -> list[Turn]:
        return speaker_turns([own], [diarization], 0, count)[0]

    systems = {
        kind + suffix: [
            turns(own, diarizer.group(one, count), count)
            for own, one, count in zip(words, evidence, asked, strict=True)
        ]
        for kind, evidence in kinds.items()
        for suffix, asked in (("", [None] * len(counts)), (", speakers=N", counts))
    }
    if results.BASELINE:
        counted, told = zip(*results.baseline(recordings, words, counts), strict=True)
        systems |= {"baseline": [*counted], "baseline, speakers=N": [*told]}
    if results.SENKO:
        pairs = zip(words, results.senko(bench, recordings), strict=True)
        systems["senko"] = [turns(own, one, None) for own, one in pairs]
    return systems


def _errors(bench: Bench, recordings: Sequence[Path], model: str) -> dict[str, list[Counter[str]]]:
    return {
        name: list(map(count_errors, recordings, turns, strict=True))
        for name, turns in _systems(bench, recordings, model).items()
    }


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
    errors = _errors(bench, conversations(bench.corpus, "test"), "parakeet-v3")
    rows = [[name, *_cells(own)] for name, own in errors.items()]
    table("Hard conversations, test half", ["System", *_HEADER], rows)
    names = [name for name in errors if "," not in name]
    rows = [
        [kind, *(cell for name in names for cell in _cells(errors[name][i :: len(KINDS)])[:2])]
        for i, kind in enumerate(KINDS)
    ]
    table("By kind", ["Kind", *(x for name in names for x in (f"{name} %", "count"))], rows)


def meetings(bench: Bench) -> None:
    """The real talk, mixed to one channel."""
    halves: tuple[Half, ...] = ("tuning", "test")
    for half in halves:
        stems = [path.stem for path in talk_half(bench.corpus, half)]
        rows = [
            [name, *_cells(own), " ".join(compress(stems, (not c["right_count"] for c in own)))]
            for name, own in _errors(bench, talk_half(bench.corpus, half), "auto").items()
        ]
        table(f"Real talk, {half} half", ["System", *_HEADER, "Miscounted"], rows)


def stereo(bench: Bench) -> None:
    rows = [
        [kind, "stereo" if stereo else "mix", *fit.score(Clustering(), fit.examples(paths, stereo))]
        for kind, paths in stereo_conversations(bench.corpus, "test").items()
        for stereo in (False, True)
    ]
    table("A stereo microphone, test half", ["Kind", "Evidence", *fit.SCORES], rows)


def _sets(bench: Bench) -> dict[str, list[Path]]:
    simulated = [path for path in bench.recordings if path.name.startswith("sim")]
    return {
        "real": [path for path in bench.recordings if path not in simulated],
        "simulated": simulated,
        "languages": sorted((bench.corpus / "languages").glob("*.opus")),
    }


def corpus(bench: Bench) -> None:
    """DER and counts of `load_diarizer`, which has CAM++ alone."""
    diarizer, rows = results.fast_diarizer(), []
    for label, recordings in _sets(bench).items():
        found = (diarizer.group(one, None).intervals for one in results.embedded(recordings))
        spans = [[(one.start, one.end, str(one.cluster)) for one in own] for own in found]
        rows.append([label, *diarization_score(zip(recordings, spans, strict=True))])
    table("The corpus", ["Files", "DER %", "Count right"], rows)


def stability(bench: Bench) -> None:
    """How often a change that a listener would not notice changes the transcript's count."""
    loaded = Transcriber(diarize=True, embedding="campplus", threads=THREADS)
    recordings = sorted((bench.corpus / "talk").glob("*.opus")) + _sets(bench)["real"]

    def count(path: Path, *encoding: str) -> int:
        encoded = bench.scratch / "encoded.mka"
        process("ffmpeg", "-v", "error", "-y", "-i", path, "-t", _LONGEST, *encoding, encoded)
        return len(loaded.transcribe(encoded).speakers)

    counts = {path: count(path, "-c:a", "flac") for path in recordings}
    rows = []
    for name, encoding in _ENCODINGS.items():
        changed = [path.stem for path in recordings if count(path, *encoding) != counts[path]]
        rows.append([name, f"{len(changed)}/{len(recordings)}", " ".join(changed)])
    table("Counts that changed, in real recordings", ["Encoding", "Changed", "Files"], rows)
