import threading

import pytest
from helpers import wait_for

from transcriber import reading
from transcriber.errors import RecordingError
from transcriber.settings import keyword_settings


@pytest.fixture
def decoded(monkeypatch):
    """The name of each file that has been decoded."""
    names, decode = [], reading.read_recording

    def noting(path, split_channels):
        audio = decode(path, split_channels)
        names.append(path.name)
        return audio

    monkeypatch.setattr(reading, "read_recording", noting)
    return names


def reader_of(path, decoded):
    reader = reading.Reader(keyword_settings({"threads": 2}))
    reader.read_ahead([path])
    wait_for(lambda: decoded)
    return reader


def test_a_recording_that_was_read_ahead_is_not_read_again(folder, decoded):
    path = folder.record("a.wav", ("anna", 2))
    assert reader_of(path, decoded).read(path)[0].duration > 1
    assert decoded == ["a.wav"]


def test_speech_that_was_found_ahead_is_not_looked_for_again(folder, monkeypatch):
    threads, find = [], reading.detected_speech

    def noting(*arguments):
        threads.append(threading.current_thread().name)
        return find(*arguments)

    monkeypatch.setattr(reading, "detected_speech", noting)
    for name in ("a.wav", "b.wav"):
        folder.record(name, ("anna", 2), 130)
    assert folder.transcribe("--threads", "2")[0] == 0
    assert [folder.read(stem).count("anna") for stem in "ab"] == [2, 2]
    assert [name.startswith("ThreadPoolExecutor") for name in threads] == [True, True]


def test_what_was_read_ahead_is_dropped_if_the_file_changes(folder, decoded):
    reader = reader_of(path := folder.record("a.wav", ("anna", 2)), decoded)
    folder.record("a.wav", ("anna", 2), 20)
    assert reader.read(path)[0].duration > 20


def test_a_bad_file_fails_only_in_its_turn(tmp_path):
    (path := tmp_path / "a.wav").write_text("no audio")
    (reader := reading.Reader(keyword_settings({"threads": 2}))).read_ahead([path])
    with pytest.raises(RecordingError):
        reader.read(path)


def test_the_command_reads_the_next_recording_while_one_is_in_work(folder, monkeypatch):
    ahead, read_ahead = [], reading.Reader.read_ahead

    def noting(reader, sources):
        ahead.append([source.name for source in sources])
        read_ahead(reader, sources)

    monkeypatch.setattr(reading.Reader, "read_ahead", noting)
    for name in ("a.wav", "b.wav"):
        folder.record(name, ("anna", 2), 130)
    assert folder.transcribe()[0] == 0
    assert ahead == [["a.wav"], ["b.wav"], []]
