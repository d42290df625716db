"""`/metrics`, which has a port of its own, so that exposing Sayso to Slack never exposes it."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily

from bot.agent.shares import Shares
from bot.telemetry.metrics import COUNTED
from storage.db.database import Database
from storage.errors import Unavailable
from storage.jobs.workers import Workers
from storage.tables import outbox, requests


class _Gauges:
    """The metrics that are read from the database at each scrape, so that every replica reports the same values."""

    def __init__(self, database: Database, workers: Workers) -> None:
        self._database, self._workers = database, workers

    def collect(self) -> Iterator[Metric]:
        gauges = []
        with suppress(Unavailable), self._database.transaction(write=False) as tx:
            lag = GaugeMetricFamily(
                "sayso_queue_lag_seconds", "How long the oldest due job has waited.", labels=["job"]
            )
            for kind, waited in self._workers.lag(tx).items():
                lag.add_metric([kind], waited.total_seconds())
            gauges = [
                lag,
                GaugeMetricFamily("sayso_open_requests", "Requests that wait for a person.", requests.count_open(tx)),
                GaugeMetricFamily("sayso_unsent_messages", "Messages not yet in Slack.", outbox.count_unsent(tx)),
            ]
        yield GaugeMetricFamily("sayso_database_up", "Whether the database answered.", bool(gauges))
        yield from gauges


class _Slots:
    """How this process's slots are shared out."""

    def __init__(self, shares: dict[str, Shares]) -> None:
        self._shares = shares

    def collect(self) -> Iterator[Metric]:
        busy = GaugeMetricFamily("sayso_busy_slots", "Slots that wait for a model or a tool.", labels=["job"])
        waiting = GaugeMetricFamily("sayso_over_share", "Jobs whose run or tool holds its whole share.", labels=["job"])
        for kind, shares in self._shares.items():
            busy.add_metric([kind], len(shares.held_longer_than(0)))
            waiting.add_metric([kind], shares.count_waiting())
        yield from (busy, waiting)


def build(database: Database, workers: Workers, shares: dict[str, Shares]) -> FastAPI:
    """The app on the metrics port."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for collector in (*COUNTED, _Gauges(database, workers), _Slots(shares)):
        registry.register(collector)
    app = FastAPI(openapi_url=None)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app
