import numpy as np
import pytest

from agent.detect.service_faults import traffic_lost
from agent.signals import standard
from agent.signals.measurement import Grid, Measurement
from agent.signals.queries import SignalQuery
from stores.types.telemetry import Entity, Window

GRID, PROXY = Grid(Window(0, 3600), 60), Entity("edge")


def series(signal, before, after):
    values = np.where(GRID.times < 3300, float(before), after)
    return Measurement(PROXY, SignalQuery(signal, ""), {}, 60, values)


@pytest.mark.parametrize(("lines", "said"), [(0.5, "has lost"), (5, "has stopped serving")])
def test_traffic_is_not_lost_if_as_many_errors_are_logged_instead(lines, said):
    traffic, errors = series(standard.REQUESTS, 5, 0), series(standard.ERROR_LOGS, 0.1, lines)
    [fault] = traffic_lost(PROXY, traffic, GRID, None, errors)
    assert fault.detail == f"{said} its traffic (5/s → 0/s)"


@pytest.mark.parametrize(("afterwards", "until"), [(58, None), (90, 3480)])
def test_a_loss_lasts_until_much_of_the_traffic_is_back(afterwards, until):
    traffic = series(standard.REQUESTS, 100, 50)
    traffic.values[-3:] = afterwards
    [fault] = traffic_lost(PROXY, traffic, GRID, None)
    assert (fault.since, fault.until) == (3300, until)
    assert fault.detail == "has lost much of its traffic (100/s → 50/s)"
