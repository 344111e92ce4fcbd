from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.detect.detector import Detector
from agent.detect.observations import Change, Fault
from agent.detect.recording import Hint, Log, Recording, Telemetry
from agent.ranking.episodes import episodes
from agent.ranking.ranker import rank, rank_detected
from agent.topology.graph import Edge
from stores.types.telemetry import DAY, Entity, Span, Trace, Window
from tests.agent.ranking.recordings import (
    CART,
    DB,
    MAIL,
    NOW,
    ONSET,
    STEP,
    TIMES,
    WEB,
    add,
    column,
    lines,
    metrics,
    recording,
    trace,
    traces,
)


def failing_db(start=ONSET, end=NOW):
    return add(metrics(), "web cart db", "error_ratio", 0.3, start, end)


def first(ranking):
    suspect = ranking.suspects[0]
    return suspect.entity.name, suspect.anomalies[0].kind


@pytest.mark.parametrize(
    ("metric", "kind"), [("error_ratio", "errors"), ("latency_mean", "latency")]
)
def test_the_deepest_ailing_service_is_blamed_and_its_callers_are_affected(metric, kind):
    ranking = rank(recording(add(metrics(), "web cart db", metric, 0.3)))

    assert first(ranking) == ("db", kind)
    assert (ranking.onset, ranking.end, ranking.decisive) == (ONSET, None, True)
    assert ranking.suspects[0].affected == (CART, WEB)
    assert ranking.suspects[0].anomalies[0].after == pytest.approx(0.33, abs=0.03)
    assert [suspect.inherited for suspect in ranking.suspects[:3]] == [False, True, True]


def test_without_a_call_graph_equal_suspects_are_not_decisive():
    assert not rank(recording(failing_db(), edges=[])).decisive


def test_a_dependency_that_loses_a_millisecond_does_not_explain_a_second():
    series = add(metrics(), "cart", "latency_mean", 1.0)
    series[column("db", "latency_mean")] /= 50
    add(series, "db", "latency_mean", 0.005)

    assert first(rank(recording(series))) == ("cart", "latency")


def test_a_surge_is_blamed_on_the_service_at_which_it_enters():
    series = add(metrics(), "web cart db", "requests", 400)

    assert first(rank(recording(series))) == ("web", "traffic")


def test_a_fault_three_samples_old_is_found():
    assert rank(recording(failing_db(NOW - 2 * STEP))).onset == NOW - 2 * STEP


def test_a_fault_that_fills_most_of_the_window_is_found():
    assert rank(recording(failing_db(NOW - 2700))).onset == NOW - 2700


@pytest.mark.parametrize("late", [-1200, -120, 0, 300])
def test_a_stated_start_is_corrected_by_the_data(late):
    ranking = rank(recording(failing_db(), started_at=ONSET + late))

    assert (first(ranking), ranking.onset) == (("db", "errors"), ONSET)


def test_an_incident_that_is_over_has_its_end():
    past = recording(failing_db(NOW - 1800, NOW - 1200))

    assert (rank(past).onset, rank(past).end) == (NOW - 1800, NOW - 1200)
    assert [(e.window.start, e.window.end, e.ongoing) for e in episodes(Detector.of(past))] == [
        (NOW - 1800, NOW - 1200, False)
    ]


def test_what_goes_on_now_comes_before_something_worse_that_is_over():
    series = add(failing_db(NOW - 2400, NOW - 1800), "mail", "latency_mean", 0.1)

    assert first(rank(recording(series))) == ("mail", "latency")


@pytest.mark.parametrize("rate", [0.01, 0.1, 50])
@pytest.mark.parametrize("failing", [0.001, 0.1])
def test_sparse_traffic_and_chronic_errors_make_no_suspect(rate, failing):
    fleet = metrics([f"service-{n}" for n in range(100)], rate=rate, failing=failing)

    assert rank(recording(fleet)).verdict == "nothing_unusual"


def test_gaps_and_values_that_are_no_numbers_make_no_suspect():
    series = metrics()
    for number, values in enumerate(series.values()):
        values[5 * number : 5 * number + 30] = (np.nan, np.inf, -np.inf)[number % 3]
    series[column("db", "latency_p99")] = np.full(len(TIMES), np.nan)

    assert rank(recording(series)).verdict == "nothing_unusual"


def test_a_spike_is_routine_if_it_recurs_or_was_there_yesterday():
    def spiking(*starts):
        series = metrics()
        for start in starts:
            add(series, "db", "latency_mean", 0.25, start, start + 120)
        return series

    once = recording(spiking(NOW - 120))
    yesterday = Telemetry(TIMES - DAY, spiking(NOW - 120))

    assert rank(once).verdict == "suspect"
    assert rank(replace(once, baseline=yesterday)).verdict == "nothing_unusual"
    assert rank(recording(spiking(*(NOW - 120 - 900 * np.arange(4))))).verdict == "nothing_unusual"


def test_a_routine_deploy_with_one_restart_and_a_warm_up_makes_no_suspect():
    series = metrics() | {column("db", "restarts"): np.zeros(len(TIMES))}
    add(add(series, "db", "restarts", 1, NOW - 300), "db", "cpu", 0.4, NOW - 300, NOW - 200)
    deployed = recording(series, changes=[Change(DB, NOW - 300, "rollout")])

    assert rank(deployed).verdict == "nothing_unusual"


@pytest.mark.parametrize(("before", "blamed"), [(60, True), (2400, False), (-240, False)])
def test_a_change_is_blamed_only_shortly_before_the_onset(before, blamed):
    own, innocent = Change(DB, ONSET - before, "rollout"), Change(CART, ONSET - 30, "rollout")
    suspect = rank(recording(failing_db(), changes=[own, innocent])).suspects[0]

    assert (suspect.entity.name, suspect.change) == ("db", own if blamed else None)


def test_a_leak_is_traced_to_the_rollout_long_before_it_hurt():
    series, rollout = metrics(), Change(DB, NOW - 2400, "rollout")
    series[column("db", "memory")] += np.maximum(TIMES - rollout.time, 0) * 2e5
    add(series, "db", "latency_mean", 0.2, NOW - 300)

    assert rank(recording(series, changes=[rollout])).suspects[0].change == rollout


def test_a_new_cluster_fault_is_the_cause_and_an_old_one_is_background():
    old, new = Fault(MAIL, "crash_loop", since=NOW - 4 * DAY), Fault(DB, "oom", since=ONSET)
    callers = add(metrics(), "web cart", "error_ratio", 0.9)

    assert rank(recording(metrics(), faults=[old])).verdict == "nothing_unusual"
    for series in (callers, metrics(), {}):
        ranking = rank(recording(series, faults=[old, new]))
        assert (ranking.suspects[0].faults, ranking.onset) == ((new,), ONSET)


def test_the_alert_chooses_between_two_troubles_and_hides_neither():
    series = add(add(metrics(), "db", "error_ratio", 0.05), "mail", "latency_mean", 0.5)

    for symptom, order in (("errors", ["db", "mail"]), ("latency", ["mail", "db"])):
        suspects = rank(recording(series, alert=Hint(WEB, symptom))).suspects
        assert [suspect.entity.name for suspect in suspects[:2]] == order


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"work": 0.2}, ("db", "self_time")),
        ({"network": 0.2}, ("db", "call_gap")),
        ({"failed": True}, ("db", "span_errors")),
        ({"returns_early": True}, ("cart", "missing_span")),
    ],
)
def test_traces_alone_give_the_cause_the_onset_and_an_example(fault, expected):
    sampled = traces(**fault)
    ranking = rank(Recording(Telemetry(traces=sampled)))

    assert (first(ranking), ranking.onset) == (expected, ONSET)
    assert ranking.suspects[0].anomalies[0].trace_id in {t.trace_id for t in sampled[-21:]}


def test_healthy_traces_with_one_outlier_make_no_suspect():
    sampled = [*traces(), trace(NOW - 1, work=5, failed=True)]

    assert rank(recording(traces=sampled)).verdict == "nothing_unusual"


def test_a_baseline_stands_in_for_traces_from_before_the_onset():
    sampled = traces(work=0.2)
    compared = Recording(Telemetry(traces=sampled[-20:]), Telemetry(traces=sampled[:50]))

    assert first(rank(compared)) == ("db", "self_time")


def test_a_gap_on_all_of_a_services_calls_is_its_own():
    def stalled(whole):
        spans = tuple(
            replace(span, duration=span.duration + 0.2) if span.span_id == "6" else span
            for span in whole.spans
        )
        return replace(whole, spans=spans) if whole.window.start >= ONSET else whole

    sampled = [stalled(whole) for whole in traces(network=0.2)]

    assert first(rank(recording(traces=sampled))) == ("cart", "call_gap")


@pytest.mark.parametrize("span_id", ["5", ""])
def test_a_line_that_requests_no_longer_reach_shows_a_swallowed_error(span_id):
    sampled = traces()
    logs = [
        Log(whole.window.start + offset, DB, message, whole.trace_id, span_id)
        for whole in sampled
        for offset, message in ((0.003, "INFO reading cart 7"), (0.004, "INFO found 3 items"))
        if whole.window.start < ONSET or "reading" in message
    ]
    ranking = rank(recording(traces=sampled, logs=logs))

    assert first(ranking) == ("db", "missing_log")
    assert ranking.suspects[0].anomalies[0].name == "INFO found <*> items"


def test_a_new_error_line_makes_a_suspect_and_a_chronic_one_does_not():
    chronic = lines("mail", "ERROR bounce for user {n}")
    new = lines("db", "ERROR disk full at block {n}", ONSET)

    assert rank(recording(logs=chronic)).verdict == "nothing_unusual"
    assert first(rank(recording(logs=chronic + new))) == ("db", "new_log")


def test_a_capped_sample_of_a_chronic_error_is_no_surge():
    sample = [
        *lines("mail", "ERROR bounce {n}", end=ONSET - 60, every=60),
        *lines("mail", "ERROR bounce {n}", NOW - 50, every=1),
    ]

    assert rank(recording(logs=sample, started_at=ONSET)).verdict == "nothing_unusual"


def test_a_steady_line_that_stops_is_gone():
    logs = lines("db", "INFO request {n}") + lines("db", "INFO flushed batch {n}", end=ONSET)

    assert first(rank(recording(logs=logs, started_at=ONSET))) == ("db", "gone_log")


def test_a_cycle_in_the_call_graph_still_names_the_worst():
    series = add(add(metrics(), "db", "error_ratio", 0.9), "cart", "error_ratio", 0.2)
    edges = [Edge(CART, DB), Edge(DB, CART), Edge(DB, DB)]

    assert first(rank(recording(series, edges=edges))) == ("db", "errors")


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.floats(-1e15, 1e15) | st.sampled_from([np.nan, np.inf, 0.0]), max_size=12),
    st.sampled_from([None, -1e9, 90.0, 1e9]),
)
def test_any_samples_give_finite_scores_and_no_warning(values, started_at):
    names = ("error_ratio", "latency", "requests", "cpu", "restarts", "depth")
    series = {column("db", name): np.roll(values, shift) for shift, name in enumerate(names)}
    telemetry = Telemetry(30.0 * np.arange(len(values)), series)

    for suspect in rank(Recording(telemetry, started_at=started_at)).suspects:
        figures = [(s.before, s.after, s.strength, suspect.score) for s in suspect.anomalies]
        assert np.isfinite(figures).all()


def test_an_alert_is_not_blamed_on_a_worse_trouble_that_cannot_reach_it():
    series = add(failing_db(), "mail", "error_ratio", 0.05, NOW - 180)
    ranking = rank(recording(series, alert=Hint(MAIL)))

    assert [suspect.entity.name for suspect in ranking.suspects[:2]] == ["mail", "db"]
    assert (ranking.onset, ranking.decisive) == (NOW - 180, False)


def test_a_step_skipped_by_a_callee_does_not_excuse_failing_requests():
    series = add(metrics(), "web", "error_ratio", 0.3)
    suspects = rank(recording(series, traces=traces(returns_early=True))).suspects

    assert not next(suspect for suspect in suspects if suspect.entity.name == "web").inherited


@pytest.mark.parametrize(("end", "stated"), [(NOW, NOW + 1), (NOW - 300, NOW - 120)])
def test_an_alert_that_fires_after_the_last_bad_sample_still_finds_its_incident(end, stated):
    ranking = rank(recording(failing_db(end=end), started_at=stated))

    assert (first(ranking), ranking.onset) == (("db", "errors"), ONSET)


def test_trouble_that_faded_as_the_alert_fired_yields_to_what_began_then():
    series = add(metrics(), "web", "latency_mean", 0.3, ONSET - 240, ONSET + STEP)
    both = recording(series, traces=traces(returns_early=True), started_at=ONSET)

    assert first(rank(both)) == ("cart", "missing_span")


def test_more_requests_to_a_service_that_always_fails_are_not_more_errors():
    series = metrics()
    series[column("mail", "error_ratio")][:] = 1
    series[column("mail", "requests")] = np.where(TIMES < NOW - 2400, 0.001, 0.5)

    assert rank(recording(series)).verdict == "nothing_unusual"


def test_error_lines_count_once_though_they_are_both_counted_and_read():
    def score(series, logs):
        return rank(recording(series, logs=logs, started_at=ONSET)).suspects[0].score

    counted = {column("db", "error_logs"): np.where(TIMES < ONSET, 0.0, 1.0)}
    read = lines("db", "ERROR disk {n} is full", ONSET, every=1)

    assert score(counted, read) == max(score(counted, []), score({}, read))


def test_a_change_to_what_is_already_broken_is_not_blamed_though_a_newer_fault_follows():
    faults = [
        Fault(DB, "crash_loop", since=NOW - 780),
        Fault(WEB, "crash_loop", since=NOW - 120),
    ]
    ranking = rank(recording(metrics(), faults=faults, changes=[Change(DB, NOW - 300, "rollout")]))

    assert [suspect.change for suspect in ranking.suspects[:2]] == [None, None]


def test_a_dependency_that_broke_hours_ago_does_not_explain_new_errors():
    series = add(metrics(), "cart", "error_ratio", 0.3)
    ranking = rank(recording(series, faults=[Fault(DB, "unschedulable", since=NOW - DAY / 2)]))

    assert (first(ranking), ranking.suspects[0].inherited) == (("cart", "errors"), False)


def test_traces_that_were_cut_short_skip_no_step():
    cut = [replace(t, partial=t.window.start >= ONSET) for t in traces(returns_early=True)]

    assert rank(recording(traces=cut, started_at=ONSET)).verdict == "nothing_unusual"


@pytest.mark.parametrize(("alerted", "verdict"), [("mail", "suspect"), ("web", "nothing_unusual")])
def test_a_service_that_is_only_busy_is_no_answer_about_another(alerted, verdict):
    busy = add(metrics(), "mail", "cpu", 2)

    assert rank(recording(busy, started_at=ONSET, alert=Hint(Entity(alerted)))).verdict == verdict


def test_requests_that_branch_at_random_seldom_seem_to_skip_a_step():
    def branching(draw):
        """Each of a hundred services makes its one call for half of its requests."""
        for number, start in enumerate(draw.uniform(ONSET - 600, NOW, 1600).tolist()):
            name = f"service-{number % 100}"
            spans = Span("1", "", name, "GET /", start, 0.1), Span("2", "1", name, "call", start, 0)
            yield Trace(f"{number:032x}", spans[: draw.integers(1, 3)])

    samples = (list(branching(np.random.default_rng(seed))) for seed in range(25))
    verdicts = [rank(recording(traces=sample, started_at=ONSET)).verdict for sample in samples]

    assert verdicts.count("suspect") <= 1


def test_a_fault_that_healed_before_a_rollout_does_not_clear_it():
    evicted = Fault(DB, "evicted", since=ONSET - 600, until=ONSET - 600)
    rollout = Change(DB, ONSET - 60, "rollout")
    ranking = rank(recording(failing_db(), faults=[evicted], changes=[rollout]))

    assert (ranking.suspects[0].change, ranking.onset) == (rollout, ONSET)


def test_an_error_handler_that_no_longer_runs_is_not_a_skipped_step():
    def handled(whole):
        spans = (*whole.spans[:5], replace(whole.spans[5], operation="BasicErrorController.error"))
        return replace(whole, spans=spans if whole.window.start < ONSET else spans[:5])

    sampled = [handled(each) for each in traces()]

    assert rank(Recording(Telemetry(traces=sampled))).verdict == "nothing_unusual"


@pytest.mark.parametrize(
    ("service", "slower", "suspects"),
    [("db", 0.06, ["db"]), ("mail", 0.06, []), ("mail", 1, ["mail"])],
)
def test_an_alert_makes_a_slight_rise_count_only_where_it_could_be_the_cause(
    service, slower, suspects
):
    series = add(metrics(), service, "latency_mean", slower, start=NOW - 150)
    ranking = rank(recording(series, started_at=NOW - 150, alert=Hint(WEB)))
    assert [each.entity.name for each in ranking.suspects[:1]] == suspects


def test_failures_that_follow_a_long_slowdown_have_their_own_onset():
    series = add(metrics(), "cart", "latency_mean", 0.15, start=NOW - 900)
    ranking = rank(recording(add(series, "cart", "error_ratio", 0.6, start=NOW - 180)))

    assert (ranking.suspects[0].entity, ranking.onset) == (CART, NOW - 180)


def test_a_caller_that_failed_through_two_incidents_is_not_blamed_just_after_the_second():
    series = add(metrics(), "web", "error_ratio", 0.3, start=NOW - 900, end=NOW - 30)
    add(series, "mail", "error_ratio", 0.5, start=NOW - 900, end=NOW - 540)
    add(series, "db", "error_ratio", 0.5, start=NOW - 420, end=NOW - 30)
    ranking = rank(recording(series))

    assert (ranking.suspects[0].entity, ranking.onset) == (DB, NOW - 420)


def test_an_old_change_in_the_logs_does_not_hide_a_sudden_slowdown():
    series = add(metrics(), "db", "latency_mean", 2, start=NOW)
    logs = [*lines("mail", "INFO sent {n}"), *lines("mail", "ERROR no icon", start=NOW - 3000)]

    assert rank(recording(series, logs=sorted(logs))).suspects[0].entity == DB


def test_a_slowdown_that_metrics_show_to_be_over_is_not_kept_open_by_its_traces():
    start, end = NOW - 1500, NOW - 600
    series = add(metrics(), "web cart db", "latency_mean", 0.7, start=start, end=end)
    sampled = [trace(time, work=0.7 * (start <= time <= end)) for time in TIMES[50:].tolist()]
    ranking = rank(recording(series, traces=sampled))

    assert (ranking.suspects[0].entity, ranking.end) == (DB, end)


def test_a_fault_that_began_after_an_episode_is_not_its_onset():
    faults = [
        Fault(MAIL, "down", since=ONSET, until=ONSET + 120),
        Fault(MAIL, "down", since=NOW - 60),
    ]
    detector = Detector.of(recording(metrics(), faults=faults))
    ranking = rank_detected(detector, Window(ONSET, ONSET + 120))

    assert (ranking.onset, ranking.end) == (ONSET, ONSET + 120)
