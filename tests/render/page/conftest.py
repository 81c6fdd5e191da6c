from dataclasses import replace

import pytest
import soundfile
from browsers import browser, tab_at, talk  # noqa: F401
from tones import RATE, speech

from transcriber import to_bytes


@pytest.fixture
def show(tab_at, tmp_path):  # noqa: F811
    """Writes a recording, and its page in another folder, and opens that."""

    def show(transcript, name="a #1?.wav"):
        source, path = tmp_path / name, tmp_path / "out" / "a.html"
        soundfile.write(source, speech(29.5), RATE)
        path.parent.mkdir()
        path.write_bytes(to_bytes(replace(transcript, source=source), "html", path.parent))
        return tab_at(path.as_uri())

    return show
