"""Defines the result of evaluating an alert's rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from agent.signals.measurement import Floats, Grid
from agent.signals.rules.conditions import Condition, Term
from agent.signals.rules.objects import AlertObject
from stores.prometheus.rules import ActiveAlert
from stores.types.evidence import Origin
from stores.types.telemetry import Query, Source, Window

# The state of a rule at the end of the window:
# - holds: its condition is true.
# - ended: it was true, and fresh data shows that it no longer is.
# - quiet: it was never true in the window.
# - no_data: it is not true, but only because its series have stopped or never existed.
# - not_found: there is no such rule.
# - failed: it could not be evaluated.
RuleState = Literal["holds", "ended", "quiet", "no_data", "not_found", "failed"]


@dataclass(frozen=True, slots=True)
class KnownAlert:
    """An alert that fires or is pending, and what it is about."""

    alert: ActiveAlert
    about: AlertObject


@dataclass(frozen=True, slots=True)
class TermValues:
    """The values of one term of a rule."""

    term: Term
    # On the evaluation's grid and in the term's unit. NaN where it has no value.
    values: Floats

    @property
    def has_data(self) -> bool:
        return bool(np.isfinite(self.values).any())


@dataclass(frozen=True, slots=True)
class ConditionValues:
    """The measured values of one condition, with its threshold."""

    condition: Condition
    measured: TermValues
    # In the unit of the measured side. None unless the condition is a comparison.
    threshold: Floats | None


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The values of a rule over a window, for the labels of one alert."""

    grid: Grid
    source: Source
    # The whole rule, restricted to this alert's series.
    query: str
    main: ConditionValues
    # The last time range in which the rule held. None if it never did.
    held: Window | None
    # Whether it has held for as long as the data goes back, so that its start is not known.
    is_open_ended: bool
    also: Sequence[ConditionValues] = ()
    operands: Sequence[TermValues] = ()
    # The series that a forecast projects.
    projected: TermValues | None = None
    # The time until the measured share, or the projected series, reaches its limit.
    seconds_left: float | None = None

    @property
    def origin(self) -> Origin:
        return "logs" if self.source == "loki" else "metrics"

    def query_of(self, term: Term) -> Query:
        return Query(self.source, term.query, self.grid.window)


@dataclass(frozen=True, slots=True)
class AlertReading:
    """An alert, the object that it is about, and what its rule shows."""

    # Empty if only its expression is known.
    name: str
    about: AlertObject
    state: RuleState
    # None if the rule was not found or could not be evaluated.
    evaluation: Evaluation | None = None
    # Why it could not be evaluated, as plain text.
    reason: str = ""
    # Whether an alerting system says that it fires, rather than only a person.
    is_reported: bool = False
    is_pending: bool = False

    @property
    def holds(self) -> bool:
        return self.state == "holds"

    @property
    def is_clear(self) -> bool:
        """Whether the data shows that the rule does not hold, and nothing contradicts that."""
        return self.state == "ended" or (self.state == "quiet" and not self.is_reported)
