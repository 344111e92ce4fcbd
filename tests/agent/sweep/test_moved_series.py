"""Other series that moved at the onset are shown as what they are, whatever their names."""

import numpy as np
import pytest

from lab.sweeping import QUESTION, findings_text
from tests.agent.sweep.counters import AGES, LATELY, asking, counter, gauge, requests

WEB = {"app": "web"}
NOISE = np.random.default_rng(1).integers(0, 3, len(AGES))


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (gauge("held_locks_count", WEB, 1 + 29 * LATELY), "`held_locks_count` 1 → 30"),
        (gauge("open_carts_total", WEB, 400 * LATELY + NOISE), "`open_carts_total` 1 → 401"),
        (counter("widgets_total", WEB, 1 + 9 * LATELY), "`widgets_total` 1/s → 10/s"),
        (counter("lookups_count", WEB, 1 + 9 * LATELY), "`lookups_count` 1/s → 10/s"),
    ],
)
async def test_only_a_counter_is_shown_as_a_rate(series, expected):
    async with asking(*requests("web", bad=30 * LATELY), series) as ask:
        assert expected in findings_text(await ask(QUESTION))
