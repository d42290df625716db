"""`sayso rules`: testing the rules, replaying past calls under them, and reporting how they have served."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.audit.chains import Chains, SinceOption, UntilOption, WorkspaceOption, chosen_workspaces
from bot.cli.database import configured_url, for_its_audit_log
from bot.cli.dates import span
from bot.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from bot.text.literal import visible

if TYPE_CHECKING:
    from bot.config.rules_only import RulesConfig
    from storage.audit.calls import CallHistory

app = typer.Typer(help="Test the rules, replay past calls under them, or report on them.", no_args_is_help=True)


@app.command()
def test(
    file: Annotated[Path, typer.Argument(help="A YAML list of {tool, args, expect: {action}}.")],
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Put each case to the rules, in order, and exit 1 unless all get what they expect. Nothing is run."""
    from bot.cli.rules.cases import read_cases
    from bot.cli.rules.testing import describe, run_cases

    loaded = load_for_rules(config, connect=True)
    result = run_cases(loaded, read_cases(file, loaded, config.parent))
    show(result, describe(result, file), as_json=as_json)
    raise typer.Exit(1 if result["failed"] else 0)


@app.command()
def replay(
    since: SinceOption = "30d",
    until: UntilOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Put the audit log's calls to this config: what would change, and how many cards more or fewer."""
    from bot.cli.rules.replay import replay_calls
    from bot.cli.rules.replay_text import describe

    start, end = span(since, until)
    loaded, chains = load_for_rules(config, connect=False), Chains()
    with _past_calls(chains, config, workspace) as calls:
        result = replay_calls(loaded, calls, start, end)
    show(result, describe(result), as_json=as_json)
    chains.require_intact("Replayed")


@app.command()
def report(
    since: SinceOption = "30d",
    until: UntilOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Say how people have answered each rule's cards, and which they always approve. Nothing is changed."""
    from bot.cli.rules.report import describe, report_on
    from storage.audit.read import EventFilter

    period, chains = EventFilter(*span(since, until)), Chains()
    with _past_calls(chains, config, workspace) as calls:
        result = report_on(call for call in calls if period.matches(call.at, None, ()))
    show(result, describe(result), as_json=as_json)
    chains.require_intact("Reported")


@contextmanager
def _past_calls(chains: Chains, config: Path, workspace: str | None) -> Iterator[Iterator["CallHistory"]]:
    """Give the audit log's calls, and show the progress of reading them."""
    with for_its_audit_log(configured_url(config)) as database:
        names = chosen_workspaces(database, workspace)
        with chains.showing_progress(database, names):
            yield chains.calls(database, names)


def load_for_rules(path: Path, *, connect: bool) -> "RulesConfig":
    """Load what the rules need of a config, and say on standard error which tools are missing."""
    import logging

    from bot.config.rules_only import load_rules
    from bot.telemetry import logs

    logs.configure(logging.CRITICAL)
    loaded = load_rules(path, connect=connect)
    for gap in loaded.gaps:
        typer.echo(visible(f"Warning: going on without some tools. {gap}"), err=True)
    return loaded


def show(result: dict[str, Any], lines: Iterable[str], *, as_json: bool) -> None:
    """Print a result as JSON, or else its lines."""
    typer.echo(json.dumps(result, indent=2) if as_json else visible("\n".join(lines)))
