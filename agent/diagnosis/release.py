"""Picks the release whose commits to look up, and collects the clues to rank them by."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agent.commits.clues import FaultClues, SuspectRelease, clues_in
from agent.detect.log_events import entries_of
from agent.detect.period import LEAD_SECONDS
from agent.diagnosis.changes import is_surge
from agent.diagnosis.result import Attribution
from agent.diagnosis.supporting_evidence import reportable_patterns
from agent.sweep.outcome import Outcome
from agent.wording import sanitised
from stores.logs.error_lines import is_error_line
from stores.types.telemetry import Span

# Fewer failed requests than this may share a route by chance.
_FEWEST_SPANS = 3
# Metrics are read at coarse steps, so they may show a new version this long after its errors.
_VERSION_LAG = 120.0


def suspect_release(outcome: Outcome, found: Attribution) -> SuspectRelease | None:
    """Returns the blamed rollout or, outside Kubernetes, a version change just before the onset."""
    case, entity = outcome.case, found.cause.entity
    record = found.blamed.record if found.blamed else None
    if record and record.kind == "rollout":
        return SuspectRelease(record.service, record.time, record.revision, None, _clues(outcome))
    if case.workload(entity) or found.cause.inherited or is_surge(found.cause):
        return None
    onset = case.trouble.start
    for each in sorted(outcome.deploys.versions, key=lambda each: abs(onset - each.time)):
        is_timely = -_VERSION_LAG <= onset - each.time <= LEAD_SECONDS
        if is_timely and case.topology.resolve(each.service) == entity:
            versions = sanitised(each.before), sanitised(each.after)
            return SuspectRelease(entity, each.time, None, versions, _clues(outcome))
    return None


def _clues(outcome: Outcome) -> FaultClues:
    case = outcome.case
    traces = {each.trace_id: each for each in (*case.traces.values(), *outcome.failing)}
    failed = [
        span
        for trace in traces.values()
        for span in trace.spans
        if span.failed and span.owner == case.suspects[0] and span.start >= case.trouble.start
    ]
    said = (span.attributes.get("exception.stacktrace", span.message) for span in failed)
    thrown = Counter(filter(None, said))
    errors = [*_logged_errors(outcome), *(text for text, _ in thrown.most_common(1))]
    return clues_in(errors, _routes(outcome, failed))


def _logged_errors(outcome: Outcome) -> Iterator[str]:
    """Yields the error records that appeared with the incident, and not the usual ones."""
    last = outcome.last_lines.lines if outcome.last_lines else ()
    # A logger may name its file and line in every record, also in one that reports no error.
    lines = list(filter(is_error_line, reversed(last)))
    shifts = reportable_patterns(outcome.log_changes) if outcome.log_changes else ()
    lines += (shift.example for shift in shifts if shift.is_error)
    if outcome.pod_error:
        lines.append(outcome.pod_error.group.example)
    for line in lines:
        yield "\n".join(entry.text.rstrip("\n") for entry in entries_of(line))


def _routes(outcome: Outcome, failed: Sequence[Span]) -> list[str]:
    """Returns the routes that the incident is confined to, by metrics or else by failed spans."""
    parts = outcome.breakdown.parts if outcome.breakdown else ()
    if routes := [value for part in parts if part.dimension == "route" for value in part.values]:
        return routes
    served = [s.attributes.get("http.route", s.operation) for s in failed if s.kind == "server"]
    return served[:1] if len(served) >= _FEWEST_SPANS and len(set(served)) == 1 else []
