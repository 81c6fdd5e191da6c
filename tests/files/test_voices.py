import numpy as np
import pytest
from helpers import body
from tones import RATE

from transcriber.diarization.fast.identify import excerpt
from transcriber.errors import OptionError
from transcriber.files.voices import VoiceSource, find_voices


@pytest.fixture
def meeting(folder):
    recording = folder.record("monday.wav", ("anna", 10), 0.5, ("boris", 10), 0.5, ("anna", 200))
    folder.transcribe("--diarize")
    return recording


def test_samples_are_named_by_their_file_or_folder(folder):
    with pytest.raises(OptionError, match="no recordings"):
        find_voices(folder.recordings)
    paths = [folder.record(name, 1) for name in ("Anna.wav", "Boris/1.wav")]
    folder.transcribe()  # a plain transcript does not make it a folder of transcripts
    assert find_voices(folder.recordings) == [
        VoiceSource(paths[0], {"Anna": None}),
        VoiceSource(paths[1], {"Boris": None}),
    ]


def test_a_named_speaker_gives_a_minute_of_their_turns(folder, meeting):
    folder.record("new.wav")
    with pytest.raises(OptionError, match="no speaker has been given a name"):
        find_voices(folder.recordings)
    folder.edit("monday", "Speaker 1", "Anna")
    for given in (folder.recordings, folder.path("monday")):
        (source,) = find_voices(given)
        assert (source.recording, list(source.people)) == (meeting, ["Anna"])
        times = excerpt([np.arange(200 * RATE) / RATE], source.people["Anna"])
        assert len(times) == 60 * RATE
        assert times.min() > 11.5  # after Boris


def test_a_renamed_recording_is_found_and_a_replaced_one_is_not_used(folder, meeting):
    folder.edit("monday", "Speaker 2", "Boris")
    renamed = meeting.replace(meeting.with_stem("planning"))
    markdown = folder.path("monday").replace(folder.path("planning"))
    folder.record("monday.wav")
    assert find_voices(markdown) == [VoiceSource(renamed, {"Boris": [(7, 11)]})]
    folder.record("planning.wav")
    with pytest.raises(OptionError, match="moved or replaced"):
        find_voices(markdown)


def test_new_recordings_in_the_folder_of_transcripts_are_transcribed(folder, meeting):
    folder.edit("monday", "Speaker 2", "Boris")
    folder.record("new.wav")
    assert "1 done, 1 skipped" in folder.transcribe(".", "--voices=recordings")[1]


def test_update_names_numbered_speakers_and_moves_no_turn(folder, meeting):
    folder.edit("monday", "Speaker 2", "Boris")
    folder.record("new.wav", ("anna", 12), 0.5, ("boris", 9), 3, ("anna", 2))
    folder.transcribe("--diarize", "--formats=json")
    folder.edit("new", "Speaker 1: anna anna\n", "Speaker 2: anna anna\n")
    folder.transcribe("--update", "--voices", folder.path("monday"))
    assert [line[8:18] for line in body(folder.read("new"))] == [
        "Speaker 1:",
        "Boris: bor",
        "Boris: ann",
    ]
    assert "**Warning**: Boris has only" in folder.read("new")


@pytest.mark.parametrize("given", ["recordings", "recordings/monday.wav"])
def test_meetings_are_not_taken_for_samples(folder, given):
    folder.record("monday.wav")
    with pytest.raises(SystemExit):
        folder.transcribe(given, "--voices=recordings")
    assert "no speaker there has a name" in folder.capsys.readouterr().err
    assert folder.doit(f"recordings={given}", "voices=recordings")[0]
    assert folder.files() == {"monday.wav"}


def test_a_meeting_in_tracks_gives_each_persons_own_file(folder):
    parts = {"Anna": [("anna", 8)], "B": [2, ("boris", 8)], "C": [9, ("clara", 8)]}
    paths = [folder.record(f"m/{name}.wav", *own) for name, own in parts.items()]
    folder.run("transcribe", "--tracks", "recordings/m")

    def found():
        return {name: s.recording for s in find_voices(folder.recordings) for name in s.people}

    assert found() == dict(zip(parts, paths, strict=True))
    folder.edit("m", "] B:", "] Boris:")
    folder.edit("m", "] C:", "] Clara:")
    assert found() == dict(zip(["Anna", "Boris", "Clara"], paths, strict=True))
