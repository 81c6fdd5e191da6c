"""A folder with a file for each participant."""

import pytest
from helpers import body

from transcriber.files.tracks import track_names
from transcriber_tasks import cli

NAME = "2027-01-02 14.30.05 Weekly"


def test_the_files_name_the_speakers_of_one_meeting(folder):
    folder.record(f"{NAME}/audioAnnaLee11234567890.wav", ("anna", 2), 4, ("anna", 1))
    folder.record(f"{NAME}/Борис.wav", 2, ("boris", 2))
    folder.record(f"{NAME}/Silent.wav", 2)

    def run():
        folder.monkeypatch.setattr("sys.argv", ["transcribe", "--tracks", f"recordings/{NAME}"])
        assert cli.main() == 0
        return folder.capsys.readouterr().out

    run()
    assert body(folder.read(NAME)) == [
        "[00:00] AnnaLee: anna anna",
        "[00:02] Борис: boris boris",
        "[00:05] AnnaLee: anna",
    ]
    assert "Warning" not in folder.read(NAME)
    assert not folder.events("load diarizer")
    assert "0 done, 1 skipped" in run()
    folder.record(f"{NAME}/Clara.wav", 7, ("clara", 1))
    assert "1 done" in run()
    assert body(folder.read(NAME))[-1] == "[00:07] Clara: clara"


@pytest.mark.parametrize(
    "names",
    [
        {"audioRoom111234567890": "Room1", "audioRoom221234567890": "Room2", "audio1234567890": ""},
        {"audioR2D2181234567890": "R2D2", "audioBob281234567890": "Bob", "video81234567890": ""},
        {"audio_only_16778240_Anna_Lee": "Anna Lee", "audio_only": "", "zoom_0": ""},
        {f"audio{name}{i}1234567890": name for i, name in enumerate("ABCDEFGHIJKL", 1)},
        {"audio1": "audio1", "Room 2": "Room 2"},
        {"audio1234567890": "audio1234567890"},
    ],
)
def test_zooms_names_lose_their_numbers_and_its_mix_is_left_out(tmp_path, names):
    for stem in names:
        (tmp_path / f"{stem}.m4a").touch()
    found = {path.stem: name for path, name in track_names(tmp_path).items()}
    assert found == {stem: name for stem, name in names.items() if name}


@pytest.mark.parametrize("name", ["Audio Record", "Take 1.2"])
def test_two_meetings_do_not_share_a_transcript(folder, name):
    def run(day):
        folder.record(f"{day}/{name}/{day}.wav", ("anna", 2))
        return folder.run("transcribe", "--tracks", f"recordings/{day}/{name}", "--output-dir=out")

    assert run("Monday")[0] == 0
    status, output = run("Tuesday")
    assert (status, "Monday" in output, "would share" in output) == (2, True, True)
