"""When a check holds, on an hour of points 30 seconds apart."""

import numpy as np
import pytest

from agent.detect.checks import faults_of
from agent.signals.components.jobs import CRON_JOBS, reporting_job
from agent.signals.components.mysql import MYSQL
from agent.signals.components.rabbitmq import RABBITMQ_QUEUE
from agent.signals.components.schema import CheckSeries
from agent.signals.components.volumes import CLAIMS
from agent.signals.measurement import Grid
from stores.types.telemetry import HOUR, Entity, Window

GRID = Grid(Window(0, 3600), 30)
TIMES = GRID.times
JOB = reporting_job("backup_last_success")


def faults(component, name, values, capacity=None, interval=15, unseen=False):
    [check] = [each for each in component.checks if each.name == name]
    capacity = capacity and np.full(len(TIMES), float(capacity))
    values = np.broadcast_to(values, TIMES.shape).astype(float)
    series = CheckSeries(Entity("it"), "", component, check, values, capacity, "", interval)
    return faults_of(series, GRID, unseen=unseen)


def spans(found):
    return [(fault.since, fault.until) for fault in found]


def during(*stretches):
    return np.any([(start <= TIMES) & (end > TIMES) for start, end in stretches], axis=0)


def test_each_stretch_is_a_fault_and_its_open_ends_are_none():
    down = during((0, 300), (900, 1200), (3300, 9999))

    assert spans(faults(MYSQL, "down", down)) == [(None, 300), (900, 1200), (3300, None)]


def test_the_usual_level_holds_when_two_fifths_of_the_window_were_other_incidents():
    running = np.where(during((0, 700), (1500, 2200), (3540, 9999)), 40, 3)

    *_, last = faults(MYSQL, "active_sessions", running)

    assert (last.since, last.detail) == (3540, "is running 40 queries at once (usually 3)")


def test_a_level_that_is_always_high_is_usual():
    assert faults(MYSQL, "active_sessions", np.random.default_rng(1).poisson(60, len(TIMES))) == []


def test_one_sample_is_no_fault_even_if_it_fills_two_points():
    assert faults(MYSQL, "locks", 9 * during((3600, 9999))) == []
    assert faults(MYSQL, "locks", 9 * during((600, 660)), interval=60) == []


def test_one_good_sample_does_not_end_a_fault():
    assert spans(faults(MYSQL, "locks", 9 * during((3300, 3450), (3480, 9999)))) == [(3300, None)]


def test_a_fault_ends_with_its_series_only_if_the_entity_is_still_in_sight():
    used = np.select([TIMES < 3000, TIMES < 3300], [10, 100], np.nan)

    [lost] = faults(MYSQL, "connections", used, 100, unseen=True)

    assert (lost.until, lost.detail) == (None, "has used 100 of 100 connections (when last seen)")
    assert spans(faults(MYSQL, "connections", used, 100)) == [(3000, 3300)]


def test_a_gap_does_not_end_a_fault():
    down = np.where(during((900, 1200), (1500, 1800)), np.nan, during((600, 1500)))

    assert spans(faults(MYSQL, "down", down)) == [(600, 1800)]


def test_a_check_that_has_values_only_while_it_holds_ends_with_them():
    failed = np.where(during((600, 900), (1500, 1800)), 1, np.nan)

    assert spans(faults(CRON_JOBS, "failed", failed)) == [(600, 900), (1500, 1800)]


@pytest.mark.parametrize(
    "seconds",
    [
        pytest.param(TIMES, id="steadily"),
        pytest.param(TIMES // 60 * 60, id="scraped each minute"),
        pytest.param(TIMES - 100 * (TIMES % 300 == 150), id="with small falls"),
        pytest.param(np.minimum(TIMES, 3000), id="until the queue is full"),
    ],
)
def test_a_backlog_that_climbs_from_before_the_window_has_no_usual_level(seconds):
    [fault] = faults(RABBITMQ_QUEUE, "backlog", 50_000 + 5 * seconds)

    assert (fault.since, fault.until) == (None, None)
    assert fault.detail.endswith(" messages")


def test_a_long_climb_is_measured_from_its_start_even_if_scrapes_are_rare():
    messages = np.clip(TIMES // 60 * 60 - 300, 0, None)

    [fault] = faults(RABBITMQ_QUEUE, "backlog", messages, interval=60)

    assert (fault.until, fault.detail) == (None, "has a backlog of 3,300 messages (usually 0)")


@pytest.mark.parametrize(
    "messages",
    [
        pytest.param(np.clip(5000 - 10 * (TIMES - 3300), 0, None) * (TIMES >= 3300), id="a batch"),
        pytest.param(TIMES % 600, id="drained every ten minutes"),
        pytest.param(300 + TIMES // 900, id="dead letters"),
        pytest.param(np.random.default_rng(1).poisson(100 + TIMES / 60), id="a busier morning"),
    ],
)
def test_an_ordinary_queue_has_no_backlog(messages):
    assert faults(RABBITMQ_QUEUE, "backlog", messages) == []


@pytest.mark.parametrize(("start", "since"), [(3000, 3030), (300, 330)])
def test_a_backlog_dates_from_when_it_began_to_grow(start, since):
    messages = np.clip(TIMES - start, 0, None) / 10

    assert spans(faults(RABBITMQ_QUEUE, "backlog", messages)) == [(since, None)]


def test_a_volume_that_fills_has_the_time_left():
    [fault] = faults(CLAIMS, "filling", 60 + np.clip(TIMES - 1800, 0, None) / 180, 100)

    assert fault.since == 1830
    assert fault.seconds_left == pytest.approx(1.5 * HOUR)
    assert fault.detail == "is 70% full, and will be full in about 1.5 h"


@pytest.mark.parametrize(
    "used",
    [
        pytest.param(88 + TIMES / 1e6, id="steady"),
        pytest.param(np.where(TIMES < 3500, 60, 85), id="one large file"),
        pytest.param(60 + TIMES % 900 / 100, id="rotated logs"),
    ],
)
def test_an_ordinary_volume_is_not_filling(used):
    assert faults(CLAIMS, "filling", used, 100) == []


def test_a_frequent_job_is_stale_after_it_misses_two_runs():
    ages = np.where(TIMES < 2400, TIMES % 300, TIMES - 2400)

    assert spans(faults(JOB, "stale", ages)) == [(3390, None)]


def test_a_job_with_no_known_rhythm_has_26_hours():
    assert faults(JOB, "stale", 20 * HOUR + TIMES) == []
    assert spans(faults(JOB, "stale", 25.5 * HOUR + TIMES)) == [(1830, None)]


def test_a_last_success_that_moves_back_is_stale_until_the_next():
    ages = TIMES + HOUR * np.select([TIMES < 600, TIMES < 1200], [2, 9], 3)

    assert spans(faults(JOB, "stale", ages)) == [(600, 1200)]
