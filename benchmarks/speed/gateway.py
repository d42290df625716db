"""What the gateway adds to an allowed call: one local MCP server, used through it and directly."""

import asyncio
import json
import sys
import time
from contextlib import closing

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from benchmarks.speed.figures import POSTGRES, SQLITE, Row, percentile_ms
from bot.sandbox.people import TEAM
from storage.db.database import Database
from storage.tables import keys
from tests.support.processes import PATIENCE, ROOT, Deployment, ServerProcess

_MOST_MS = 25
_WARM_UP = 20


def measure(setting):
    calls = setting.size(300, small=5)
    rows = []
    for kind in (SQLITE, POSTGRES):
        direct, through = (percentile_ms(seconds, 50) for seconds in _time_both(setting, kind, calls))
        figure = f"{through - direct:.1f} ms: {through:.1f} against {direct:.1f} ms directly"
        target = (f"at most {_MOST_MS} ms", through - direct <= _MOST_MS) if kind == SQLITE else ()
        rows.append(Row(f"What the gateway adds to listing tools and an allowed call, {kind}, p50", figure, *target))
    return rows


def _time_both(setting, kind, calls):
    folder = setting.folder()
    server = {"command": sys.executable, "args": [str(ROOT / "tests/support/mcp_server.py"), f"{folder}/calls", "old"]}
    config = {
        "model": {"name": "test-model", "base_url": "${MODEL_URL}"},
        "tools": {"mcp": {"ops": server | {"trust_hints": True}}},
        "agents": {"support": {"prompt": "You help."}},
        "default_approvers": ["UBEN"],
        "limits": {"asks_per_key": 1_000_000},
    }
    with (
        setting.database(kind) as url,
        Deployment(folder, url, [], config=json.dumps(config)) as sayso,
        ServerProcess("serve", "--port", 0, cwd=folder, env=sayso.environment) as process,
    ):
        address = f"{process.url}/mcp"
        with closing(Database(url)) as database, database.transaction() as tx:
            key = keys.create(tx, TEAM, "coder", "UANA", "CSUPPORT", "operator", tools=["ops_*"])
        return asyncio.run(_take_turns(StdioServerParameters(**server), address, key, calls))


async def _take_turns(server, address, key, calls):
    """Each way in turn, so that a slow spell of the machine falls on both."""
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=PATIENCE) as http,
        Client(server) as direct,
        Client(streamable_http_client(address, http_client=http)) as through,
    ):
        pairs = [(await _time(direct, "look"), await _time(through, "ops_look")) for _ in range(_WARM_UP + calls)]
    return zip(*pairs[_WARM_UP:], strict=True)


async def _time(client, tool):
    """Seconds to list the tools, on every page, and to call one."""
    started = time.monotonic()
    page = await client.list_tools()
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
    result = await client.call_tool(tool, {"app": "shop"})
    seconds = time.monotonic() - started
    assert result.content[0].text.startswith("look shop"), result
    return seconds
