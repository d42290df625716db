"""The rule keys `preview` and `recheck`. Pure."""

from typing import Annotated, Literal

from pydantic import PlainValidator

from bot.rules.cel import conditions
from bot.rules.helper_call import HelperCall
from bot.tools.outcomes import Output
from storage.records import Preview

CHANGED = "Its preview has changed since it was approved."

_VARIABLES = ("before", "after")


class PreviewCall(HelperCall):
    """A rule's `preview`: the helper call whose output a card shows."""

    on_error: Literal["ask", "refuse"] = "ask"


def _read_recheck(written: object) -> bool | str:
    if isinstance(written, bool):
        return written
    source = written.strip() if isinstance(written, str) else ""
    if source.lower() in ("true", "false"):
        return source.lower() == "true"
    if source.lower() in ("", "yes", "no", "on", "off") or not conditions.parse(source, _VARIABLES).variables:
        raise ValueError("write true, false, or a condition such as after.rows <= before.rows * 1.1")
    return source


Recheck = Annotated[bool | str, PlainValidator(_read_recheck, json_schema_input_type=bool | str)]


def why_ask_again(recheck: bool | str, before: Preview, after: Preview | None) -> str | None:
    """Why an approval that was given with `before` does not cover `after`. None if it does."""
    if recheck is False or (after is not None and after.digest == before.digest):
        return None
    if recheck is True or after is None or before.result is None or after.result is None:
        return CHANGED
    results = {"before": Output(before.result).value, "after": Output(after.result).value}
    try:
        return None if conditions.holds(recheck, results, _VARIABLES) else CHANGED
    except conditions.ConditionError as error:
        return f"{CHANGED} The rule's `recheck` could not be evaluated: {error}."
