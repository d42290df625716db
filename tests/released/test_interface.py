"""A program, config or script that was written for a release works with today's code."""

import json

import pytest

from tests.released import interface
from tests.released.installation import RELEASES
from tests.released.python_interface import describe_call
from tests.released.service_interface import describe_schema


@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASES.iterdir()))
def test_every_released_name_parameter_key_variable_flag_and_route_is_still_there(release, tmp_path):
    released = json.loads((RELEASES / release / "interface.json").read_text())
    breaks = interface.breaks(released, interface.describe(tmp_path))
    assert not breaks, "\n".join([f"This breaks what {release} released:", *breaks])


@pytest.mark.parametrize(
    ("today", "is_break"),
    [
        pytest.param(lambda a, b=1, new=0, *, c=2, newer=0: None, False, id="optional parameters added"),
        pytest.param(lambda a=0, b=1, c=2: None, False, id="less is demanded"),
        pytest.param(lambda a, b=1: None, True, id="removed"),
        pytest.param(lambda z, b=1, *, c=2: None, True, id="renamed"),
        pytest.param(lambda a, new=0, b=1, *, c=2: None, True, id="moved"),
        pytest.param(lambda a, *, b=1, c=2: None, True, id="now only by keyword"),
        pytest.param(lambda a, /, b=1, *, c=2: None, True, id="now only by position"),
        pytest.param(lambda a, b=5, *, c=2: None, True, id="another default"),
        pytest.param(lambda a, b=1, *, c=2, new: None, True, id="required parameter added"),
    ],
)
def test_a_function_may_gain_but_not_lose_or_demand(today, is_break):
    released = describe_call(lambda a, b=1, *, c=2: None)
    assert bool(interface.breaks({"f": released}, {"f": describe_call(today)})) == is_break


@pytest.mark.parametrize(
    ("rule", "is_break"),
    [
        pytest.param({"properties": {"action": {"enum": ["ask", "deny"]}, "new": {}}}, False, id="additions"),
        pytest.param({"anyOf": [{"properties": {"action": {"enum": ["ask"]}}}, {"items": {}}]}, False, id="new shape"),
        pytest.param({"properties": {"verb": {"enum": ["ask"]}}}, True, id="renamed"),
        pytest.param({"properties": {"action": {"enum": ["deny"]}}}, True, id="value removed"),
        pytest.param({"properties": {"action": {"enum": ["ask"]}}, "required": ["action"]}, True, id="now required"),
        pytest.param({"properties": {"action": {"enum": ["ask"], "default": "ask"}}}, True, id="another default"),
        pytest.param({"type": "string"}, True, id="no longer a section"),
    ],
)
def test_a_section_may_gain_but_not_lose_or_demand(rule, is_break):
    def config_with(rule):
        return describe_schema("config", {"properties": {"rules": {"items": rule}}}, {})

    released = config_with({"properties": {"action": {"enum": ["ask"]}}})
    assert bool(interface.breaks(released, config_with(rule))) == is_break
