import pytest

from bot import Answer, Context
from bot.tools import BadArguments
from bot.tools.builtin.question import QUESTION


def test_it_asks_and_then_gives_the_answers_as_json():
    questions = [{"question": "Which env?", "header": "Env", "options": ["staging", "prod"]}, {"question": "Why?"}]
    values = QUESTION.validate({"questions": [questions[0] | {"multiple": None}, questions[1]]}).values
    assert QUESTION.validate(values).values == values
    request = QUESTION.run(values, Context()).metadata["pending"]
    assert (request.kind, request.data) == ("question", {"questions": questions})
    assert request.prompt == "Which env? (options: staging, prod)\nWhy?"
    result = QUESTION.run(values, Context(answer=Answer(id="", ok=True, data={"answers": ["prod", "café"]})))
    assert (result.output, result.is_error) == ('{"answers": ["prod", "caf\\u00e9"]}', False)


@pytest.mark.parametrize(
    ("questions", "said"),
    [
        ([], "at least one"),
        ("Why?", "a list"),
        ([{"question": " "}], "has no text"),
        ([{"question": "Which?", "options": [{"label": "a"}]}], "not a list of texts"),
        ([{"question": "Which?", "options": [str(n) for n in range(101)]}], "at most 100"),
        ([{"question": "Which?", "options": ["a", "b"]}] * 7, "more than one card"),
    ],
)
def test_a_question_that_cannot_be_asked_goes_back_to_the_model(questions, said):
    with pytest.raises(BadArguments, match=said):
        QUESTION.validate({"questions": questions})
