from types import SimpleNamespace

import pytest

from bot.rules.cel import conditions
from bot.rules.cel.conditions import ConditionError, check, holds

ARGS = {
    "n": 49,
    "x": 0.1,
    "decimal": "900.00",
    "other": "1E+3",
    "huge": 2**64 + 1,
    "vast": 10**400,
    "none": None,
    "yes": True,
    "word": "hunter2",
    "odd": "é\0b",
    "tags": ["a", "b"],
    "limits": {"a": 1},
}
FACTS = {"args": ARGS, "tool": "refund", "agent": "support", "requester": "U1", "channel": "C1"}


@pytest.mark.parametrize(
    "source",
    [
        "args.n <= 50.0 && args.x < 1 && args.n == 49.0",
        "args.x * 3 == 0.3 && args.n * 1.5 == 73.5 && args.n / 2 == 24.5 && args.n % 2 == 1",
        "1 + 2 * 3 - 4 - -1 == 4 && -args.n == -49 && -(1 + 1) * 2 == -4 && 1e3 == 0x3E8 && 1u < 1.5",
        "args.decimal == 900 && args.decimal > 50 && args.other > 999.5 && args.decimal in [1, 900]",
        "args.decimal * 2 + 1 == 1801 && double(args.decimal) < double(args.other)",
        "args.huge - 1 != args.huge && args.huge > 18446744073709551615u && args.vast > 1e300",
        "9007199254740993 > 9007199254740992.0",
        "args.none == null && args.none != 1 && args.n != null && !(args.none in ['a'])",
        "!(args.none != null && args.none > 1)",
        r"args.odd != 'é' && args.odd.size() == 3 && size(args.odd) == 3 && args.odd.endsWith('\x00b')",
        "args.tags.exists(t, t == 'b') && args.tags[2 - 1] + 'c' == 'bc' && args.tags == ['a', 'b',]",
        "'a' in args.limits && {'k': 1 + 1}['k'] == 2 && !has(args.absent) && type(args.n) == int",
        "(args.yes ? 1 + 1 : 3) == 2 // it's == 3\n && !args.yes == false",
        r"""'a == b' != "a\" < b" && r'\' + '''it's''' == '\\it\'s' && '//' != ''""",
        "' Prod '.trim().lowerAscii() == 'prod' && args.word.matches('^h.*[0-9]$')",
        "timestamp('2030-01-01T00:00:00Z') + duration('1h') > timestamp('2030-01-01T00:30:00Z')",
        "tool == 'refund' && agent.startsWith('sup') && requester in ['U1'] && channel == 'C1'",
    ],
)
def test_a_condition_means_what_it_reads_as(source):
    assert holds(check(source), FACTS) is True
    assert holds(f"!({source})", FACTS) is False


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("args.word != 5", "text on one side and a number"),
        ("args.word in [5]", "text on one side and a number"),
        ("args.yes == 'true'", "true and false without"),
        ("args.yes != 1", "true or false on one side"),
        ("args.tags != 'a'", "a list on one side"),
        ("args.none > 1", "args.x != null &&"),
        ("args.decimal > args.other", "double(a) > double(b)"),
        ("args.decimal + args.decimal > 1", "double(a) + double(b)"),
        ("args.decimal != '900'", "without quotes"),
        ("args.decimal > '1,000'", "without quotes"),
        ("double('nan') != 1", "NaN"),
        ("'a' in args.word", "contains"),
        ("args.absent > 1", "no key 'absent'"),
        ("args.limits[args.word] > 1", "a key that it looks up is missing"),
        ("args.tags[args.n] == 'a'", "no item"),
        ("args.n / 0 > 1", "divides by zero"),
        ("int(args.word) > 1", "int() cannot take"),
        ("timestamp(args.word) != null", "timestamp() cannot take"),
        ("args.n.lowerAscii() == 'a'", "lowerAscii() cannot take"),
        ("'a'.matches(args.word + '(')", "not a regular expression"),
        ("args.word", "neither true nor false"),
    ],
)
def test_what_has_no_sure_answer_is_an_error_that_holds_no_value(source, message, caplog, capfd):
    with pytest.raises(ConditionError) as caught:
        holds(check(source), FACTS)
    assert message in str(caught.value)
    everything = str(caught.value) + caplog.text + "".join(capfd.readouterr())
    assert "hunter2" not in everything and "900" not in everything


def test_a_lone_surrogate_and_a_panic_are_errors(monkeypatch):
    with pytest.raises(ConditionError, match="not valid Unicode"):
        holds("args.s != 'a'", {"args": {"s": "\ud800"}})

    def panic(_):
        raise type("PanicException", (BaseException,), {})("hunter2")

    monkeypatch.setattr(conditions, "_program", lambda _: SimpleNamespace(execute=panic))
    with pytest.raises(ConditionError, match=r"^it failed with PanicException$"):
        holds("args.s != 'a'", {})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (" ", "empty"),
        ("args.n = 1", "character 8. Write == instead of ="),
        ("args.a and args.b", "Write && instead of and"),
        ("amount > 1", "Write args.amount"),
        ("arg.amount > 1", "Did you mean 'args'?"),
        ("args.force == True", "Did you mean 'true'?"),
        ("args.s.startswith('a')", "Did you mean 'startsWith'?"),
        ("len(args.s) > 1", "Did you mean 'size'?"),
        ("args.s.matches('(')", "not a regular expression"),
        ("channel != '#ops'", "channel's id"),
        ("channel in ['C1', 'ops']", "never 'ops'"),
        ("channel.startsWith('#ops')", "channel's id"),
        ("channel.name == 'ops'", "plain text"),
        ("'dee@example.com' == requester", "user id"),
        ("50", "neither true nor false"),
        pytest.param("(" * 150 + "true" + ")" * 150, "nested too deeply", id="deep"),
        pytest.param("1 + " * 190 + "1 > 0", "nested too deeply", id="chained"),
        pytest.param("1 + " * 5000 + "1 > 0", "too long", id="long"),
    ],
)
def test_a_condition_that_could_never_work_is_refused_at_once(source, message):
    with pytest.raises(ValueError) as caught:
        check(source)
    assert message in str(caught.value)
