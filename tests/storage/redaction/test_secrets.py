from storage.redaction import replace_secrets, secrets_behind
from storage.redaction.tokens import MASK


def test_secrets_are_found_behind_their_masks():
    masked = {"user": "ana", "login": {"pins": MASK}}
    assert secrets_behind(masked, {"user": "ana", "login": {"pins": [12, "ab"]}}) == ["12", "ab"]
    assert secrets_behind(None, {"user": "ana"}) == []


def test_each_secret_gets_its_own_label_and_a_longer_one_wins():
    assert replace_secrets("abc abcdef", {"abc": r"\1", "abcdef": "[abc]", "": "?"}) == r"\1 [abc]"


def test_a_short_secret_is_replaced_only_where_it_stands_alone():
    assert replace_secrets("pin 1, line 142", {"1": "?"}, shortest_inside_a_word=6) == "pin ?, line 142"
