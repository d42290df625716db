import pytest

from bot.errors import SaysoError
from bot.sandbox import views
from tests.sandbox.tiny_app import FORM, MODAL, actions, box, button, entered, error_of, home


def test_a_click_carries_every_input_with_initial_values_for_the_untouched(workspace, app, slack):
    slack.chat_postMessage(channel="CSUPPORT", text="?", blocks=[*FORM, box(), actions(button("Note"))])
    [form] = workspace.messages()

    def sent(**how):
        assert workspace.click(form, "Note", user="UANA", **how).ok
        return list(entered(app.received[-1]["state"]).values())

    assert sent() == [None, "small", [], ["wrap"], None, "2030-01-31", None]
    values = {"Name": "A", "Size": "Large", "Colours": ["Red", "Blue"], "Extras": [], "Speed": "Fast", "Day": ""}
    assert sent(values=values, reply="why") == ["A", "large", ["red", "blue"], [], "fast", None, "why"]
    for impossible, advice in (
        ({"Nmae": "A"}, "The inputs are"),
        ({"Size": "Huge"}, "It has"),
        ({"Colours": ["Red", "Green", "Blue"]}, "at most 2"),
        ({"Day": "tomorrow"}, "takes a date"),
    ):
        with pytest.raises(SaysoError, match=advice):
            sent(values=impossible)


def test_a_click_in_home_has_the_view_and_no_channel(workspace, app, slack):
    assert workspace.open_home("UBEN").ok
    inbox = workspace.home("UBEN")
    assert (inbox.buttons, workspace.home("UANA"), workspace.messages()) == (["Order", "Note", "Note"], None, [])
    for how in ({"reply": "this"}, {"values": {"Reply": "this"}}):
        workspace.click(inbox, "Note", user="UBEN", nth=1, **how)
        click = app.received[-1]
        assert (click["actions"][0]["value"], click["container"]) == ("second", {"type": "view", "view_id": inbox.ts})
        assert entered(click["view"]["state"]) == {"first": None, "second": "this"}
        assert not click.keys() & {"channel", "message", "response_url", "state"}

    publish = {"user_id": "UBEN", "view": home("Later"), "hash": inbox.view["hash"]}
    assert [error_of(slack.views_publish, **publish) for _ in range(2)] == [None, "hash_conflict"]
    assert workspace.latest(inbox).text.startswith("Later")
    assert error_of(slack.views_publish, user_id="UBEN", view=MODAL) == "invalid_arguments"


def test_a_modal_stays_open_until_slack_and_the_app_accept_it(workspace, app):
    workspace.open_home("UANA")
    workspace.click(workspace.home("UANA"), "Order", user="UANA")
    modal = workspace.modal("UANA")
    assert workspace.submit(modal, user="UANA").errors == {"Name": "Please complete this required field."}
    assert app.received[-1]["type"] == "block_actions"
    assert workspace.submit(modal, user="UANA", values={"Name": "Nobody"}).errors == {"Name": "No such customer"}
    assert workspace.modal("UANA") == modal
    assert workspace.submit(modal, user="UANA", values={"Name": "Ana"}).ok
    assert workspace.modal("UANA") is None


def test_a_trigger_opens_one_modal_and_expires(workspace, app, slack, monkeypatch):
    monkeypatch.setattr(views, "TRIGGER_LIFETIME", 600)
    workspace.command("/echo")
    workspace.command("/echo")
    used, late = (each["trigger_id"] for each in app.received)
    errors = [error_of(slack.views_open, trigger_id=id, view=MODAL) for id in (used, used, "made up")]
    assert errors == [None, "exchanged_trigger_id", "invalid_trigger_id"]
    monkeypatch.setattr(views, "TRIGGER_LIFETIME", 0)
    assert error_of(slack.views_open, trigger_id=late, view=MODAL) == "expired_trigger_id"
