"""That each step is wired in, on fake models."""

import numpy as np
import soundfile
from helpers import DIALOGUE, body
from tones import RATE, speech


def test_split_channels_keeps_both_sides_and_writes_crosstalk_once(folder):
    left = speech(("anna", 4), 3, ("clara", 4))
    right = speech(("boris", 4), 3, 2.0) + 0.5 * speech(2, 3, ("clara", 4))
    soundfile.write(folder.recordings / "call.wav", np.stack([left, right], axis=1), RATE)
    folder.transcribe("--split-channels")
    counts = [folder.read("call").count(voice) for voice in ("anna", "boris", "clara")]
    assert counts == [4, 4, 4]


def test_replacements_apply_and_words_in_an_overlap_go_to_the_dominant_voice(folder):
    folder.record("talk.wav", *DIALOGUE, ("clara", 2))
    (folder.folder / ".transcriber.toml").write_text('[replace]\n"boris" = "Boris B."\n')
    folder.transcribe("--diarize")
    turns = body(folder.read("talk"))
    assert "Speaker 2: Boris B. Boris B." in turns[1]
    assert turns[-1].endswith("Speaker 3: clara clara")


def test_channels_are_mixed_only_when_asked(folder):
    left, right = speech(("anna", 2), 1), speech(1, ("boris", 2))
    soundfile.write(folder.recordings / "call.wav", np.stack([left, right], axis=1), RATE)
    folder.transcribe()
    assert len(body(folder.read("call"))) == 2
    folder.transcribe("--force", "--no-split-channels")
    assert len(body(folder.read("call"))) == 1
