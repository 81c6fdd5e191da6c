"""Run the named parts, or all. Tables go to the screen and to bench-results/report.md."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    calibration,
    corrections,
    fit,
    hard,
    quiet,
    saved,
    scale,
    speakers,
    speed,
    talk,
    token_frequencies,
    vocabulary,
    voice_projection,
    words,
)
from benchmarks.bench import RESULTS, Bench

PARTS = {
    part.__name__: part
    for part in (
        *(
            speakers.diarization,
            speakers.sherpa,
            speakers.ablation,
            *(
                hard.hard,
                hard.meetings,
                hard.stereo,
                hard.corpus,
                hard.stability,
                fit.fit,
                fit.separation,
            ),
            speakers.names,
        ),
        *(words.accuracy, words.robustness, words.channels, vocabulary.vocabulary),
        *(talk.talk, talk.languages, talk.precision),
        *(corrections.corrections, corrections.renamed),
        *(saved.talk_exports, saved.rerun_exports),
        *(quiet.quiet, quiet.gaps),
        *(speed.parakeet, speed.whisper, speed.job, speed.lengths, speed.memory),
        *(speed.batch, speed.rerun),
        *(scale.hours, scale.formats, scale.features, scale.cluster),
    )
}
# These rewrite a file of the product, so they run only when they are named.
NAMED_ONLY = {
    part.__name__: part
    for part in (
        calibration.calibration,
        token_frequencies.token_frequencies,
        voice_projection.voice_projection,
    )
}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(parts := PARTS | NAMED_ONLY):
        raise SystemExit(f"unknown part {unknown.pop()}; there are {', '.join(parts)}")
    if not (corpus := os.environ.get("TRANSCRIBER_CORPUS_DIR")):
        raise SystemExit("set TRANSCRIBER_CORPUS_DIR to the corpus (see docs/performance.md)")
    RESULTS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(corpus).resolve(), Path(scratch))
        for name in sys.argv[1:] or PARTS:
            parts[name](bench)


main()
