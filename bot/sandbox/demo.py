"""`sayso demo`: the sandbox with the example shop, or with the user's own config."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.config import load
from bot.errors import SaysoError
from bot.rules.people import ANYONE, user_ids
from bot.sandbox.harness import Sandbox
from bot.sandbox.shop.alerts import send_alert
from bot.sandbox.shop.script import ShopModel
from bot.sandbox.stand_ins import StandIns
from bot.sandbox.typed_calls import TypedCallsModel
from bot.triggers.definition import Webhook

_SHOP = Path(__file__).with_name("shop")
_USUAL_PORT = 3000
_INSTALLER = "UDEE"
_KEY_NAME = "mcp-client"
_SERVICE_NAME = "pipeline"
SUGGESTIONS = [
    "/agent refund order 1044, which takes two people",
    "/agent refund orders 1041 and 1043 on one card",
    "/agent refund $900 of order 1043, which a dry run refuses",
    "/agent refund an order",
    "/agent book a return for order 1044",
    "@Sayso show order 1041",
    "/agent help",
]


@dataclass(frozen=True)
class Demo:
    url: str
    about: str
    """What to say in the terminal."""


def serving(config: Path | None, port: int | None, install: bool = False) -> AbstractContextManager[Demo]:
    """Runs are kept in a temporary database, never in the one that `serve` uses."""
    port = _usual_port() if port is None else port
    return _own_agents(config, port, install) if config else _shop(port, install)


@contextmanager
def _shop(port: int, install: bool) -> Iterator[Demo]:
    with TemporaryDirectory(prefix="sayso-demo-") as folder:
        for name in ("sayso.yml", "shop_tools.py"):
            shutil.copy(_SHOP / name, folder)
        notice = "Scripted model: it picks tools from keywords. The tools, rules and cards are real."
        config = load(Path(folder, "sayso.yml"), model=ShopModel())
        with Sandbox(
            config,
            port=port,
            notice=notice,
            suggestions=SUGGESTIONS,
            viewer=_INSTALLER if install else "UBEN",
            oauth=install,
        ) as sandbox:
            [alerts] = [each for each in config.triggers if isinstance(each, Webhook)]
            sandbox.page_buttons["Fire an alert"] = partial(send_alert, sandbox, alerts, "firing")
            sandbox.page_buttons["Resolve the alert"] = partial(send_alert, sandbox, alerts, "resolved")
            if install:
                yield _installing(sandbox)
                return
            sandbox.command("/agent refund order 1042", user="UANA")
            try:
                sandbox.wait_for(button="Approve", timeout=30)
            except AssertionError as error:
                raise SaysoError(f"The demo's first run did not reach its card. {error}") from None
            orders = f"The shop's orders are in {Path(folder, 'shop.db')} until you stop."
            yield Demo(sandbox.url, f"{orders}\n{_how_to_connect(sandbox)}")


@contextmanager
def _own_agents(path: Path, port: int, install: bool) -> Iterator[Demo]:
    stand_in = TypedCallsModel()
    config = replace(load(path, model=stand_in), workspaces=())  # its list names real workspaces
    # Nobody who is trying a config expects its nightly job to run for real.
    config = replace(config, triggers=tuple(each for each in config.triggers if isinstance(each, Webhook)))
    people = StandIns(config)
    config = people.config
    models = ", ".join(dict.fromkeys(agent.model.name for agent in config.agents if agent.model is not stand_in))
    notice = f"Your agents, with the model {models}. Their tools really run."
    if not models:
        notice = f"{path.name} has no model, so a stand-in makes the calls that you spell out. Your tools really run."
    # Open as somebody who may start the default agent.
    starters = config.agents[0].users
    viewer = "UANA" if ANYONE in starters else user_ids(starters, config.policy.groups)[0]
    suggestions = [*(f"/agent {agent.name} " for agent in config.agents[:5]), "/agent help"]
    with Sandbox(config, port=port, notice=notice, suggestions=suggestions, viewer=viewer, oauth=install) as sandbox:
        people.add_to(sandbox)
        hooks = [f"It takes webhooks at {sandbox.sayso_url}/v1/triggers/{each.name}" for each in config.triggers]
        if install:
            yield _installing(sandbox)
        else:
            yield Demo(sandbox.url, "\n".join([notice, *hooks, _how_to_connect(sandbox, viewer)]))


def _how_to_connect(sandbox: Sandbox, owner: str = "UANA") -> str:
    """Make a person's key for all tools and a service's key, which last as long as the demo. Say how to use them."""
    url, key = f"{sandbox.sayso_url}/mcp", sandbox.create_key(_KEY_NAME, owner=owner, tools="*")
    return (
        f"\nYour own agent can use these tools too, under the same rules. Give an MCP client {url}\n"
        f"and this bearer token. For Claude Code:\n"
        f'  claude mcp add --transport http sayso-demo {url} --header "Authorization: Bearer {key}"\n'
        f"For `sayso gate` and curl, paste this into another terminal:\n"
        f"  export SAYSO_URL={sandbox.sayso_url} SAYSO_KEY={sandbox.create_key(_SERVICE_NAME)} MCP_KEY={key}\n"
        f"Rules know the first key as the agent `{_SERVICE_NAME}`, and the second as `{_KEY_NAME}`.\n"
    )


def _installing(sandbox: Sandbox) -> Demo:
    sandbox.sibling("TUNLISTED")
    return Demo(sandbox.install_url, "Choose TSANDBOX on the consent page to install, or another to see a refusal.")


def _usual_port() -> int:
    try:
        socket.create_server(("127.0.0.1", _USUAL_PORT)).close()
    except OSError:
        return 0
    return _USUAL_PORT
