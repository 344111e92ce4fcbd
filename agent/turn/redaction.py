"""Redacts the parts of an event that are not prose."""

from dataclasses import replace

from agent.events import Chart
from agent.wording import sanitised
from stores.types.telemetry import Entity


def redacted_entity(entity: Entity) -> Entity:
    """Redacts the name. A probe is named after its URL, which can hold a password."""
    return replace(entity, name=sanitised(entity.name))


def redacted_chart(chart: Chart | None) -> Chart | None:
    if chart is None:
        return None
    lines = [line.model_copy(update={"label": sanitised(line.label)}) for line in chart.lines]
    query = replace(chart.query, text=sanitised(chart.query.text))
    return chart.model_copy(
        update={"title": sanitised(chart.title), "lines": lines, "query": query}
    )
