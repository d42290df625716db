import json

import pytest

from bot.models import Model, ModelError, pinned
from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, UserTurn
from bot.sandbox.scripted import Call, ScriptedModel

GO = [UserTurn("go")]


def after(turns, reply):
    results = tuple(CallResult(call.id, f"{call.name} ran", False) for call in reply.calls)
    return [*turns, AssistantTurn(json.loads(json.dumps(reply.raw))), *([ResultsTurn(results)] if results else [])]


def test_a_new_model_picks_up_a_list_where_the_conversation_stands():
    script = [[Call("a", tool="x", self=1), Call("b")], Call("c"), "{other} {results}", "Again: {results}"]
    turns, replies = GO, []
    for _ in range(3):
        replies.append(ScriptedModel(script).complete("", turns, []))
        turns = after(turns, replies[-1])

    assert replies[0].calls[0].arguments == {"tool": "x", "self": 1}
    assert len({call.id for reply in replies for call in reply.calls}) == 3
    assert replies[2].text == "{other} a ran\nb ran\nc ran"
    assert ScriptedModel(script).complete("", [*turns, UserTurn("more")], []).text == "Again: "
    assert 0 < replies[0].input_tokens < replies[2].input_tokens
    assert all(reply.output_tokens > 0 for reply in replies)


def test_one_model_serves_many_runs_and_a_run_cannot_change_the_script():
    model = ScriptedModel([Call("a", items=[1]), "Done."])
    model.complete("", GO, []).calls[0].arguments["items"].append(2)
    assert model.complete("", GO, []).calls[0].arguments == {"items": [1]}


def test_a_function_sees_the_latest_task_and_the_results_since():
    model = ScriptedModel(lambda task, results: f"{results} {{results}}" if results else Call(task))
    turns = [*after(GO, model.complete("", GO, [])), UserTurn("next")]
    turns = after(turns, model.complete("", turns, []))
    assert model.complete("", turns, []).text == "['next ran'] {results}"


def test_a_list_that_runs_out_says_so():
    model = ScriptedModel([Call("a")])
    with pytest.raises(ModelError, match="ran out: the run needs turn 2, and it has 1"):
        model.complete("", after(GO, model.complete("", GO, [])), [])


@pytest.mark.parametrize(("script", "words"), [(lambda t, r: r[0], "IndexError"), (lambda t, r: None, "not None")])
def test_a_faulty_function_is_a_model_error(script, words):
    with pytest.raises(ModelError, match=words):
        ScriptedModel(script).complete("", GO, [])


@pytest.mark.parametrize("script", ["Done.", Call("a"), [42], [[Call("a"), "Done."]]])
def test_a_faulty_list_is_refused_at_once(script):
    with pytest.raises(TypeError, match="Call"):
        ScriptedModel(script)


def test_a_scripted_run_stays_scripted_and_a_real_run_stays_real():
    scripted, real = ScriptedModel(["Done."]), Model(name="scripted")
    assert pinned(ScriptedModel([]).identity(), [real, scripted]) is scripted
    assert not isinstance(pinned(real.identity(), [scripted]), ScriptedModel)
    with pytest.raises(ModelError, match="scripted model that is no longer configured"):
        pinned(scripted.identity(), [real]).complete("", GO, [])
