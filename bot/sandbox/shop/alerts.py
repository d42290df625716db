"""What stands in for Alertmanager in the demo: it sends a real webhook, with an example alert."""

from typing import Literal

import httpx

from bot.sandbox.harness import Sandbox
from bot.triggers.definition import Webhook

_LABELS = {"alertname": "HighErrorRate", "service": "checkout"}
_OUTCOMES = {
    "started": "",  # The page opens its thread.
    "repeat": "This alert has a run already, so the repeat started nothing.",
    "cancelled": "The alert is over, so its run was cancelled.",
    "ignored": "No run was waiting on this alert.",
}


def send_alert(sandbox: Sandbox, webhook: Webhook, status: Literal["firing", "resolved"]) -> str:
    """Send the alert, and say what came of it."""
    body = {
        "version": "4",
        "groupKey": '{}:{service="checkout"}',
        "status": status,
        "commonLabels": _LABELS,
        "alerts": [{"status": status, "labels": _LABELS}],
    }
    url, headers = f"{sandbox.sayso_url}/v1/triggers/{webhook.name}", {"Authorization": f"Bearer {webhook.secret}"}
    reply = httpx.post(url, json=body, headers=headers, trust_env=False, timeout=30).json()
    return str(reply.get("error") or _OUTCOMES[reply["outcome"]])
