"""Checking a helper call against the tool that it names."""

from collections.abc import Iterator, Sequence

from bot.config.checks import schemas
from bot.config.checks.known_tools import KnownTools
from bot.config.document import Place
from bot.rules.helper_call import HelperCall
from bot.text.spelling import suggest
from bot.tools import Tool


def helper_problems(
    helper: HelperCall, known: KnownTools, offering: Sequence[Tool] | None = None
) -> Iterator[tuple[Place, str]]:
    """Give each mistake, with its place inside the helper call.

    `offering` has the tools whose calls pass their arguments on to it. It is empty if they are not known, and None
    if the helper gets only its own `args`.
    """
    tool = known.by_name.get(helper.tool)
    if tool is None:
        if not known.may_be_unlisted(helper.tool):
            yield (
                ("tool",),
                f"{helper.tool!r} is not a tool. {suggest(helper.tool, known.by_name) or 'Define it first.'}",
            )
        return
    if unsafe := helper.why_unsafe(tool):
        yield ("tool",), f"{unsafe}."
    unknown = [name for name in helper.args if not schemas.may_take(tool, name)]
    for name in unknown:
        yield ("args", name), schemas.not_an_argument(name, [tool])
    if unknown:
        return  # A misspelt argument would also be a missing one.
    for name in tool.parameters.get("required", ()):
        lacking = [each.name for each in offering or () if not schemas.may_take(each, name)]
        if name not in helper.args and (offering is None or lacking):
            source = f", which {lacking[0]} does not have" if lacking else ""
            yield (), f"{tool.name} needs the argument {name!r}{source}. Give it under `args`."
