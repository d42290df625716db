import pytest

from bot.sandbox.workspace import Workspace
from tests.sandbox.tiny_app import client, over_http, tiny_app


@pytest.fixture
def workspace():
    with Workspace() as workspace:
        yield workspace


@pytest.fixture
def slack(workspace):
    return client(workspace)


@pytest.fixture
def app(workspace):
    app = tiny_app(workspace)
    with over_http(app) as url:
        workspace.connect(url)
        yield app
