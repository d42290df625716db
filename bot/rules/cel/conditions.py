"""A rule's `when`: a CEL condition. It gives true, false or a ConditionError, and never guesses."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import pairwise
from typing import Any
from zoneinfo import available_timezones

from bot.rules.cel import operators, syntax, times
from bot.rules.channels import is_conversation_id
from bot.rules.people import is_service, is_user_id
from bot.text.spelling import closest

_TEXT_VARIABLES = ("tool", "agent", "requester", "channel")
VARIABLES = ("args", *_TEXT_VARIABLES, "now")
SOME_TIME = datetime(2000, 1, 1, tzinfo=UTC)
"""Stands for `now` where a condition is only being tried."""
_MACROS = ("all", "exists", "exists_one", "map", "filter")
_TYPES = ("int", "uint", "double", "string", "bool", "bytes", "list", "map", "null_type")
_ADDED: dict[str, Callable[..., Any]] = {
    "lowerAscii": lambda text: str.encode(text).lower().decode(),
    "upperAscii": lambda text: str.encode(text).upper().decode(),
    "trim": str.strip,
}
_CORRECTED = {syntax.STAND_INS[name]: own for name, own in {"size": len, **times.ACCESSORS}.items()}
_FUNCTIONS = (
    *("size", "contains", "startsWith", "endsWith", "matches", *_ADDED, "has", *_MACROS),
    *("int", "uint", "double", "string", "bytes", "type", "dyn", "timestamp", "duration"),
    *times.ACCESSORS,
)
_INSTEAD = {"and": "&&", "or": "||", "not": "!", "=": "==", "&": "&&", "|": "||", "“": '"', "‘": "'"}
_ELSEWHERE = {"len": "size", "lower": "lowerAscii", "upper": "upperAscii", "float": "double", "None": "null"}
_MOST_TOKENS = 2000
_MOST_OPERATORS = 200
_TOO_DEEP = "this is nested too deeply. Split it over several rules"


class ConditionError(ValueError):
    """A condition could not be evaluated. The message holds no argument's value, since that may be a secret."""


class WrongKind(ConditionError):
    """A condition that would fail for any values of these kinds."""


@dataclass(frozen=True)
class Condition:
    source: str
    rewritten: str
    operations: tuple[syntax.Operation, ...]
    variables: frozenset[str]

    @property
    def arguments(self) -> list[str]:
        """The arguments that it names, as `args.x`, `args["x"]` or `"x" in args`."""
        return list(dict.fromkeys(name for name in self._uses_of_args if name is not None))

    def reads(self, argument: str) -> bool:
        """Whether an argument can matter to it: it is named, or `args` is used as a whole."""
        return argument in self._uses_of_args or self.reads_all_arguments

    @property
    def reads_all_arguments(self) -> bool:
        return None in self._uses_of_args

    @cached_property
    def _uses_of_args(self) -> list[str | None]:
        words = ["", *syntax.tokens(self.source), "", "", ""]
        return [_argument_at(words, at) for at, word in enumerate(words) if word == "args" and words[at - 1] != "."]

    @property
    def unknown_zones(self) -> list[str]:
        """The time zones that it names, and that do not exist."""
        words = syntax.tokens(self.source)
        calls = zip(words, words[2:], words[3:], strict=False)
        named = [zone for name, first, end in calls if name in times.ACCESSORS and end == ")" for zone in _texts(first)]
        return [zone for zone in named if times.find_zone(zone) is None]

    def compared_with(self, name: str) -> Iterator[str]:
        """The texts that a variable, or `args.x`, is tested for being."""
        for each in self.operations:
            if each.sign in ("==", "!=", "in") and name in (each.left, each.right):
                parts = syntax.tokens(each.right if each.left == name else each.left)
                if all(part in "[,]" or _texts(part) for part in parts):
                    yield from (text for part in parts for text in _texts(part))


def check(source: str) -> str:
    """Give a condition in its tidied form. Raises ValueError if it could never work, whatever the tool."""
    source = source.strip()
    source = source.lower() if source.lower() in ("true", "false") else source
    condition = parse(source)
    searched = re.findall(r"""(?<![\w.])channel\.\w+\(["']\^?(#[^"']*)""", condition.rewritten)
    for text in (*condition.compared_with("channel"), *searched):
        if text and not is_conversation_id(text):
            raise ValueError(
                f"`channel` is the channel's id, such as C012AB3CD, so it is never {text!r}. "
                "In Slack, the id is at the foot of the channel's details"
            )
    for text in condition.compared_with("requester"):
        if text and not (is_user_id(text) or is_service(text)):
            raise ValueError(
                f"`requester` is a user id, such as U012AB3CD, or service:NAME, so it is never {text!r}. "
                "In Slack, open the profile and choose Copy member ID"
            )
    for pattern in re.findall(rf"\.matches\(({syntax.STRING})\)", condition.rewritten):
        evaluate(f'"".matches({pattern})', {})
    if "now" in condition.variables and condition.unknown_zones:
        zone = condition.unknown_zones[0]
        near = closest(zone, available_timezones())
        raise ValueError(f"{zone!r} is no time zone. Write {near or 'one such as Europe/Berlin, UTC or +09:00'}")
    if condition.variables <= {"now"}:
        holds(source, {"now": SOME_TIME})
    return source


@cache
def parse(source: str, variables: tuple[str, ...] = VARIABLES) -> Condition:
    """Read a condition. Raises ValueError for bad syntax, and for an unknown function or variable."""
    words = syntax.tokens(source)
    if not words:
        raise ValueError("this is empty. Write a condition such as args.amount <= 50, or remove it")
    # The library's parser is recursive, and running out of stack would end the process.
    signs = [word for word in words if not re.match(r"[\w\"',)\]}]", word)]
    if len(words) > _MOST_TOKENS or len(signs) > _MOST_OPERATORS:
        raise ValueError("this is too long. Split it over several rules")
    program = _compile(source, words)
    _check_names(program, words, variables)
    _check_fields(words)
    try:
        rewritten, operations = syntax.rewrite(source)
        _program(rewritten)
    except (RecursionError, ValueError):
        raise ValueError(_TOO_DEEP) from None
    return Condition(source, rewritten, tuple(operations), frozenset(program.variables()) & frozenset(variables))


def holds(source: str, variables: Mapping[str, Any], names: tuple[str, ...] = VARIABLES) -> bool:
    """Whether a condition is true of these variables. Raises ConditionError where it has no sure answer."""
    result = evaluate(parse(source, names).rewritten, variables)
    if not isinstance(result, bool):
        raise WrongKind("it gives neither true nor false. Write a comparison, such as args.amount <= 50")
    return result


def evaluate(rewritten: str, variables: Mapping[str, Any]) -> Any:
    """The value of a Condition's `rewritten`, or of one of its operations."""
    faults: list[Exception] = []

    def apply(sign: str, left: Any, right: Any) -> Any:
        try:
            return operators.apply(sign, left, right)
        except Exception as error:
            faults.append(error)  # The library turns it into text, and drops it if the rest decides the answer.
            raise

    try:
        given = {**variables, "args": dict(variables.get("args", {})), **_ADDED, **_CORRECTED, syntax.APPLY: apply}
        # Handing a value or a function to the library takes longer than most conditions do.
        needed = {name: operators.exact(given[name]) for name in _words(rewritten).intersection(given)}
        return _program(rewritten).execute(needed)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the library's Rust is no Exception.
        raise _reworded(faults[0] if faults and syntax.APPLY in str(error) else error, rewritten) from None


@cache
def _words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))


@cache
def _program(source: str) -> Any:
    import cel  # It takes over half a second, so only a config that needs it pays.

    return cel.compile(source)


def _compile(source: str, words: list[str]) -> Any:
    try:
        return _program(source)
    except ValueError as error:
        if re.search("recursion|nesting", str(error).partition("ERROR:")[2].partition("\n")[0], re.IGNORECASE):
            raise ValueError(_TOO_DEEP) from None
        at = re.search(r"<input>:(\d+):(\d+)", str(error))
        where = f" at character {at[2]}{'' if at[1] == '1' else f' of its line {at[1]}'}" if at else ""
        hints = [f"Write {_INSTEAD[word]} instead of {word}" for word in words if word in _INSTEAD]
        hint = hints[0] if hints else 'Write a condition such as args.amount <= 50 && args.currency == "EUR"'
        raise ValueError(f"this cannot be read as CEL{where}. {hint}") from None


def _check_names(program: Any, words: list[str], variables: tuple[str, ...]) -> None:
    """Raise ValueError for a function or a variable that does not exist."""
    for name in (word for word, after in pairwise(words) if after == "(" and word.isidentifier()):
        if name not in (*_FUNCTIONS, "in"):
            raise ValueError(f"there is no function {name!r}. {_hint(name, _FUNCTIONS)}")
    bound = {words[at + 2] for at, word in enumerate(words[:-2]) if word in _MACROS and words[at + 1] == "("}
    known = {*variables, *bound, *(_TYPES if "type" in program.functions() else ())}
    if unknown := set(program.variables()) - known:
        name = min(unknown)
        fix = f"Write args.{name} for an argument, or put" if "args" in variables else "Put"
        otherwise = f"{fix} text in quotes. There are: {', '.join(variables)}"
        raise ValueError(f"there is no variable {name!r}. {_hint(name, (*variables, 'true', 'false'), otherwise)}")


def _check_fields(words: list[str]) -> None:
    """Raise ValueError for a field of a variable that has none, such as `requester.email`."""
    bare = " ".join(word for word in words if not re.fullmatch(syntax.STRING, word, re.DOTALL))
    if dotted := re.search(rf"(?<!\. )\b({'|'.join(_TEXT_VARIABLES)}) \. (\w+)\b(?! \()", bare):
        raise ValueError(f"`{dotted[1]}` is plain text, so it has no {dotted[2]!r}. Compare `{dotted[1]}` itself")
    if dotted := re.search(r"(?<!\. )\bnow \. (\w+)\b(?! \()", bare):
        raise ValueError(f'`now` has no {dotted[1]!r}. Write a function, such as now.getHours("Europe/Berlin")')


def _reworded(error: BaseException, rewritten: str) -> ConditionError:
    """Put an error in our own words. The library's messages quote values, so none is passed on."""
    if isinstance(error, operators.Unanswerable):
        return WrongKind(str(error))
    if isinstance(error, KeyError):
        # In args.limits[args.password], the missing key is itself a value.
        written = {text for word in syntax.tokens(rewritten) for text in _texts(word) or [word]}
        key = error.args[0] if error.args else None
        if isinstance(key, str) and key in written:
            return ConditionError(f"there is no key {key!r}. Test for it first with has(), or narrow the rule's `tool`")
        return ConditionError("a key that it looks up is missing. Test for it first with `in`")
    if isinstance(error, IndexError):
        return ConditionError("a list has no item at that index. Test its size() first")
    if isinstance(error, ArithmeticError):
        return ConditionError("it divides by zero, or a number is out of range")
    said = str(error)
    if "not a valid regex" in said:
        return ConditionError("the pattern in matches() is not a regular expression. Look-around is not supported")
    if "Conversion Error" in said:
        return ConditionError("an argument holds text that is not valid Unicode")
    named = re.match(r"(?:Function|Undefined variable or function:) '(?:sayso_)?(\w+)'", said)
    if named and named[1] in _FUNCTIONS:
        return ConditionError(f"{named[1]}() cannot take the value that it was given")
    if isinstance(error, TypeError):
        return ConditionError("a value is null, or otherwise not of the kind that it is used as")
    return ConditionError(f"it failed with {type(error).__name__}")


def _argument_at(words: list[str], at: int) -> str | None:
    """The argument that the `args` at this position is used for. None if that could be any of them."""
    sign, name, after = words[at + 1 : at + 4]
    if sign == "." and after != "(":
        return name
    if sign == "[" and after == "]":
        return next(iter(_texts(name)), None)
    if words[at - 1] == "in" and sign not in (".", "[") and words[at - 3] != "+":
        return next(iter(_texts(words[at - 2])), None)
    return None


def _texts(token: str) -> list[str]:
    """What a plain string literal says."""
    return [match[2]] if (match := re.fullmatch(r"""(["'])([^\\"']*)\1""", token)) else []


def _hint(name: str, choices: tuple[str, ...], otherwise: str = "") -> str:
    near = _ELSEWHERE.get(name) or closest(name, choices, 0.75)
    return f"Did you mean {near!r}?" if near else otherwise or f"Use one of: {', '.join(choices)}"
