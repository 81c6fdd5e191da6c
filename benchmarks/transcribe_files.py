"""Transcribe files with whichever release is on the path, and print a line of JSON for each.

Its arguments are the options as JSON, and the files. It imports nothing from `benchmarks`.
"""

import json
import sys
import time
from itertools import pairwise
from typing import Any

from transcriber import Transcriber
from transcriber.asr import recognizer


def main() -> None:
    seams: list[float] = []  # the start of each word that follows a cut
    collect = vars(recognizer)["collect"]

    def noting_seams(results: list[Any], names: Any) -> Any:
        read = sorted((one for one in results if one.words), key=lambda one: one.clip.span)
        seams.extend(b.words[0].start for a, b in pairwise(read) if a.raw is not b.raw)
        return collect(results, names)

    vars(recognizer)["collect"] = noting_seams
    loaded = Transcriber(device="cpu", **json.loads(sys.argv[1]))
    for path in sys.argv[2:]:
        seams.clear()
        started = time.perf_counter()
        transcript = loaded.transcribe(path)
        found = {
            "seconds": time.perf_counter() - started,
            "duration": transcript.duration,
            "words": [(word.text, word.start, word.end) for word in transcript.words],
            "seams": seams,
            "model": transcript.model,
        }
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
