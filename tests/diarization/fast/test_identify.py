import numpy as np
import pytest
from synthetic_voices import embeddings

from transcriber.diarization.fast import identify
from transcriber.errors import OptionError


def test_a_name_needs_a_clear_match():
    def person(voice):
        return [embeddings([voice] * 5).grouped(np.zeros(5, int))]

    clusters = embeddings([0, 1, 2] * 9).grouped(np.array([0, 1, 2] * 9))
    people = {"Anna": person(1), "Away": person(4), "Twin": person(2), "Other twin": person(2)}
    assert identify.match(clusters, people) == {1: "Anna"}


def test_samples_are_files_or_folders(tmp_path):
    with pytest.raises(OptionError, match="no recordings"):
        identify.find_samples(tmp_path)
    (tmp_path / "Dr. Lee").mkdir()
    for name in ("Anna.m4a", "Dr. Lee/1.wav", "Dr. Lee/2.wav", "notes.txt"):
        (tmp_path / name).touch()
    assert {k: len(v) for k, v in identify.find_samples(tmp_path).items()} == {
        "Anna": 1,
        "Dr. Lee": 2,
    }
