def test_models_are_listed_without_recordings(project):
    project.recordings.rmdir()
    status, output = project.doit("models")
    assert status == 0
    assert "gigaam-v3" in output
    assert not project.events("load engine")
    assert project.doit("models", "--fetch", "diarize=1")[0] == 0
    assert project.events("load diarizer")
