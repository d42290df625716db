"""Waiting for a run to end."""

import asyncio
from contextlib import closing

from bot.web.api.long_poll import LongPolls
from storage.db.database import Database


def test_a_run_that_ended_and_was_retried_is_waited_for_again(database_url):
    async def is_held(polls):
        waiting = asyncio.create_task(polls.until_ended("key", "run", 60))
        await asyncio.sleep(0)
        return waiting.cancel()

    async def scenario(database):
        polls = LongPolls(database, 4)
        first = asyncio.create_task(polls.until_ended("key", "run", 60))
        await asyncio.sleep(0)
        database.on_ended(["run"])
        await first
        return [await is_held(polls), await is_held(polls)]

    with closing(Database(database_url)) as database:
        assert asyncio.run(scenario(database)) == [False, True]
