"""Which channels and tracks are recognised apart."""

import av
import numpy as np
import pytest
import soundfile
from tones import RATE, beeps, speech

from transcriber.audio import decode
from transcriber.audio.channels import arrange

ANNA = speech(("anna", 6), 5, ("anna", 2))
BORIS = speech(2.5, ("boris", 6), 3.5)  # he begins before she ends
CLARA = speech(6.5, ("clara", 1), 2)
NOISE = np.random.default_rng(0).normal(0, 1, len(ANNA))


def voices(*tracks, split=None):
    """The voices on each channel that is left, by their initials."""
    arranged = arrange([[np.float16(channel) for channel in track] for track in tracks], split)
    return ["".join(sorted({v[0] for v, _, _ in beeps(one.samples)})) for one in arranged]


@pytest.mark.parametrize(
    ("tracks", "expected"),
    [
        ([[ANNA, BORIS]], ["a", "b"]),
        ([[ANNA, BORIS / 30]], ["a", "b"]),
        ([[ANNA + BORIS / 20, BORIS + ANNA / 20]], ["a", "b"]),
        ([[ANNA + CLARA / 2, CLARA + ANNA / 2]], ["ac"]),
        ([[ANNA, ANNA / 2, BORIS, 0 * ANNA]], ["a", "b"]),
        ([[ANNA + BORIS], [ANNA], [BORIS]], ["a", "b"]),
        ([[ANNA], [ANNA + CLARA]], ["ac"]),
        ([[ANNA + CLARA / 2], [ANNA]], ["ac"]),
        ([[ANNA, ANNA], [BORIS, -BORIS]], ["a", "b"]),
    ],
    ids=[
        *("call", "quiet side", "crosstalk", "stereo microphone", "copy and silence"),
        *("mix and stems", "mix and one stem", "nearly a copy", "stereo tracks"),
    ],
)
def test_the_default(tracks, expected):
    assert voices(*tracks) == expected


def test_the_choice_can_be_overruled():
    assert voices([ANNA, CLARA], split=False) == voices([ANNA], [CLARA], split=False) == ["ac"]
    assert len(voices([ANNA + BORIS / 2, BORIS + ANNA / 2], split=True)) == 2


def test_a_track_whose_speech_is_buried_in_noise_is_kept():
    assert len(voices([ANNA], [BORIS + NOISE / 3])) == 2


def test_crosstalk_is_muted_so_that_it_is_not_taken_for_a_quiet_voice():
    first = arrange([[np.float16(ANNA + BORIS / 20), np.float16(BORIS)]], None)[0].samples
    assert np.abs(first[4 * RATE : 6 * RATE]).max() < 1e-4
    assert first[: 3 * RATE] == pytest.approx(ANNA[: 3 * RATE], abs=1e-3)


def test_dialogue_in_the_centre_is_not_drowned(tmp_path):
    music = [np.roll(NOISE, 999 * index) / 4 for index in range(5)]
    channels = np.stack([*music[:2], ANNA, *music[2:]], 1)
    soundfile.write(tmp_path / "a.wav", channels, RATE, "FLOAT", format="WAVEX")
    assert beeps(decode(tmp_path / "a.wav").channels[0]) == beeps(ANNA)


@pytest.mark.parametrize(
    ("centre", "others", "expected"),
    [(ANNA, NOISE * 3, ANNA), (ANNA, ANNA / 2, ANNA), (0 * ANNA, BORIS, BORIS)],
    ids=["loud noise around it", "copies around it", "a silent centre"],
)
def test_the_centre_is_never_mixed(tmp_path, centre, others, expected):
    channels = np.stack([others, others, centre, *[others] * 3], 1)
    soundfile.write(tmp_path / "a.wav", channels, RATE, "FLOAT", format="WAVEX")
    assert decode(tmp_path / "a.wav").channels[0] == pytest.approx(expected, abs=1e-3)


def test_a_title_stays_with_its_track(tmp_path):
    with av.open(str(tmp_path / "a.mka"), "w") as container:
        streams = [container.add_stream("flac", rate=RATE, layout="mono") for _ in range(3)]
        for stream, title in zip(streams, ("Mix", "Anna", "Boris"), strict=True):
            stream.metadata["title"] = title
        for stream, samples in zip(streams, (ANNA + BORIS, ANNA, BORIS), strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    assert decode(tmp_path / "a.mka").titles == ["Anna", "Boris"]


def test_only_a_mixed_stereo_pair_has_cues():
    def has_cues(*tracks, split=None):
        arranged = arrange([[np.float16(channel) for channel in track] for track in tracks], split)
        return [one.cues is not None for one in arranged]

    assert has_cues([ANNA + CLARA / 2, CLARA + ANNA / 2]) == [True]
    assert has_cues([ANNA], [BORIS], split=False) == [True]
    assert has_cues([ANNA, ANNA / 2], [BORIS]) == [True, False]
    assert has_cues([ANNA, BORIS]) == [False, False]
    assert has_cues([ANNA, ANNA]) == has_cues([ANNA]) == [False]
