"""A folder with a file for each participant."""

from helpers import body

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
