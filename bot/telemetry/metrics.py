"""What this process counts. Labels come from the config or from Sayso, never from a person or a model."""

from prometheus_client import Counter, Gauge, Histogram

TIME_TO_ANSWER = Histogram(
    "sayso_time_to_answer_seconds",
    "From the opening of a Request to its end, by how it ended.",
    ["state"],
    buckets=(10, 30, 60, 300, 900, 3600, 4 * 3600, 24 * 3600),
    registry=None,
)
DELIVERY_FAILURES = Counter("sayso_delivery_failures", "Calls to Slack that failed.", ["cause"], registry=None)
TOKENS = Counter("sayso_tokens", "Tokens that models have used.", ["agent", "direction"], registry=None)
CALLS = Counter("sayso_calls", "Tool calls that have ended. A suspension is not an end.", ["outcome"], registry=None)
LONG_CALLS = Counter("sayso_long_calls", "Tool calls that have run for over a minute.", ["tool"], registry=None)
POLICIES = Gauge("sayso_live_policies", "How many different policies the live replicas hold.", registry=None)
RELOADS = Counter("sayso_policy_reloads", "Attempts to reload the policy.", ["outcome"], registry=None)

COUNTED = (LONG_CALLS, TIME_TO_ANSWER, DELIVERY_FAILURES, TOKENS, CALLS, POLICIES, RELOADS)
