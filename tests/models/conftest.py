import pytest

from bot.models import transport
from tests.support.model_server import STYLES, ModelServer


@pytest.fixture(autouse=True)
def sleeps(monkeypatch):
    waits = []
    monkeypatch.setattr(transport, "sleep", waits.append)
    return waits


@pytest.fixture
def server():
    with ModelServer(lambda task, results: "Done.") as server:
        yield server


@pytest.fixture(params=STYLES)
def style(request):
    return request.param
