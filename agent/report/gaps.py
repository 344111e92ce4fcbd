"""Phrases for a source that failed, and for a reason against an all-clear."""

from dataclasses import replace

from agent.diagnosis.result import Diagnosis
from agent.health.proof import Vital
from agent.health.wording import doubt_phrase
from agent.wording import rough
from stores.types.telemetry import Source, source_title


def unread_part(diagnosis: Diagnosis, source: Source) -> str:
    """Returns "Loki", or "part of Loki" if some of its answers came and may be quoted."""
    return (
        f"part of {source_title(source)}"
        if diagnosis.has_data_from(source)
        else source_title(source)
    )


def doubt_clause(diagnosis: Diagnosis, doubt: Vital) -> str:
    """Returns a doubt as a clause in Markdown, with the usual value if that differs."""
    case, baseline = diagnosis.case, ""
    if doubt.entity and doubt.state == "abnormal" and doubt.value is not None:
        value = rough(doubt.value, doubt.unit)
        usual = (
            rough(measure.typical, doubt.unit)
            for (entity, signal), measure in case.measures.items()
            if (entity, signal.label) == (doubt.entity, doubt.label)
        )
        baseline = next((f" (usually {each})" for each in usual if each != value), "")
    for source in diagnosis.failures:
        if doubt.state == "unread" and doubt.label == source_title(source):
            doubt = replace(doubt, label=unread_part(diagnosis, source))
    return doubt_phrase(doubt, case.topology.title(doubt.entity) if doubt.entity else "") + baseline
