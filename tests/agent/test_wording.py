"""A value is redacted by its field's name, even where the two are shown apart."""

import pytest

from agent.detect.parts import Subset
from agent.report.parts import describe
from agent.signals.standard import ERRORS
from agent.sweep.breakdown import Breakdown
from agent.wording import value_of
from stores.types.telemetry import Query, Window


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("api_key", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"),
        ("password", 'hunter"2 secret'),
        ("session.id", "a8Xk29dLq0Zp77Tn"),
        ("user.phone", "+4915112345678"),
        ("http.request.header.x-api-key", "1a8e7d6c5b4a39281706f5e4d3c2b1a0"),
    ],
)
def test_a_secret_value_is_masked_alone_and_in_the_findings(field, value):
    part = Subset(field, (value, value + "1"), 6, 1, 0, 1)
    query = Query("jaeger", "", Window(0, 1))
    said = describe(Breakdown(signal=ERRORS, parts=[part], query=query, origin="traces"))
    assert value[-6:] not in value_of(field, value, 80) + said


@pytest.mark.parametrize("value", ["/orders/{id}?a=b", "eu-west-1b", "502", ""])
def test_an_ordinary_value_is_shown_as_it_is(value):
    assert value_of("route", value, 80) == value
