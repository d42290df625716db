from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from cryptography.fernet import Fernet

from bot.config import Environment
from bot.slack.api import SlackError
from bot.slack.install.tokens import StoredTokens
from storage.db.database import Database, utc_now
from storage.errors import Unavailable
from tests.support.oauth import card_for, errors_of, stored, taking_installs


@pytest.fixture
def slack(refund, database_url):
    with taking_installs(refund, database_url) as slack:
        assert slack.install(rotating=True).status == 200
        slack.wait_for("Sayso is installed")
        yield slack


@contextmanager
def replica(slack, database_url, ahead=timedelta(0)):
    """Another process's view of the tokens."""
    variables = slack.environment(oauth=True) | {"SAYSO_SECRET_KEY": slack._key}
    with closing(Database(database_url, clock=lambda: utc_now() + ahead)) as database:
        tokens = StoredTokens(Environment.of(variables, Path.cwd()), ("any",), database)
        with closing(tokens.api):
            yield tokens


def refreshes(slack):
    return errors_of(slack, "oauth.v2.access")[1:]


def test_a_token_is_replaced_before_it_expires_and_by_a_worker_after_a_long_stop(slack, ledger):
    card = card_for(slack)
    first = stored(slack._sayso.database)
    slack.advance(timedelta(hours=10, minutes=1))
    slack.wait_until(lambda: stored(slack._sayso.database)["TSANDBOX"].token != first["TSANDBOX"].token)
    assert refreshes(slack) == [None]
    slack.restart(down_for=timedelta(hours=15))  # The card has expired, and nothing comes from Slack to prompt this.
    slack.wait_for("Result: declined/expired", thread=card)
    assert refreshes(slack) == [None, None]
    assert "token_expired" not in [call.error for call in slack.calls]


def test_a_listener_gets_a_fresh_token_or_answers_in_time_without_one(slack):
    with slack.hold("oauth.v2.access") as hold:
        slack.advance(timedelta(hours=13))
        slack.wait_until(lambda: hold.hits)
        ack = slack.command("/agent refund")  # It also shows that no transaction is open during the call.
        assert ack.ok and "try again" in ack.text
    slack.wait_until(lambda: "try again" not in slack.command("/agent refund").text)
    slack.wait_for(button="Approve")
    assert refreshes(slack) == [None]


def test_a_refresh_that_failed_is_tried_again_as_soon_as_the_token_is_needed(slack, caplog):
    slack.fail("oauth.v2.access")
    slack.advance(timedelta(hours=13))
    slack.wait_until(lambda: "token.not_refreshed" in caplog.text)
    slack.wait_until(lambda: "try again" not in slack.command("/agent refund").text)
    assert refreshes(slack) == ["internal_error", None]


@pytest.mark.both_databases
def test_two_replicas_never_spend_one_refresh_token_and_share_an_uninstall(slack, database_url):
    ahead = timedelta(hours=11)
    with replica(slack, database_url, ahead) as one, replica(slack, database_url, ahead) as two:
        old = two.token("TSANDBOX")
        with ThreadPoolExecutor(1) as pool, slack.hold("oauth.v2.access") as hold:
            slow = pool.submit(one.refresh, "TSANDBOX")
            slack.wait_until(lambda: hold.hits)
            assert two.refresh("TSANDBOX") < utc_now() + ahead + timedelta(minutes=1)
            assert two.token("TSANDBOX") == old
        assert two.refresh("TSANDBOX") == slow.result()
        assert refreshes(slack) == [None]
        assert old != two.token("TSANDBOX") == one.token("TSANDBOX")

        slack.uninstall()
        assert two.installation("TSANDBOX") is None
        with pytest.raises(SlackError, match="not installed"):
            two.token("TSANDBOX")


def test_a_refresh_under_way_does_not_bring_back_the_tokens_of_an_uninstall(slack, database_url):
    with replica(slack, database_url, timedelta(hours=11)) as tokens:
        exchange = tokens.exchange
        tokens.exchange = lambda *args, **grant: (exchange(*args, **grant), slack.uninstall())[0]
        tokens.refresh("TSANDBOX")
    assert (refreshes(slack), stored(slack._sayso.database)) == ([None], {})


def test_an_old_key_can_be_dropped_after_one_start_and_a_lost_one_is_cured_by_installing(slack, caplog):
    card, new = card_for(slack), Fernet.generate_key().decode()
    slack._key = f"{new}, {slack._key}"
    slack.restart()
    slack._key = new
    slack.restart(down_for=timedelta(hours=13))
    slack.wait_until(lambda: refreshes(slack) == [None])

    slack._key = Fernet.generate_key().decode()
    slack.restart()
    assert "token.unreadable" in caplog.text
    assert "not installed" in slack.command("/agent refund").text
    slack.install()
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")


def test_people_are_still_told_when_the_database_is_down(slack, monkeypatch):
    def down(**_):
        raise Unavailable("The database is unavailable.")

    with monkeypatch.context() as patch:
        patch.setattr(slack._sayso.database.backend, "begin", down)
        assert "not saved" in slack.command("/agent refund").text
        page = slack.install()
        assert page.status == 503 and "cannot reach its database" in page.text
