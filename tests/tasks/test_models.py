def test_models_are_listed_without_recordings(folder):
    folder.recordings.rmdir()
    status, output = folder.doit("models")
    assert status == 0
    assert "gigaam-v3" in output
    assert not folder.events("load engine")
    assert folder.doit("models", "--fetch", "diarize=1", "model=small")[0] == 0
    assert folder.events("load diarizer")


def test_without_parakeet_a_run_says_so_once_and_fetching_fails(project):
    project.record("a.wav")
    project.record("b.wav")
    status, output = project.doit("-n", "2", "run")
    assert (status, output.count("Using Whisper alone"), "2 done" in output) == (0, 1, True)
    status, output = project.doit("models", "--fetch")
    assert (status, "parakeet-tdt-0.6b-v3 is out of reach" in output) == (2, True)
