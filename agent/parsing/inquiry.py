"""The input of a sweep: a question, and the alert or explicit arguments that came with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agent.scope import Scope
from stores.types.telemetry import Window


@dataclass(frozen=True, slots=True)
class Inquiry:
    """What to sweep.

    Names, places and times are parsed from `question` unless a field sets them.
    """

    question: str
    scope: Scope
    # The labels, expression and start time of the alert, if there is one.
    labels: Mapping[str, str] = field(default_factory=dict)
    expression: str = ""
    started_at: float | None = None
    window: Window | None = None
    # An entity's name, and a namespace, cluster or environment. Both are taken literally.
    name: str = ""
    place: str = ""
    # The alert's name. Another bot's message may give nothing else.
    alert: str = ""
