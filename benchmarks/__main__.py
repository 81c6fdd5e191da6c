"""Run the named parts, or all. Tables go to the screen and to bench-results/report.md."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    corrections,
    fit,
    hard,
    quiet,
    scale,
    speakers,
    speed,
    talk,
    token_frequencies,
    vocabulary,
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
            *(hard.hard, hard.corpus, hard.stability, fit.fit),
            speakers.names,
        ),
        *(words.accuracy, words.robustness, words.channels, vocabulary.vocabulary),
        *(talk.talk, talk.languages, talk.precision),
        *(corrections.corrections, corrections.renamed),
        *(quiet.quiet, quiet.gaps),
        *(speed.parakeet, speed.whisper, speed.job, speed.batch, speed.rerun),
        *(scale.hours, scale.formats, scale.features, scale.cluster),
    )
}
# It rewrites a file of the product, so it runs only when it is named.
NAMED_ONLY = {"token_frequencies": token_frequencies.token_frequencies}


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
