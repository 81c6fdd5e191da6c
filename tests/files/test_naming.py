import tempfile
from pathlib import Path

import pytest
from helpers import WINDOWS, transcript
from hypothesis import given
from hypothesis import strategies as st

from transcriber import to_text
from transcriber.files.planning import plan
from transcriber.settings import Settings

NAMES = st.builds(
    "{}.{}".format,
    st.sampled_from(["call", "Call", "v1.2", "й", *(["a_b"] if WINDOWS else ["a_*b", "x\\(y"])]),
    st.sampled_from(["mp3", "wav", "WAV"]),
)


@pytest.fixture(autouse=True)
def any_length(monkeypatch):
    """The recordings here are empty, and on Windows their length is always checked."""
    if WINDOWS:
        monkeypatch.setattr("transcriber.files.status._matches", lambda *_: True)


def run(folder, *arrivals, only=None):
    """Adds recordings, writes the missing transcripts, and returns who has which."""
    for name in arrivals:
        (folder / name).touch()
    targets = plan([folder / only if only else folder], Settings())
    for target in targets:
        if not (target.is_finished or target.problem):
            target.markdown.write_text(to_text(transcript(name=target.source.name)), "utf-8")
    return {
        t.source.name: t.problem or t.markdown.name.removesuffix("-transcript.md") for t in targets
    }


def test_the_first_in_name_order_gets_the_short_name_even_if_not_asked_for(tmp_path):
    assert run(tmp_path, "call.wav", "call.mp3", only="call.wav") == {"call.wav": "call.wav"}
    assert run(tmp_path) == {"call.mp3": "call", "call.wav": "call.wav"}


def test_a_transcript_outlives_its_recording(tmp_path):
    run(tmp_path, "call.mp3")
    (tmp_path / "call.mp3").unlink()
    assert run(tmp_path, "call.wav") == {"call.wav": "call.wav"}


def test_the_name_of_a_transcript_that_outlived_its_recording_is_taken_in_any_case(tmp_path):
    run(tmp_path, "Call.mp3")
    (tmp_path / "Call.mp3").unlink()
    assert run(tmp_path, "Call.wav", "call.ogg") == {"Call.wav": "Call.wav", "call.ogg": "call.ogg"}


def test_a_renamed_copied_or_edited_transcript_still_counts(tmp_path):
    run(tmp_path, "a.mp3", "b.mp3", "c.mp3")
    (tmp_path / "b-transcript.md").write_bytes((tmp_path / "a-transcript.md").read_bytes())
    (tmp_path / "c-transcript.md").write_text("My minutes\n\n[00:01] Anna: Hello.")
    assert all(target.is_finished for target in plan([tmp_path], Settings()))
    assert run(tmp_path) == {"a.mp3": "a", "b.mp3": "b", "c.mp3": "c"}


def test_a_title_saved_by_notepad_still_counts(tmp_path):
    (tmp_path / "call-transcript.md").write_bytes("\ufeff# Transcript: call.wav\r\n".encode())
    assert run(tmp_path, "call.mp3", "call.wav") == {"call.mp3": "call.mp3", "call.wav": "call"}


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("twins", [("e\u0301.mp3", "\xe9.mp3"), ("\xe9.mp3", "e\u0301.mp3")])
def test_names_that_differ_only_in_encoding_keep_a_transcript_each(tmp_path, twins, together):
    run(tmp_path, *twins[: 1 + together])
    first = run(tmp_path, *twins[1 + together :])
    assert sorted(stem.endswith(".mp3") for stem in first.values()) == [False, True]
    assert run(tmp_path) == first


def test_a_double_extension_gives_way(tmp_path):
    assert run(tmp_path, "call.mp3", "call.wav", "call.wav.mp3") == {
        "call.mp3": "call",
        "call.wav": "call.wav",
        "call.wav.mp3": "call.wav.mp3",
    }


def test_a_clash_under_one_output_dir_names_both(tmp_path):
    paths = [tmp_path / folder / "call.mp3" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.touch()
    first, second = plan(paths, Settings(output_dir=tmp_path / "out"))
    assert str(paths[1]) in first.problem
    assert str(paths[0]) in second.problem


@given(st.lists(st.lists(NAMES, max_size=3), max_size=4))
def test_no_order_of_arrival_shares_or_moves_a_transcript(waves):
    with tempfile.TemporaryDirectory() as folder:
        settled = {}
        for wave in waves:
            now = run(Path(folder), *wave)
            clear = {name: stem for name, stem in now.items() if "would share" not in stem}
            assert len({stem.casefold() for stem in clear.values()}) == len(clear)
            assert settled.items() <= now.items()
            settled = clear
        for target in plan([Path(folder)], Settings()):
            assert target.problem or target.existing.title == target.source.name
