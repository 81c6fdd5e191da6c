"""That each step is wired in, on fake models."""

import numpy as np
import soundfile
from helpers import DIALOGUE, body
from tones import RATE, speech


def test_split_channels_keeps_both_sides_and_writes_crosstalk_once(project):
    left = speech(("anna", 4), 3, ("clara", 4))
    right = speech(("boris", 4), 3, 2.0) + 0.5 * speech(2, 3, ("clara", 4))
    soundfile.write(project.recordings / "call.wav", np.stack([left, right], axis=1), RATE)
    project.doit("split_channels=1")
    counts = [project.read("call").count(voice) for voice in ("anna", "boris", "clara")]
    assert counts == [4, 4, 4]


def test_replacements_apply_and_words_in_an_overlap_go_to_the_dominant_voice(project):
    project.record("talk.wav", *DIALOGUE, ("clara", 2))
    (project.folder / ".transcriber.toml").write_text('[replace]\n"boris" = "Boris B."\n')
    project.doit("diarize=1")
    turns = body(project.read("talk"))
    assert "Speaker 2: Boris B. Boris B." in turns[1]
    assert turns[-1].endswith("Speaker 3: clara clara")
