"""Checking a rule's `preview` and `recheck` against the tools."""

from collections.abc import Iterator, Sequence

from bot.config.checks import schemas
from bot.config.checks.helper_calls import helper_problems
from bot.config.checks.known_tools import KnownTools
from bot.config.document import Place
from bot.rules.rules import Rule
from bot.tools import Tool


def preview_problems(rule: Rule, covered: Sequence[Tool], known: KnownTools) -> Iterator[tuple[Place, str]]:
    """Give each mistake, with its place inside the rule. `covered` has the rule's tools, if all are known."""
    if rule.preview is None:
        if rule.recheck is not True and covered and not any(tool.has_preview for tool in covered):
            yield ("recheck",), "There is no preview for 'recheck' to compare. Add `preview`, or remove it."
        return
    if rule.preview.safe and not rule.preview.args and rule.preview.tool in rule.tool:
        fix = "Give what makes it a dry run, such as `args: {dry_run: true}`."
        yield ("preview",), f"This preview would make the very call that awaits approval. {fix}"
    for place, problem in helper_problems(rule.preview, known, offering=covered):
        yield ("preview", *place), problem
    for name in rule.preview.arguments_read:
        if schemas.is_unknown_argument(name, covered):
            yield ("preview", "args"), schemas.not_an_argument(name, covered)
