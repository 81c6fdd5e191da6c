import platformdirs
import pytest

from transcriber.errors import OptionError
from transcriber.settings import command_line_settings, keyword_settings, remote_host


def typed(text, folder):
    return command_line_settings(dict(pair.split("=") for pair in text.split()), folder)


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("", "diarize", False),
        ("diarize=0", "diarize", False),
        ("diarize=YES", "diarize", True),
        ("speakers=1", "diarize", True),
        ("speakers=2-4", "speakers", range(2, 5)),
        ("threads=0", "threads", 0),
        ("language=RU", "language", "ru"),
        ("language=pt-BR", "language", "pt"),
        ("language=zh_TW", "language", "zh-TW"),
        ("language=zh-CN", "language", "zh"),
        ("language=auto", "language", None),
        ("stride=10", "stride", 10),
        ("min_cluster_size=12", "min_cluster_size", 12),
        ("min_cluster_size=.01", "min_cluster_size", 0.01),
        ("formats=MD,json,srt", "formats", ("srt", "json", "md")),
        ("vocabulary=Dask,doit,", "vocabulary", ("Dask", "doit")),
        ("diarizer=sherpa embedding=titanet speakers=2", "embedding", "titanet"),
    ],
)
def test_values(tmp_path, text, name, value):
    assert getattr(typed(text, tmp_path), name) == value


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((pair, pair) for pair in ("speakers=0", "speakers=-1", "speakers=2.5", "speakers=")),
        *((pair, pair) for pair in ("threads=-1", "stride=0", "stride=11", "stride=1,5")),
        *((pair, pair) for pair in ("threshold=nan", "min_cluster_size=1.5", "force=maybe")),
        *((pair, pair) for pair in ("formats=pdf", "engine=vosk", "language=russian")),
        *((pair, pair) for pair in ("speakers=4-2", "speakers=0-2", "speakers=2-")),
        *((pair, "use an address") for pair in ("llm=ftp://a", "llm=localhost@a.invalid")),
        ("tracks=nowhere", "not a folder"),
        ("tracks=. speakers=2", "leave out speakers"),
        ("colour=1", "unknown option colour"),
        ("speakers=2 diarize=0", "diarize is off"),
        ("voices=nowhere", "not a folder"),
        ("force=1 update=1", "one of them"),
        ("diarize=1 diarizer=sherpa embedding=campplus", "give speakers or threshold"),
    ],
)
def test_bad_values_are_named(tmp_path, text, said):
    with pytest.raises(OptionError, match=said):
        typed(text, tmp_path)


def test_precedence(tmp_path):
    user = platformdirs.user_config_path("transcriber", False)
    assert user.is_relative_to(tmp_path.parent)  # and is not the real one
    user.mkdir(parents=True)
    (user / "config.toml").write_text('threads = 1\nmodel = "tiny"\nlanguage = "de"')
    (tmp_path / ".transcriber.toml").write_text('threads = 2\nmodel = "base"\noutput_dir = "out"')
    settings = typed("threads=3", tmp_path)
    assert (settings.threads, settings.model, settings.language) == (3, "base", "de")
    assert settings.output_dir == tmp_path / "out"
    assert keyword_settings({}).language is None


def test_a_stored_count_implies_diarization_unless_overruled(tmp_path):
    (tmp_path / ".transcriber.toml").write_text("speakers = 2")
    assert typed("", tmp_path).diarize
    assert typed("diarize=0", tmp_path).speakers is None


def test_a_word_in_quotes_can_be_replaced_though_it_names_an_option(tmp_path):
    (tmp_path / ".transcriber.toml").write_text('[replace]\n"model" = "module"\n')
    assert typed("", tmp_path).replace == {"model": "module"}


def test_a_config_saved_by_notepad(tmp_path):
    text = '\ufefflanguage = "RU"\r\n[replace]\r\n"даск" = "Dask"\r\n'
    (tmp_path / ".transcriber.toml").write_bytes(text.encode())
    settings = typed("", tmp_path)
    assert (settings.language, settings.replace) == ("ru", {"даск": "Dask"})


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"diarize = true", "only be set in the command line"),
        (b"scheduler = 'tcp://127.0.0.1:1'", "only be set in the command line"),
        (b"modle = 'tiny'", "unknown option modle"),
        (b"language = ru", "line 1"),
        (b"threads = true", "threads=True"),
        (b"[replace]\na = 'b'\nthreads = 2", "replace"),
        (b"[replace]\na = 'b'\nlanguage = 'ru'", "language.*above"),
        (rb'output_dir = "notes\transcripts"', "backslashes"),
        (rb'output_dir = "notes\t"', "backslashes"),
        (rb'output_dir = "C:\Users\me"', "backslashes"),
        (b'[replace]\na = "b\\n"', "backslashes"),
        ("language = 'ru'".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_config_is_named(tmp_path, content, said):
    (tmp_path / ".transcriber.toml").write_bytes(content)
    with pytest.raises(OptionError, match=f"transcriber.toml.*{said}"):
        typed("", tmp_path)


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("llm=localhost:8080", "http://localhost:8080/v1"),
        ("llm=http://[::1]:1234/v1/chat/completions", "http://[::1]:1234/v1"),
        ("llm=https://llm.invalid/team/v1/", "https://llm.invalid/team/v1"),
    ],
)
def test_the_address_of_the_language_model(tmp_path, given, address):
    assert typed(given, tmp_path).llm == address


@pytest.mark.parametrize(
    "line",
    [
        "llm = 'llm.invalid:8080'",
        "llm = 'http://localhost.invalid'",
        "llm = 'http://127.0.0.1.invalid'",
        "llm_model = 'big:120b-cloud'",
    ],
)
def test_only_the_user_can_send_text_off_the_machine(tmp_path, line):
    (tmp_path / ".transcriber.toml").write_text(line)
    with pytest.raises(OptionError, match="would send text to"):
        typed("minutes=1", tmp_path)
    assert typed("llm=other.invalid llm_model=m", tmp_path).llm == "http://other.invalid/v1"
    (user := platformdirs.user_config_path("transcriber", False)).mkdir(parents=True)
    (tmp_path / ".transcriber.toml").rename(user / "config.toml")
    settings = typed("minutes=1", tmp_path)
    assert remote_host(settings.llm, settings.llm_model)
