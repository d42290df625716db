"""Whether a long reply is drawn as quickly, byte for byte, as a short one."""

import time
from statistics import median

from benchmarks.speed.figures import Row
from bot.slack.views.replies import model_reply
from tests.support.long_replies import SHAPES, reply_of


def measure(setting):
    size, rounds = setting.size(40_000, small=2_000), setting.size(5, small=1)
    ratios = {shape: median(_ratio(shape, size) for _ in range(rounds)) for shape in SHAPES}
    figure = ", ".join(f"{shape} {ratio:.1f}" for shape, ratio in ratios.items())
    measured = f"Drawing a reply of {size // 100} kB against {size // 1000} kB"
    return [Row(measured, f"{figure} times", "linear: at most 12 times", max(ratios.values()) <= 12)]


def _ratio(shape, size):
    """The short reply is drawn ten times, so that both timings last about as long."""
    short, long = reply_of(shape, size), reply_of(shape, 10 * size)
    return _cpu_seconds(long) / (sum(_cpu_seconds(short) for _ in range(10)) / 10)


def _cpu_seconds(reply):
    started = time.process_time()
    model_reply(reply)
    return time.process_time() - started
