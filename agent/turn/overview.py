"""Lists the day's episodes and changes with their evidence, for the model or a responder."""

from collections.abc import Sequence

from agent.incidents.incident import may_be_same
from agent.report.overview import Overview
from agent.report.result import Fact
from agent.scope import Scope
from agent.turn.evidence_log import EvidenceList
from agent.wording import period, plain, sanitised
from stores.types.telemetry import Entity

_MOST = 10


def history(
    overview: Overview, scope: Scope, cited: EvidenceList, about: Sequence[Entity] = ()
) -> str:
    """Returns the episodes and then the changes, by default of every entity."""
    facts = [each.fact for each in overview.episodes if _concerns(each.entities, about)]
    episodes = _listed("Episodes", facts, overview, scope, cited)
    return f"{episodes}\n\n{changes(overview, scope, cited, about)}"


def changes(overview: Overview, scope: Scope, cited: EvidenceList, about: Sequence[Entity]) -> str:
    facts = [each.fact for each in overview.changes if _concerns([each.entity], about)]
    return _listed("Changes", facts, overview, scope, cited)


def _concerns(entities: Sequence[Entity], about: Sequence[Entity]) -> bool:
    return not about or any(may_be_same(one, other) for one in entities for other in about)


def _listed(
    title: str, facts: Sequence[Fact], overview: Overview, scope: Scope, cited: EvidenceList
) -> str:
    """Returns Markdown with the newest of `facts`, which are oldest first."""
    heading = f"{title}, {period(overview.window, scope)}"
    if len(facts) > _MOST:
        heading += f" (the newest {_MOST} of {len(facts)})"
    lines = [f"{heading}:" if facts else f"{heading}: I found none."]
    for fact in facts[-_MOST:]:
        markers = (f"[{cited.cite(reading)}]" for reading in fact.readings)
        lines.append(" ".join(["-", fact.text, *markers]))
    if overview.unread:
        # If a source was not read, an empty list must not suggest that nothing happened.
        lines[0] = f"{heading}:" if facts else f"{heading}: I cannot tell."
        unread = "; ".join(each.rstrip(".") for each in overview.unread[:3])
        lines.append(f"There may be more. Not read: {plain(unread)}.")
    return sanitised("\n".join(lines))
