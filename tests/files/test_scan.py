from transcriber.files.scan import recordings_in


def test_whatever_plays_is_found(tmp_path):
    names = [f"a.{kind}" for kind in ("AC3", "flv", "m2ts", "mp2", "mpg", "ogv")]
    for name in [*names, "a.txt"]:
        (tmp_path / name).touch()
    assert [path.name for path in recordings_in(tmp_path)] == names


def test_files_passed_over_are_named_if_they_look_like_recordings(folder):
    for name in ("memo", "a.mp3.bak", ".hidden.wav", "._a.wav"):
        folder.record(name, ("anna", 1))
    for name in ("README", "a.wav.txt", "list.m3u"):
        (folder.recordings / name).write_text("a.wav")
    status, output = folder.transcribe()
    assert status == 0
    assert output.endswith(": recordings/.hidden.wav, recordings/a.mp3.bak, recordings/memo\n")
