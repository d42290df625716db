from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, ToolSpec, UserTurn
from bot.sandbox.scripted import Call

GO = [UserTurn("go")]


def answered(reply):
    return [AssistantTurn(reply.raw), ResultsTurn((CallResult(reply.calls[0].id, "ok", False),))]


def test_nothing_is_stored_at_the_provider_and_every_item_goes_back(server):
    server.script = [Call("f"), "Done."]
    model, tools = server.model("openai-responses", max_tokens=50), [ToolSpec("f", "", {"type": "object"})]
    reply = model.complete("", GO, tools)
    model.complete("", GO + answered(reply), tools)

    request = server.requests[1]
    assert (request["store"], request["max_output_tokens"], request["tools"][0]["strict"]) == (False, 50, False)
    assert request["input"][1:3] == reply.raw["output"]
    assert request["input"][1]["encrypted_content"]


def test_reasoning_that_a_new_key_cannot_read_is_dropped_once_and_for_all(server):
    server.script = [Call("f"), Call("f"), "Done."]
    turns = GO + answered(server.model("openai-responses").complete("", GO, []))
    server.api_key = "sk-another-organisation"
    model = server.model("openai-responses")
    turns += answered(model.complete("", turns, []))

    assert model.complete("", turns, []).text == "Done."
    assert server.rejections == ["invalid_encrypted_content"]
    assert [item.get("type") for item in server.requests[-1]["input"]].count("reasoning") == 1


def test_reasoning_without_its_content_is_not_sent_back(server):
    server.script = [Call("f"), "Done."]
    model = server.model("openai-responses", extra_body={"include": None})
    assert model.complete("", GO + answered(model.complete("", GO, [])), []).text == "Done."


def test_a_turn_cut_off_while_reasoning_can_be_continued(server):
    model = server.model("openai-responses")
    server.respond({"status": "incomplete", "output": [{"type": "reasoning", "id": "rs_1", "encrypted_content": "x"}]})
    turns = [*GO, AssistantTurn(model.complete("", GO, []).raw), UserTurn("more")]
    assert model.complete("", turns, []).text == "Done."
    assert server.rejections == []


def test_a_refusal_is_the_text_of_a_refused_turn(server):
    message = {"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}
    server.respond({"status": "completed", "output": [message]})
    reply = server.model("openai-responses").complete("", GO, [])
    assert (reply.ending, reply.text) == ("refused", "No.")
