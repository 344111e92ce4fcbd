"""Causes that are not services, and callers that no telemetry states."""

import pytest

from agent.detect.observations import Change, Fault
from agent.detect.service_faults import TRAFFIC_LOST
from agent.ranking.ranker import rank
from agent.topology.graph import Edge
from stores.types.telemetry import Entity
from tests.agent.ranking.recordings import (
    CART,
    MAIL,
    NOW,
    ONSET,
    WEB,
    add,
    column,
    metrics,
    recording,
    traces,
)

POSTGRES = Entity("postgres", kind="database")
DISK = Entity("/data", kind="volume")
EDGE = Entity("edge", kind="proxy")
NODE = Entity("node-1", kind="node")
PROBE = Entity("https://shop.example", kind="probe")


def failing():
    return add(metrics(), "web cart", "error_ratio", 0.9)


def first(series, *faults, **rest):
    return rank(recording(series, faults=faults, **{"edges": [], **rest})).suspects[0]


@pytest.mark.parametrize(
    ("edges", "presumed"), [([], {CART, WEB}), ([Edge(CART, POSTGRES)], {WEB})]
)
def test_an_outage_explains_what_began_with_it_and_says_if_only_the_timing_ties_them(
    edges, presumed
):
    cause = first(failing(), Fault(POSTGRES, "down", since=ONSET), edges=edges)

    assert (cause.entity, cause.affected, cause.presumed) == (POSTGRES, (CART, WEB), presumed)


def test_an_outage_that_began_minutes_earlier_is_not_tied_by_timing():
    assert first(failing(), Fault(POSTGRES, "down", since=ONSET - 600)).affected == ()


def test_a_services_own_rollout_is_a_better_reason_than_a_coincidence():
    ranking = rank(
        recording(
            failing(),
            faults=[Fault(DISK, "full", since=ONSET)],
            changes=[Change(CART, ONSET - 30, "rollout")],
        )
    )

    assert ranking.suspects[0].entity == CART


def test_the_lowest_tier_is_the_cause():
    faults = [Fault(each, "down", since=ONSET) for each in (PROBE, POSTGRES, DISK)]

    assert first(failing(), *faults).entity == DISK


def test_a_failing_probe_is_the_cause_only_if_nothing_else_is_wrong():
    probe = Fault(PROBE, "failing", since=ONSET)

    assert first(metrics(), probe).entity == PROBE
    assert first(failing(), probe).entity.kind == "service"


def test_a_warning_is_named_by_itself_but_explains_no_failure():
    warning = Fault(DISK, "filling", since=ONSET, severity="warning")

    assert first(metrics(), warning).entity == DISK
    assert first(failing(), warning).entity.kind == "service"


def test_a_busy_node_is_a_cause_only_of_widespread_slowness():
    busy = Fault(NODE, "cpu", since=ONSET, severity="pressure")

    assert rank(recording(metrics(), faults=[busy])).verdict == "nothing_unusual"
    assert first(failing(), busy).entity.kind == "service"
    assert first(add(metrics(), "web cart db mail", "latency_mean", 0.3), busy).entity == NODE
    assert first(add(metrics(), "cart", "latency_mean", 0.3), busy).entity == CART


def test_a_strained_database_is_the_cause_of_slowness_too_mild_to_be_an_incident():
    mild = add(metrics(), "cart", "latency_mean", 0.05, NOW - 60)
    strained = Fault(POSTGRES, "rows_read", since=NOW - 60, severity="pressure")

    assert rank(recording(mild)).verdict == "nothing_unusual"
    assert first(mild, strained).entity == POSTGRES


def test_without_a_call_graph_the_service_whose_failures_are_least_diluted_is_the_cause():
    series = add(add(metrics(), "web", "error_ratio", 0.05), "cart", "error_ratio", 0.5)
    series[column("cart", "requests")] /= 100
    series[column("web", "requests")] /= 10
    cause = first(series)

    assert (cause.entity, cause.affected) == (CART, (WEB,))


def test_lost_traffic_is_blamed_where_it_enters():
    faults = [
        Fault(each, "traffic_lost", since=NOW - 60, severity="symptom") for each in (CART, WEB)
    ]

    assert first(metrics(), *faults, edges=[Edge(WEB, CART)]).entity == WEB


def test_a_rollout_that_ran_cleanly_for_minutes_does_not_outweigh_a_dead_database():
    series = add(metrics(), "web", "error_ratio", 0.3)
    down, rollout = Fault(POSTGRES, "down", since=ONSET - 10), Change(WEB, ONSET - 800, "rollout")

    assert first(series, down, changes=[rollout]).entity == POSTGRES


def test_a_service_that_was_just_rolled_out_is_not_presumed_to_call_a_smaller_one():
    series = metrics(("cart",), rate=100) | metrics(("web",), rate=20, seed=2)
    add(add(series, "cart", "error_ratio", 0.2), "web", "error_ratio", 0.9)
    cause = first(series, changes=[Change(CART, ONSET - 20, "rollout")])

    assert (cause.entity, cause.inherited) == (CART, False)


def test_a_caller_that_fails_explains_its_callees_lost_traffic():
    series = add(metrics(("web", "cart"), rate=4), "web", "error_ratio", 0.9)
    lost = Fault(CART, "traffic_lost", since=ONSET, severity="symptom")

    assert first(series, lost, edges=[Edge(WEB, CART)]).entity == WEB


@pytest.mark.parametrize(
    "fault",
    [
        Fault(CART, "targets_down", since=ONSET - 60, until=ONSET - 15, transient=True),
        Fault(CART, "targets_down", first_seen=NOW - 3600),
    ],
)
def test_a_blip_or_an_old_fault_does_not_explain_ten_minutes_of_new_errors(fault):
    cause = first(add(metrics(), "web", "error_ratio", 0.3), fault, edges=[Edge(WEB, CART)])

    assert (cause.entity, cause.inherited) == (WEB, False)


def test_mild_slowness_before_an_outage_does_not_untie_the_failures_from_it():
    series = add(add(metrics(), "web", "error_ratio", 0.9), "web", "latency_mean", 0.1, ONSET - 300)
    cause = first(series, Fault(POSTGRES, "down", since=ONSET))

    assert (cause.entity, cause.affected) == (POSTGRES, (WEB,))


def behind_a_proxy(proxys_share, carts_share):
    series = add(metrics(("cart", "mail", "edge")), "cart", "error_ratio", carts_share)
    add(series, "edge", "error_ratio", proxys_share)
    return {c._replace(entity=EDGE) if c.entity.name == "edge" else c: v for c, v in series.items()}


def test_a_proxy_that_names_no_backend_passes_on_the_errors_of_the_service_that_fails_as_much():
    cause = first(behind_a_proxy(0.32, 0.3))

    assert (cause.entity, cause.affected) == (CART, (EDGE,))


def test_a_proxy_that_fails_far_more_than_any_service_is_the_cause():
    assert first(behind_a_proxy(0.9, 0.1)).entity == EDGE


@pytest.mark.parametrize(("waits", "cause"), [(3.0, POSTGRES), (0.1, CART)])
def test_a_busy_database_explains_errors_only_if_its_caller_waits_long(waits, cause):
    series = add(failing(), "web cart", "latency_mean", waits)
    busy = Fault(POSTGRES, "active_sessions", since=ONSET, severity="pressure")

    assert first(series, busy, edges=[Edge(WEB, CART), Edge(CART, POSTGRES)]).entity == cause


def test_of_two_that_lose_their_traffic_together_the_busier_is_the_cause():
    series = add(metrics(("web",), rate=100) | metrics(("cart",), rate=30), "cart", "cpu", 0.3)
    lost = [Fault(each, TRAFFIC_LOST, since=ONSET, severity="symptom") for each in (CART, WEB)]

    assert first(series, *lost).entity == WEB


@pytest.mark.parametrize(("callers_loss", "cause"), [(20, WEB), (0, CART)])
def test_a_slow_caller_explains_lost_traffic_only_if_its_own_fell_too(callers_loss, cause):
    series = add(add(metrics(), "web", "latency_mean", 1), "cart", "requests", -25)
    add(series, "web", "requests", -callers_loss)
    lost = Fault(CART, TRAFFIC_LOST, since=ONSET, severity="symptom")

    assert first(series, lost, edges=[Edge(WEB, CART)]).entity == cause


def test_a_caller_that_returns_early_explains_its_callees_lost_traffic():
    lost = Fault(MAIL, TRAFFIC_LOST, since=ONSET, severity="symptom")
    series = add(metrics(), "mail", "requests", -35)

    assert first(series, lost, traces=traces(returns_early=True)).entity == CART
