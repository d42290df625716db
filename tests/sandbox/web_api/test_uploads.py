import httpx
import pytest

from bot.sandbox.workspace import SCOPES, Workspace
from tests.sandbox.tiny_app import client, error_of


@pytest.fixture
def workspace():
    with Workspace(scopes=[*SCOPES, "files:write", "chat:write.public"]) as workspace:
        yield workspace


def test_slacks_own_client_uploads_a_file_to_a_thread_and_it_opens_as_plain_text(workspace, slack):
    first = slack.chat_postMessage(channel="CSUPPORT", text="hi")["ts"]
    reply = slack.files_upload_v2(
        channel="CSUPPORT", thread_ts=first, filename="a b.html", content="<b>é</b>", initial_comment="Here"
    )
    [file] = workspace.wait_for("Here", file="a b.html", thread=first).files
    assert (file.data.decode(), file.link) == ("<b>é</b>", reply["file"]["permalink"])
    opened = httpx.get(file.link)
    assert (opened.text, opened.headers["content-type"]) == ("<b>é</b>", "text/plain; charset=utf-8")


def test_each_step_of_an_upload_refuses_what_slack_does(workspace, slack):
    assert error_of(slack.files_getUploadURLExternal, filename="empty", length=0) == "invalid_arguments"
    begun = slack.files_getUploadURLExternal(filename="a.txt", length=2)

    def complete(channel):
        return error_of(slack.files_completeUploadExternal, files=[{"id": begun["file_id"]}], channel_id=channel)

    assert httpx.post(begun["upload_url"], content=b"abc").is_error
    assert complete("CSUPPORT") == "file_not_found"
    assert httpx.post(begun["upload_url"], content=b"ab").is_success
    assert complete("CGENERAL") == "not_in_channel"
    assert complete("CPRIVATE") == "channel_not_found"
    assert complete("UANA") == "invalid_arguments"
    assert [complete("DANA"), complete("DANA")] == [None, "file_not_found"]

    with Workspace() as without_scope:
        assert error_of(client(without_scope).files_getUploadURLExternal, filename="a", length=1) == "missing_scope"
