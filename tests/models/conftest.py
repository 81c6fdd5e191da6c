import pytest
from loopback_hub import Hub, serving


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Pauses between tries take no time, and are kept in `pauses`."""
    with serving(Hub()) as server:
        server.pauses = []
        template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.address)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(tmp_path / "token"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.setattr("transcriber.models.connection.sleep", server.pauses.append)
        monkeypatch.setattr("transcriber.models.hub._REPORT_SECONDS", 0)
        yield server
