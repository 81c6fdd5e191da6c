import http.server
import threading

import numpy as np
import pytest
import soundfile
from helpers import encode
from tones import RATE, beeps, speech

from transcriber import audio, load_audio
from transcriber.errors import RecordingError

WORDS = ("anna", 3), 1, ("boris", 2)
CODECS = {
    **{"wav": "pcm_mulaw", "mp3": "mp3", "flac": "flac", "ogg": "flac", "opus": "libopus"},
    **{"wma": "wmav2", "aiff": "pcm_s16be", "caf": "alac", "webm": "libopus", "avi": "mp3"},
    **dict.fromkeys(["m4a", "aac", "mp4", "mkv", "mka", "mov", "ts", "3gp"], "aac"),
}


def assert_heard(samples, tolerance=0.2):
    found = beeps(samples)
    assert [voice for voice, _, _ in found] == ["anna"] * 3 + ["boris"] * 2
    assert [start for _, start, _ in found] == pytest.approx([0.5, 1, 1.5, 3, 3.5], abs=tolerance)


@pytest.mark.parametrize("extension", CODECS)
def test_every_format_is_read_whole_and_without_a_false_alarm(tmp_path, extension):
    rate = 48_000 if extension == "wma" else RATE
    path = encode(
        tmp_path / f"a.{extension}", CODECS[extension], speech(*WORDS, 1, rate=rate), rate=rate
    )
    decoded = audio.decode(path)
    assert_heard(decoded.channels[0])
    assert decoded.damage == []


@pytest.mark.parametrize(
    "gains", [(1, -1), (0, 1), (0, 0, 1, 0, 0, 0), (1,) * 8, (0.001,)], ids=str
)
def test_no_layout_or_level_loses_speech(tmp_path, gains):
    soundfile.write(
        tmp_path / "a.wav", np.outer(speech(*WORDS, rate=96_000), gains), 96_000, "FLOAT"
    )
    assert_heard(load_audio(tmp_path / "a.wav"), tolerance=0.02)


def test_tracks_stay_apart_and_keep_their_start(tmp_path):
    path = encode(tmp_path / "a.mkv", "flac", speech(("anna", 14)), speech(("boris", 1)), delay=5)
    first, second = audio.decode(path).channels
    assert (len(beeps(first)), beeps(second)) == (14, [("boris", 5.5, 5.9)])
    assert audio.decode(path).damage == []


def test_the_rate_may_change_in_mid_stream(tmp_path):
    parts = [
        encode(tmp_path / f"{r}.aac", "aac", speech(*WORDS, rate=r), rate=r) for r in (44_100, RATE)
    ]
    (tmp_path / "a.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    found = beeps(load_audio(tmp_path / "a.aac"))
    assert [voice for voice, _, _ in found] == (["anna"] * 3 + ["boris"] * 2) * 2


def noisy_minute():
    samples = speech(55, ("clara", 1), 4)
    return samples + np.random.default_rng(0).normal(0, 0.005, len(samples))


@pytest.mark.parametrize("extension", ["mp3", "flac", "opus", "m4a", "mka", "ts", "aac", "avi"])
def test_speech_after_damage_keeps_its_time(tmp_path, extension):
    path = encode(tmp_path / f"a.{extension}", CODECS[extension], noisy_minute())
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + len(data) // 10] = bytes(len(data) // 10)
    path.write_bytes(data)
    decoded = audio.decode(path)
    assert decoded.damage == [pytest.approx((30, 36), abs=5)]
    assert beeps(decoded.channels[0])[-1][1] == pytest.approx(55.5, abs=2)


@pytest.mark.parametrize("extension", ["mp3", "flac", "webm"])
def test_a_lost_ending_is_damage(tmp_path, extension):
    path = encode(tmp_path / f"a.{extension}", CODECS[extension], noisy_minute())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert audio.decode(path).damage == [pytest.approx((30, 60.5), abs=3)]


def test_a_wav_that_is_shorter_than_its_header_says_is_damaged_unless_it_was_streamed(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", speech(9.5), RATE, "PCM_16")
    path.write_bytes(data := path.read_bytes()[: 4 * 2 * RATE])
    assert audio.decode(path).damage == [pytest.approx((4, 10), abs=0.1)]
    for size in (b"\xff\xff\xff\xff", b"\x24\xf0\xff\x7f"):
        path.write_bytes(data[:4] + size + data[8:40] + size + data[44:])
        assert audio.decode(path).damage == []


@pytest.mark.parametrize(("extension", "rate"), [("mp3", RATE), ("mp3", 44_100), ("ogg", 48_000)])
def test_joined_recordings_are_read_whole_and_without_a_false_alarm(tmp_path, extension, rate):
    parts = []
    for voice, own_rate in (("anna", RATE), ("boris", rate), ("clara", RATE)):
        path, samples = tmp_path / f"{voice}.{extension}", speech((voice, 3), rate=own_rate)
        if extension == "ogg":
            soundfile.write(path, samples, own_rate)
        else:
            encode(path, "mp3", samples, rate=own_rate)
        parts.append(path.read_bytes())
    path.write_bytes(b"".join(parts))
    decoded = audio.decode(path)
    assert decoded.damage == []
    assert [(voice, round(start)) for voice, start, _ in beeps(decoded.channels[0])[1::3]] == [
        ("anna", 1),
        ("boris", 3),
        ("clara", 5),
    ]


@pytest.mark.parametrize("extension", ["mka", "mp4", "ts"])
def test_a_clock_that_starts_at_a_hundred_hours_changes_nothing(tmp_path, extension):
    offset = {"output_ts_offset": "360000"}
    path = encode(tmp_path / f"a.{extension}", "aac", speech(*WORDS), options=offset)
    assert audio.probe_duration(path) == pytest.approx(4, abs=0.3)
    assert audio.decode(path).damage == []
    assert_heard(load_audio(path))


def test_a_wav_that_outgrew_its_header_is_read_to_the_end(tmp_path):
    samples = np.int16(speech(*WORDS) * 32767)
    soundfile.write(tmp_path / "a.wav", samples[:RATE], RATE)
    with (tmp_path / "a.wav").open("ab") as file:
        file.write(samples[RATE:].tobytes())
    assert_heard(load_audio(tmp_path / "a.wav"))


def test_tags_in_an_old_encoding_and_trailing_rubbish_do_no_harm(tmp_path):
    path = encode(tmp_path / "a.mp3", "mp3", speech(*WORDS, 60))
    tag = (b"TAG" + "Планёрка".encode("cp1251")).ljust(128, b"\0")
    path.write_bytes(path.read_bytes() + b"picture" * 2000 + tag)
    assert_heard(load_audio(path))
    assert audio.decode(path).damage == []


def test_a_track_with_no_decoder_is_passed_over(tmp_path):
    path = encode(tmp_path / "a.mka", "flac", speech(("clara", 9)), speech(*WORDS))
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_NONE", 1))
    assert_heard(load_audio(path))
    assert audio.decode(path).damage == []


@pytest.mark.parametrize(
    ("content", "said"),
    [(b"", "empty"), (b"agenda", "not a recording"), (b"WEBVTT\n\n", "no audio track")],
)
def test_unreadable_files_give_a_cause(tmp_path, content, said):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(RecordingError, match=said):
        audio.decode(tmp_path / "a.wav")


def test_over_a_day_is_refused_with_or_without_a_stated_length(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", np.zeros(25 * 3600), 1)
    with pytest.raises(RecordingError, match="24 hours"):
        audio.decode(tmp_path / "a.wav")
    path = encode(tmp_path / "a.webm", "libopus", speech(9), options={"live": "1"})
    monkeypatch.setattr(audio.decoding, "MAX_HOURS", 5 / 3600)
    assert audio.probe_duration(path) == 0
    with pytest.raises(RecordingError, match="limit"):
        audio.decode(path)


@pytest.mark.parametrize("name", ["a.mp3", "a.m3u8"])
def test_a_playlist_opens_no_file_and_no_address(tmp_path, monkeypatch, name):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)

    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "secret.ts", "aac", speech(*WORDS))
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"
        address = f"http://127.0.0.1:{server.server_port}/a.ts"
        for text in (
            hls.format(address),
            hls.format("secret.ts"),
            "ffconcat version 1.0\nfile secret.ts",
        ):
            (tmp_path / name).write_text(text)
            with pytest.raises(RecordingError):
                audio.decode(tmp_path / name)
        server.shutdown()
    assert requests == []
