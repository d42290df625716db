import pytest

from bot.models import ModelError, transport
from bot.models.conversation import UserTurn
from tests.support.model_server import STYLES, wire

GO = [UserTurn("go")]


def chat(reason, **message):
    return {"choices": [{"message": {"content": "Half", **message}, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("style", "body"),
    [
        *((style, wire(style, text)) for style in STYLES for text in ["", "<think>Hm</think>\n"]),
        ("openai", b""),
        ("openai", {}),
        ("openai", chat("MALFORMED_FUNCTION_CALL")),
        ("openai", chat("function_call_filter: MALFORMED_FUNCTION_CALL")),
        ("openai", chat("a_reason_of_next_year")),
        ("openai", chat(None)),
        ("openai", chat("tool_calls")),
        ("openai", chat("stop", function_call={"name": "f", "arguments": "{}"})),
        ("anthropic", wire("anthropic", "Half") | {"stop_reason": None}),
        ("anthropic", wire("anthropic", "Half") | {"stop_reason": "tool_use"}),
        ("openai-responses", wire("openai-responses", "Half") | {"status": "in_progress"}),
        ("openai-responses", {"status": "completed", "output": [{"type": "reasoning"}]}),
        ("openai-responses", {"status": "completed", "output": [{"type": "custom_tool_call"}]}),
    ],
)
def test_a_reply_that_is_not_known_to_be_complete_is_asked_for_again_and_then_an_error(server, style, body):
    server.fail(200, body=body, times=transport.ATTEMPTS + 1)
    with pytest.raises(ModelError, match="tried 5 times"):
        server.model(style).complete("", GO, [])
    assert server.model(style).complete("", GO, []).text == "Done."


def test_a_part_that_cannot_be_shown_is_named(server):
    server.respond(chat("stop", content=[{"type": "text", "text": "Look:"}, {"type": "image_url", "image_url": {}}]))
    text = server.model().complete("", GO, []).text
    assert text == "Look:\n\n(The model also sent what Sayso cannot show: image_url.)"


def test_reasoning_is_stored_but_is_no_part_of_the_text(server, style):
    cases = {
        "<think>\nA `tick\n</think>\n\nYes.": "Yes.",
        "<THINK>Hm</THINK><reasoning>So</reasoning>Yes.": "Yes.",
        "The template opened it.</think>Yes.": "Yes.",
        "[THINK]Hm[/THINK]Yes.<thought>More</thought> No.": "Yes. No.",
        "Use `<think>x</think>`, or the <think> and </think> tags.": None,
        "```\n<think>x</think>\n```": None,
    }
    for sent, shown in cases.items():
        server.respond(wire(style, sent))
        reply = server.model(style).complete("", GO, [])
        assert reply.text == (shown or sent)
        assert repr(sent) in str(reply.raw)
    server.respond(wire(style, "<think>Never fini", ending="truncated"))
    assert server.model(style).complete("", GO, []).text == ""
