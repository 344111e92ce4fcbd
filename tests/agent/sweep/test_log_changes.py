"""Which log lines count as a change, and which time they are compared with."""

from agent.detect.period import latest_calm
from agent.sweep.logs import _candidates
from stores.types.telemetry import LogLine, Window

WARNING = '{"level":40,"msg":"cache get failed: connect ECONNREFUSED 10.0.0.7:11211"}'


def test_a_warning_of_a_failure_counts_in_a_service_that_logged_nothing_before():
    texts = [WARNING, '{"level":30,"msg":"served"}'] * 3
    later = [LogLine(at, text, {"app": "cart"}) for at, text in enumerate(texts)]
    assert [group.example.text for group in _candidates([], later, [])] == [WARNING]


def test_the_normal_time_is_before_the_episodes_that_lie_in_its_way():
    episodes = [Window(100, 200), Window(600, 750), Window(850, 950)]
    assert latest_calm(1000, 120, episodes) == Window(420, 540)
    assert latest_calm(1200, 120, episodes) == Window(1080, 1200)
