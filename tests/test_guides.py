"""Each guide for a new user works as it is printed. A test leaves a fresh picture for it in `tmp_path`."""

import pytest

from tests.support.browser import browser_page
from tests.support.guide import Reader
from tests.support.processes import ROOT


@pytest.fixture(scope="module")
def page():
    with browser_page(width=1200, height=760) as page:
        yield page


@pytest.mark.parametrize("name", ["refund-desk", "on-call-alert", "coding-agent-and-pipeline"])
def test_a_new_user_can_follow_the_guide(name, page, tmp_path):
    guide = ROOT / "docs" / "guides" / f"{name}.md"
    Reader(tmp_path, page).follow(guide)
    assert (tmp_path / f"{name}.png").exists()
    assert guide.with_suffix(".png").stat().st_size < 150_000
