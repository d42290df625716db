"""The dry run that a rule's `preview` names."""

import json

from bot.rules.facts import Facts
from bot.rules.preview import PreviewCall
from bot.runs.engine import Engine
from bot.runs.helper_call import call_helper
from bot.tools import Context
from bot.tools.outcomes import ErrorResult, Outage, Output
from bot.tools.preview import DryRun
from storage import redaction


def dry_run(engine: Engine, helper: PreviewCall, facts: Facts, ctx: Context) -> DryRun:
    """Make the helper call for the call that `facts` describes. Only an answer can refuse it, never an outage."""
    answered = call_helper(engine, helper, facts.variables, ctx, offered=facts.args)
    outcome = answered.outcome
    if isinstance(outcome, Output):
        value = outcome.value
        return DryRun.gave(redaction.conceal(value, answered.secrets), json.dumps({"result": value}, sort_keys=True))
    if isinstance(outcome, ErrorResult) and (outcome.is_refusal or helper.on_error == "refuse"):
        return DryRun.refused(outcome.why)
    # An error page often holds a time or a request's id, and people would be asked again for as long as it lasted.
    return DryRun.failed(outcome.why, same_as="outage" if isinstance(outcome, Outage) else None)
