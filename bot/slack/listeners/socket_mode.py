"""The Socket Mode connection. The SDK keeps it open; this starts it and ends it."""

from contextlib import suppress

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode import SocketModeClient

from bot.errors import SaysoError
from bot.text.urls import is_loopback

# The SDK replaces a connection that closed without warning only at its next ping. Until then, every click fails.
_PING_SECONDS = 3


def connect(app: App, app_token: str) -> SocketModeClient:
    """Open the connection, and pass what Slack sends on it to the app."""
    client = SocketModeHandler(app, app_token, concurrency=32, ping_interval=_PING_SECONDS).client
    if is_loopback(app.client.base_url):
        client.proxy = None
    try:
        client.connect()
        if client.is_connected():
            return client
        # The SDK only logs a handshake that fails.
        problem = "Cannot open a Socket Mode connection. Check that the network lets WebSockets through."
    except SlackApiError as error:
        problem = (
            f"Slack refused SLACK_APP_TOKEN ({error.response['error']}). Under Basic Information, make an "
            "app-level token with the scope connections:write."
        )
    except OSError as error:
        problem = f"Cannot open a Socket Mode connection: {error}. Check the network."
    close(client)
    raise SaysoError(problem)


def close(client: SocketModeClient) -> None:
    """Stop reading, acknowledge what has been read, and hang up.

    The SDK has no public way to do that. Its `close` hangs up first, so a click that was just saved would show as
    failed. It then sits out two blocking reads, of three seconds and of one.
    """
    client.closed = True
    client.auto_reconnect_enabled = False
    client.current_session_runner.event.set()
    client.current_session_state.terminated = True
    if client.current_session:
        with suppress(OSError):
            client.current_session.ping("bye")  # The pong ends the first read, as long as it is not empty.
    client.message_queue.put(None)  # This ends the second.
    client.message_processor.shutdown()  # type: ignore[no-untyped-call]
    client.message_workers.shutdown()
    client.close()
