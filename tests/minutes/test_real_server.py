"""The protocol, against llama.cpp. So small a model says little about the minutes' quality."""

from pathlib import Path

import pytest
from helpers import say, transcript

from transcriber import to_text
from transcriber.minutes import read_minutes
from transcriber.minutes.client import Server, TooLongError
from transcriber.minutes.prompt import schema
from transcriber.saved import TranscriptFiles

pytestmark = pytest.mark.models

TURNS = [
    ("Anna", "Good morning. Let us start with the release. Is everything ready for Friday?"),
    ("Boris", "Almost. The tests are passing, but we still have to update the manual."),
    ("Anna", "Then we agree to move the release to Monday. Can you update the manual?"),
    ("Boris", "Yes, I will update the manual tomorrow. Who pays for the new server?"),
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    import llama
    from huggingface_hub import snapshot_download

    if not llama.SERVER:
        pytest.skip("needs llama-server")
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    llama.convert(Path(source), model := tmp_path_factory.mktemp("llama") / "small.gguf")
    with llama.serving(model, context=2048) as address:
        yield address


def test_minutes_cite_the_transcript(project, address):
    talk = transcript(*((name, say(text, 20 * n)) for n, (name, text) in enumerate(TURNS)))
    (path := project.recordings / "talk-transcript.md").write_text(to_text(talk), "utf-8")
    status, output = project.transcribe(path, "--minutes", "--llm", address)
    assert status == 0, output
    items = [one for one in read_minutes(TranscriptFiles(path)).entries if one.kind == "item"]
    assert items or "left out" in output  # which it is depends on the CPU's rounding
    for item in items:
        speaker, text = TURNS[int(item.start // 20)]
        assert (item.speaker, item.quote in text) == (speaker, True)


def test_the_context_is_found_and_a_longer_prompt_is_not_cut(address):
    server = Server(f"http://{address}/v1", None)
    assert server.context == 2048
    with pytest.raises(TooLongError):
        server.ask("word " * 3000, schema(), 100)
