import pytest
from loopback_llm import LoopbackLLM


@pytest.fixture
def llm():
    yield (server := LoopbackLLM())
    server.close()
