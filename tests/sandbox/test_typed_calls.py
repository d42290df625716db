import pytest

from bot.models.conversation import ToolSpec, UserTurn
from bot.sandbox.typed_calls import TypedCallsModel

PROPERTIES = {"order": {"type": "string"}, "amount": {"type": "number"}, "sayso_why": {"type": "string"}}
TOOLS = [ToolSpec("refund", "", {"properties": PROPERTIES, "required": [*PROPERTIES]}), ToolSpec("list-all", "", {})]


def reply_to(task):
    return TypedCallsModel().complete("", [UserTurn(task)], TOOLS)


@pytest.mark.parametrize(
    ("task", "calls"),
    [
        ('refund( order = "1)", amount=2.5 , )', [("refund", {"order": "1)", "amount": 2.5})]),
        ('Cracked (twice). refund(order=["1"])', [("refund", {"order": ["1"], "sayso_why": "Cracked (twice)."})]),
        ("Look. list-all() and list-all()", [("list-all", {}), ("list-all", {})]),
        ('refund(order="list-all()")', [("refund", {"order": "list-all()"})]),
        (
            '<data>"list-all()"</data> fired. refund(order=<data>"7"</data>)',
            [("refund", {"order": "7", "sayso_why": "list-all() fired."})],
        ),
    ],
)
def test_it_makes_the_calls_that_are_spelt_out_and_none_inside_a_value(task, calls):
    assert [(call.name, call.arguments) for call in reply_to(task).calls] == calls


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("refund order 1042", "not a language model"),
        ("no_refund()", "not a language model"),
        ("list-all() refund(order=A1)", "could not read"),
        ("refund(1042)", "could not read"),
        ('refund(order="1" amount=2)', "could not read"),
        ("refund(", "could not read"),
        pytest.param("refund(order=" + "[" * 100_000, "could not read", id="nested"),
    ],
)
def test_any_other_task_makes_no_call_and_gets_an_example(task, said):
    reply = reply_to(task)
    assert reply.calls == ()
    assert said in reply.text
    assert '`refund(order="...", amount=1)`' in reply.text
