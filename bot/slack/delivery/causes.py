"""Telling Slack's refusal of one message from trouble that passes, or that only an admin can mend."""

from bot.slack.api import BAD_TOKEN, NOT_INSTALLED, SlackError
from bot.slack.manifest import lacks_scope

FAULT = "fault"
"""The cause that is logged and counted for an exception in Sayso itself."""

_TRY_LATER = {
    "fatal_error",
    "internal_error",
    "org_login_required",
    "rate_limited",
    "ratelimited",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
}
_FAILED_HALF_WAY = {"fatal_error", "internal_error"}
_NEEDS_AN_ADMIN = BAD_TOKEN | {"missing_scope", NOT_INSTALLED}


def is_refusal(error: SlackError) -> bool:
    """Whether Slack said no to this message in this place. A code that Sayso does not know counts as that."""
    passes = error.code in _TRY_LATER or error.is_unanswered
    return not passes and error.code not in _NEEDS_AN_ADMIN


def may_have_taken_effect(error: SlackError) -> bool:
    """Whether Slack may have carried out the call, although it failed."""
    return error.is_unanswered or error.code in _FAILED_HALF_WAY


def why_no_upload(cause: str) -> str:
    """Say in plain text why Slack did not take a file, and what would help."""
    if cause == "missing_scope":
        return lacks_scope("files:write")
    if cause == "not_in_channel":
        return "Slack takes files only in channels that Sayso has been invited to."
    return f"Slack did not take it ({cause})."
