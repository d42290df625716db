"""A small Bolt app, and Block Kit to go with it, for testing the sandbox without Sayso."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from slack_bolt import App, BoltRequest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError


def plain(text):
    return {"type": "plain_text", "text": text}


def mrkdwn(text, verbatim=True):
    return {"type": "mrkdwn", "text": text, "verbatim": verbatim}


def section(text, verbatim=True):
    return {"type": "section", "text": mrkdwn(text, verbatim)}


def rich(*elements, kind="section"):
    elements = [{"type": "text", "text": each} if isinstance(each, str) else each for each in elements]
    return {"type": "rich_text", "elements": [{"type": f"rich_text_{kind}", "elements": elements}]}


def button(label, **more):
    return {"type": "button", "text": plain(label), "action_id": label.lower(), **more}


def actions(*buttons):
    return {"type": "actions", "elements": list(buttons)}


def box(**more):
    element = {"type": "plain_text_input", "action_id": "text", "multiline": True, **more}
    return {"type": "input", "block_id": "reply", "label": plain("Reply"), "element": element}


def card(task):
    return [
        section("*May I?* <@UBEN>"),
        rich(task, kind="preformatted"),
        box(),
        actions(button("Approve", style="primary", value="r1"), button("Decline")),
    ]


def option(label):
    return {"text": plain(label), "value": label.lower()}


def field(label, kind, *options, optional=True, **more):
    element = {"type": kind, "action_id": "it", **more} | ({"options": list(map(option, options))} if options else {})
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "optional": optional, "element": element}


FORM = [
    field("Name", "plain_text_input", optional=False) | {"hint": plain("As on the order")},
    field("Size", "static_select", "Small", "Large", initial_option=option("Small")),
    field("Colours", "multi_static_select", "Red", "Green", "Blue", max_selected_items=2),
    field("Extras", "checkboxes", "Wrap", "Card", initial_options=[option("Wrap")]),
    field("Speed", "radio_buttons", "Slow", "Fast"),
    field("Day", "datepicker", initial_date="2030-01-31"),
]
MODAL = {"type": "modal", "callback_id": "order", "title": plain("Order"), "submit": plain("Place"), "blocks": FORM}


def entered(state):
    """By block id, each input's text or date, or the values of its chosen options."""

    def read(value):
        return (
            list(map(read, value)) if isinstance(value, list) else value["value"] if isinstance(value, dict) else value
        )

    return {
        id: read(value)
        for id, block in state["values"].items()
        for entry in block.values()
        for key, value in entry.items()
        if key != "type"
    }


def home(title):
    rows = [
        block
        for id in ("first", "second")
        for block in ({"type": "divider"}, box() | {"block_id": id}, actions(button("Note", value=id)))
    ]
    offer = section("Something else?") | {"accessory": button("Order")}
    return {"type": "home", "blocks": [{"type": "header", "text": plain(title)}, offer, *rows]}


def client(workspace):
    token = workspace.environment()["SLACK_BOT_TOKEN"]
    return WebClient(token, base_url=workspace.api_url, retry_handlers=[])


def error_of(call, **args):
    try:
        call(**args)
    except SlackApiError as error:
        return error.response["error"]
    return None


def tiny_app(workspace):
    """/ask posts a card in a thread, and Approve closes it. Mentions and DMs are echoed. Home opens a modal.

    `app.received` has every payload, and `app.retries` the retry number of each that came over HTTP.
    """
    secret = workspace.environment()["SLACK_SIGNING_SECRET"]
    app = App(client=client(workspace), signing_secret=secret, process_before_response=True)
    app.received, app.retries = [], []

    @app.use
    def record(body, request, next):
        app.retries.append(request.headers.get("x-slack-retry-num", [None])[0])
        app.received.append(body)
        next()

    @app.command("/echo")
    def echo(ack, command):
        ack(command["text"])

    @app.command("/ask")
    def ask(ack, command, client):
        status = client.chat_postMessage(channel=command["channel_id"], text=f"<@{command['user_id']}> asked")
        client.chat_postMessage(
            channel=status["channel"], thread_ts=status["ts"], text="?", blocks=card(command["text"])
        )
        ack()

    @app.action("approve")
    def approve(ack, body, client):
        reply = body["state"]["values"]["reply"]["text"]["value"]
        blocks = [section(f"Approved by <@{body['user']['id']}>"), rich(reply or "no reply")]
        client.chat_update(channel=body["channel"]["id"], ts=body["message"]["ts"], text="Approved", blocks=blocks)
        ack()

    @app.action("decline")
    def decline(ack, respond):
        respond("Not yours to decline", replace_original=False)
        ack()

    @app.event("app_mention")
    @app.event("message")
    def heard(event, client):
        thread = event.get("thread_ts", event["ts"])
        client.chat_postMessage(channel=event["channel"], thread_ts=thread, text=f"Heard {event.get('text')}")

    @app.event("app_home_opened")
    def opened(event, client):
        client.views_publish(user_id=event["user"], view=home("Inbox"))

    @app.action("order")
    def order(ack, body, client):
        client.views_open(trigger_id=body["trigger_id"], view=MODAL)
        ack()

    @app.view("order")
    def ordered(ack, view):
        if entered(view["state"])["name"] == "Nobody":
            return ack(response_action="errors", errors={"name": "No such customer"})
        return ack()

    app.action("note")(lambda ack: ack())
    return app


@contextmanager
def over_http(app):
    """Yield the app's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            response = app.dispatch(BoltRequest(body=body, headers=dict(self.headers)))
            self.send_response(response.status)
            self.send_header("Content-Type", response.first_headers()["content-type"])
            with suppress(ConnectionError):  # the sandbox hangs up on a late reply
                self.end_headers()
                self.wfile.write(response.body.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/slack/events"
        finally:
            server.shutdown()
