"""The server as a client sees it: its guards, its list, its search and its recognition."""

import io
import json
import socket
import zipfile
from dataclasses import replace
from datetime import datetime
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
import soundfile
from helpers import encode, finish, not_on_windows, say, transcript, wait_for
from tones import speech

from transcriber import load_audio, load_transcript
from transcriber.settings import FORMATS

NOTHING = {"base": [], "mine": [], "choices": {}, "timed": None}


def saving(text, speaker="Anna"):
    turn = {"id": 0, "speaker": speaker, "note": None, "text": text, "start": 28, "end": 29}
    return NOTHING | {"mine": [turn]}


def retyping(server, old, new):
    """Saves as the page does."""
    path = f"meetings/{server.id()}/save"
    turns = [
        {"id": index, "speaker": turn["speaker"], "note": turn.get("note")}
        | {"text": "".join(word[0] for word in turn["words"])}
        | {"start": turn["words"][0][1], "end": turn["words"][-1][2]}
        for index, turn in enumerate(server.ask(path, NOTHING)["turns"])
    ]
    mine = [turn | {"text": turn["text"].replace(old, new)} for turn in turns]
    return path, NOTHING | {"base": turns, "mine": mine}


def test_it_listens_on_loopback_only(server):
    server.start()
    found = psutil.Process(server.process.pid).net_connections()
    assert [one.laddr.ip for one in found if one.status == "LISTEN"] == ["127.0.0.1"]


def test_every_address_needs_the_token(server, talk):
    token = urlsplit(server.add(talk).start().address).path.strip("/")
    meeting = f"meetings/{server.id()}"
    for path in ("", "meetings", "jobs", f"{meeting}/recording", f"{meeting}/export/md"):
        assert server.fetch(path)[0] == 200
        for wrong in ("", f"/{token[:-1]}", f"/{token}x", f"/{token.swapcase()}", "/%D1%8F"):
            assert server.fetch(f"{wrong}/{path}")[0] == 403
    before = server.read()
    assert server.fetch(f"/{meeting}/save", json.dumps(saving("Hi")))[0] == 403
    assert server.read() == before
    server.kill()
    assert token not in server.start().address


def test_another_host_or_origin_is_refused(server, talk):
    own = urlsplit(server.add(talk).start().address)
    path, change = retyping(server, "all", "both")
    for name, value in [
        ("Host", f"site.invalid:{own.port}"),
        ("Host", "127.0.0.1.site.invalid"),
        ("Origin", "http://site.invalid"),
        ("Origin", f"http://127.0.0.1:{own.port + 1}"),
        ("Origin", "null"),
    ]:
        assert server.fetch("meetings", headers={name: value})[0] == 403
        assert server.fetch(path, json.dumps(change), {name: value})[0] == 403
    assert "both" not in server.read()
    status, _, headers = server.fetch(path, json.dumps(change), {"Origin": f"http://{own.netloc}"})
    assert (status, headers["Cache-Control"], headers["X-Frame-Options"]) == (
        200,
        "no-store",
        "DENY",
    )
    assert "both" in server.read()


@not_on_windows("needs a privilege for links")
def test_only_the_folder_s_recordings_and_transcripts_are_served(server, talk, project):
    outside = project.record("../private.wav")
    secret = project.folder / "secret.txt"
    secret.write_text("a secret")
    (server.folder / "notes.txt").write_text("a secret")
    (server.folder / "link.mp3").symlink_to(secret)
    (server.folder / "link2-transcript.md").symlink_to(secret)
    for name, source in {"b": outside, "c": "notes.txt", "d": "../secret.txt"}.items():
        text = f"# Transcript: x\n\n- **Source**: {source}\n\n---\n\n[00:01] A: Hi.\n"
        (server.folder / f"{name}-transcript.md").write_text(text)
    rows = server.add(talk).start().ask("meetings")
    assert sorted(row["name"] for row in rows) == ["a.wav", "b", "c", "d", "link.mp3"]
    ids = [row["id"] for row in rows if row["name"] != "a.wav"]
    paths = [f"meetings/{id}/{part}" for id in ids for part in ("recording", "decoded")]
    paths += ["notes.txt", "a.wav", "../secret.txt", "meetings/..%2Fprivate.wav/recording"]
    for path in [*paths, f"meetings/{server.id()}/export/record"]:
        status, content, _ = server.fetch(path)
        assert status in (404, 409) and b"a secret" not in content, path


def test_a_request_that_the_page_would_not_send_changes_nothing(server, talk):
    before, path = server.add(talk).start().read(), f"meetings/{server.id()}/save"
    endless = json.dumps(saving("Hi")).replace("28", "1e999")
    for content in ("", "[]", "{}", endless, *map(json.dumps, (saving(""), saving(["x"])))):
        assert server.fetch(path, content)[0] == 400
    assert server.fetch(path, "", {"Content-Length": str(1 << 30)})[0] == 413
    assert server.read() == before


def test_the_list_has_each_meeting_once_and_the_newest_first(server, talk, project):
    server.add(replace(talk, date=datetime(2020, 1, 2, 3, 4)), timed=False)
    server.edit("Speaker 1", "Анна")
    project.transcribe("recordings", "--formats=txt")  # a record, without times
    (server.folder / "old").mkdir()
    server.add(replace(talk, date=datetime(2021, 1, 1), warnings=[]), "old/gone.wav")
    (server.folder / "old" / "gone.wav").unlink()
    project.record("new.wav")
    before = project.files()
    server.start("doit", "review")
    while server.ask("search", {"query": "", "limit": 0})["unread"]:
        pass
    new, gone, a = server.ask("meetings")
    assert (new["name"], new["opens"], new["lacks"]) == ("new.wav", False, "transcript")
    assert (gone["name"], gone["speakers"], gone["lacks"]) == ("old/gone", "3 speakers", None)
    assert a | {"id": ""} == {
        "id": "",
        "name": "a.wav",
        "date": "2020-01-02 03:04",
        "duration": 30,
        "speakers": "Анна, Speaker 2, Speaker 3",
        "warnings": [
            "Text may be missing from 00:20 to 00:24.",
            "Speaker 2 has only 2 s of speech.",
        ],
        "opens": True,
        "lacks": "times",
    }
    assert project.files() == before


def test_recordings_get_a_transcript_and_word_times_while_edits_go_on(server, project):
    project.record("a.wav")
    project.transcribe("recordings", "--diarize")
    project.record("b.wav")
    project.record("bad.wav", ("poison", 2))
    ids = [server.start().id(), server.id("b.wav"), server.id("bad.wav")]
    project.gate.touch()
    heard = len(project.events("hear"))
    server.ask("jobs", {"meetings": ids, "diarize": True})
    wait_for(lambda: len(project.events("hear")) > heard)
    assert server.ask("jobs")[ids[1]]["stage"] == "waiting"
    assert not server.ask(*retyping(server, "boris", "Boris"))["head"]["timed"]
    project.gate.unlink()
    wait_for(lambda: not server.ask("jobs")[ids[2]]["is_running"])
    assert [job["error"] for job in server.ask("jobs").values()] == ["", "", "ValueError: poisoned"]
    a, b = (load_transcript(server.folder / f"{name}-transcript.md") for name in "ab")
    assert (a.has_word_times, b.has_word_times, len(b.speakers)) == (True, True, 2)
    assert [w.start for w in a.words] == [w.start for w in b.words]
    assert a.text == b.text.replace("boris", "Boris")


@pytest.mark.parametrize("command", [(), ("doit", "review"), ("doit", "-n", "2", "review")])
def test_exports_follow_also_when_it_is_stopped_at_once(server, talk, project, command):
    server.add(talk, formats=["srt"]).start(*command)
    server.ask(*retyping(server, "you all", "the team"))
    project.interrupt(server.process)
    finish(server.process, 60)
    assert "Thank the team." in project.read("a", "srt")
    assert "all." not in project.read("a", "record")
    assert project.files() == {"a.wav", *(f"a-transcript.{k}" for k in ("md", "srt", "record"))}


def test_a_save_that_is_sent_twice_counts_once(server, talk):
    server.add(talk).start()
    path, change = retyping(server, "", "")
    change["mine"] += saving("Bye.")["mine"]
    server.ask(path, change)
    server.edit("Shall", "Can")
    assert not server.ask(path, change)["conflicts"]
    assert (server.read().count("Bye."), server.read().count("Can")) == (1, 1)


def test_every_format_is_exported_without_private_text(server, talk):
    server.add(talk).start().edit("Thank you", "Um, thank ~~secret~~ <!-- secret --> you")
    for kind in FORMATS:
        status, content, _ = server.fetch(f"meetings/{server.id()}/export/{kind}")
        if kind == "docx":
            content = zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml")
        assert status == 200 and b"secret" not in content
        assert (b"Speaker_3" if kind == "rttm" else b"Um,") in content
    assert b": Thank you all." in server.fetch(f"meetings/{server.id()}/export/txt?clean")[1]


def test_two_tracks_are_decoded_and_mixed_in_any_range(server, talk):
    tracks = speech(("anna", 4)), speech(1, ("boris", 4))
    path = encode(server.folder / "a.mka", "flac", *tracks)
    meeting = f"meetings/{server.add(talk, 'a.mka').start().id('a.mka')}"
    assert server.fetch(f"{meeting}/recording")[0] == 415
    parts = [
        server.fetch(f"{meeting}/decoded", None, {"Range": f"bytes={range}"})
        for range in ("0-20", "21-20000", "20001-")
    ]
    samples, _ = soundfile.read(io.BytesIO(b"".join(content for _, content, _ in parts)))
    assert np.abs(samples - load_audio(path)).max() < 1e-3
    assert server.fetch(f"{meeting}/decoded", None, {"Range": "bytes=9999999-"})[0] == 416


def test_a_port_in_use_is_left_and_a_missing_folder_is_named(server, project):
    port = urlsplit(server.add(transcript(("A", say("Hi.")))).start().address).port
    server.kill()
    with socket.create_server(("127.0.0.1", port)):
        assert urlsplit(server.start().address).port != port
        assert len(server.ask("meetings")) == 1
    assert project.transcribe("nowhere", "--review") == (
        2,
        "Error: nowhere: no such file or folder\n",
    )


@pytest.mark.parametrize("command", [(), ("doit", "-n", "2", "review")])
def test_ctrl_c_ends_a_recognition_and_leaves_nothing(server, project, command):
    project.record("a.wav")
    project.gate.touch()
    server.start(*command).ask("jobs", {"meetings": [server.id()]})
    wait_for(lambda: project.events("hear"))
    project.interrupt(server.process)
    finish(server.process, 60)
    assert project.files() == {"a.wav"}


def test_transcripts_in_an_output_folder_are_found_with_their_recordings(server, project):
    project.record("sub/a.wav")
    project.transcribe("recordings", "--output-dir=out")
    server.start("transcribe", "recordings", "--review", "--output-dir=out")
    (row,) = server.ask("meetings")
    assert (row["name"], row["opens"]) == ("sub/a.wav", True)
    assert server.fetch(f"meetings/{row['id']}/recording")[0] == 200


def test_an_edited_export_is_kept_and_one_that_cannot_follow_is_said(server, talk, project):
    server.add(talk, formats=["txt", "srt"]).start()
    state = f"meetings/{server.id()}/state"
    server.markdown.with_suffix(".txt").write_text("mine")
    server.ask(*retyping(server, "all", "both"))
    wait_for(lambda: "kept as a-transcript.kept-1.txt" in server.ask(state)["remark"])
    assert project.read("a", "kept-1.txt") == "mine"
    server.markdown.with_suffix(".record").unlink()
    server.ask(*retyping(server, "both", "two"))
    wait_for(lambda: "have to be timed" in server.ask(state)["remark"])
    project.interrupt(server.process)
    assert finish(server.process)[1].count("The exports of a.wav are not up to date") == 1
