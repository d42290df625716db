"""The findings of `sayso rules replay`, as lines for a person."""

import json
from collections.abc import Iterator
from typing import Any

from bot.cli.rules.verdicts import counted, in_words

_LONGEST_EXAMPLE = 100


def describe(result: dict[str, Any]) -> Iterator[str]:
    if not result["calls"]:
        yield "The audit log has no calls in this period."
        return
    yield (
        f"{counted(result['calls'], 'call')}: {result['unchanged']:,} unchanged, {result['changed']:,} changed, "
        f"{result['not_judged']:,} not judged."
    )
    before, after = result["cards_before"], result["cards_after"]
    difference = f"{abs(after - before):,} {'more' if after > before else 'fewer'}" if after != before else "as many"
    yield f"Cards: {before:,} then, {after:,} under this config ({difference})."
    for group in result["changes"]:
        yield ""
        yield f"{counted(group['calls'], 'call')} of {group['tool']}: {in_words(group['before'])}"
        yield f"  would be {in_words(group['after'])}"
        if group["fault"]:
            yield f"  {group['fault']}"
        yield from (f"  {note}" for note in group["notes"])
        if group["were_declined"] and group["after"]["action"] == "allow":
            yield f"  People declined {group['were_declined']:,} of these, which would now run unasked."
        yield from _examples(group)
    for group in result["unjudged"]:
        yield ""
        yield f"{counted(group['calls'], 'call')} of {group['tool']} not judged: {group['why']}."
        yield from _examples(group)
    yield from (f"\nNote: {warning}" for warning in result["warnings"])


def _examples(group: dict[str, Any]) -> Iterator[str]:
    for example in group["examples"]:
        args = json.dumps(example["args"], ensure_ascii=False)
        cut = args if len(args) <= _LONGEST_EXAMPLE else f"{args[:_LONGEST_EXAMPLE]}…"
        yield f"    {example['at'][:16].replace('T', ' ')}  run {example['run']}  {cut}"
