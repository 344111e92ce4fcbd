"""Writes a short summary of an entity other than the first suspect."""

from collections.abc import Iterable

from agent.detect.log_patterns import gist
from agent.diagnosis.supporting_evidence import trace_example
from agent.ranking.result import Cause
from agent.report.facts import fault_phrase, is_from_cluster, metric_facts, title, until
from agent.report.result import Fact
from agent.report.trace_facts import trace_phrase
from agent.sweep.case import Case
from agent.wording import code, excerpt


def summary_of(case: Case, cause: Cause) -> Fact:
    """Returns a phrase with the cause's single clearest piece of evidence."""
    for fault in cause.faults[:1]:
        kind = fault.kind.replace("_", " ") + until(case, fault)
        return Fact(kind if is_from_cluster(fault) else fault_phrase(case, fault), fault.readings)
    if figures := metric_facts(case, cause):
        return figures[0]
    if example := trace_example(case, cause):
        return trace_phrase(case, cause.entity, example)
    lead = "its logs changed" if cause.anomalies[0].kind.endswith("_log") else "slightly unusual"
    return Fact(f"{lead}: {code(excerpt(gist(cause.anomalies[0].name), 60))}")


def named_summaries(case: Case, causes: Iterable[Cause]) -> list[Fact]:
    """Returns a phrase such as "cart (error rate 0.2% → 38%)" for each cause."""
    summaries = ((cause.entity, summary_of(case, cause)) for cause in causes)
    return [
        Fact(f"{title(case, entity)} ({each.text})", each.readings) for entity, each in summaries
    ]
