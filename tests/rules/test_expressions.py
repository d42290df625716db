import pytest

from bot.rules.cel import expressions
from bot.rules.cel.conditions import ConditionError

BODY = {"body": {"n": 3, "name": "{body.n}", "labels": {"b": True, "a": None}, "secret": "hunter2"}}


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("{body.n}", 3),
        ("{ body.n * 1.5 }", 4.5),
        ("{body.labels}", {"a": None, "b": True}),
        ("n={body.n} {body.labels}", 'n=3 {"a": null, "b": true}'),
        ("{body.name}", "{body.n}"),
        ("{{body.n}} {{{body.n}}}", "{body.n} {3}"),
        ('{ {"}": body.n}["}"] }', 3),
        ("", ""),
        ({"list": ["{body.n}", 1, None], "{key}": False}, {"list": [3, 1, None], "{key}": False}),
    ],
)
def test_a_whole_expression_keeps_its_type_and_a_longer_text_stays_text(template, filled):
    expressions.check_template(template, ("body",), "task")
    assert expressions.fill(template, BODY, "task") == filled


@pytest.mark.parametrize(
    ("text", "said"),
    [("{bdy.n}", "Did you mean 'body'"), ("{body.n", "never closed"), ("{}", "no expression"), ("{args.n}", "body")],
)
def test_a_mistake_is_found_without_values_and_names_its_field(text, said):
    with pytest.raises(ValueError, match=rf"in `args.a\[0\]`, .*{said}"):
        expressions.check_template({"a": [text]}, ("body",), "args")


@pytest.mark.parametrize("text", ["{body.labels[body.secret]}", "{int(body.secret)}", "x {body.secret * 2}"])
def test_a_failure_names_the_field_and_no_value(text):
    with pytest.raises(ConditionError, match=r"in `args.a`, ") as raised:
        expressions.fill({"a": text}, BODY, "args")
    assert "hunter2" not in str(raised.value)
