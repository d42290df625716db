import pytest


@pytest.fixture
def database_url(tmp_path):
    """An empty database."""
    return f"sqlite:///{tmp_path / 'sayso.db'}"
