"""What a second replica adds when runs wait for the model."""

import time

from benchmarks.speed.figures import POSTGRES, Row
from benchmarks.speed.shop import open_shop, until


def measure(setting):
    runs, seconds = setting.size(256, small=20), setting.size(3, small=0.5)
    one, two = (_runs_a_second(setting, replicas, runs, seconds) for replicas in (1, 2))
    measure = f"Two replicas against one, {POSTGRES}, with a model that takes {seconds} s"
    return [Row(measure, f"{two:.1f} against {one:.1f} runs a second: {two / one:.2f} times")]


def _runs_a_second(setting, replicas, runs, model_seconds):
    with open_shop(setting, POSTGRES) as shop:
        shop.connect(*[shop.spawn() for _ in range(replicas)])
        shop.model_seconds, started = model_seconds, time.monotonic()
        shop.ask("ponder", runs)
        until("the runs to end", lambda: shop.finished() >= runs, pause=0.05)
        return runs / (time.monotonic() - started)
