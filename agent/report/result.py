"""Defines `Report`, the result of a sweep, and the `Fact`s that it is made of."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from agent.commits.clues import SuspectRelease
from agent.detect.observations import Change
from agent.diagnosis.changes import RollbackTarget
from agent.diagnosis.remedies import Remedy
from agent.diagnosis.signature import Signature
from agent.events import Chart, Suspect, Verdict
from agent.scope import SeenRollout
from guards.answers.sufficiency import Confidence
from stores.types.evidence import Reading, Symptom
from stores.types.telemetry import Entity, Window

# What a line of the findings is about, so that it can be reused to answer a follow-up.
Topic = Literal["figures", "part", "change", "evidence", "affected", "rivals"]


@dataclass(frozen=True, slots=True)
class Fact:
    """One line of the findings, in Markdown, with the readings that show it."""

    text: str
    readings: tuple[Reading, ...] = ()
    topic: Topic | None = None


@dataclass(frozen=True, slots=True)
class ListedChange:
    time: float
    entity: Entity
    # A kind of change in the cluster, or "version" or "logged" if only telemetry shows it.
    kind: str
    fact: Fact


def about(topic: Topic, *facts: Fact | None) -> list[Fact]:
    """Returns those of `facts` that are not None, each with its `topic` set."""
    return [replace(fact, topic=topic) for fact in facts if fact]


@dataclass(frozen=True, slots=True)
class Report:
    """A diagnosis in words. It holds no evidence ids, so that threads can share one."""

    verdict: Verdict
    window: Window
    conclusion: Fact
    facts: tuple[Fact, ...] = ()
    # The likeliest cause alone, without the duration and other details that go out of date.
    cause: Fact | None = None
    footnote: str = ""
    confidence: Confidence | None = None
    suspects: tuple[Suspect, ...] = ()
    onset: float | None = None
    # None while the incident is ongoing.
    end: float | None = None
    symptom: Symptom | None = None
    rollback: RollbackTarget | None = None
    remedy: Remedy | None = None
    chart: Chart | None = None
    # The callers that the first suspect affects, and the change that is blamed.
    affected: tuple[Entity, ...] = ()
    change: Change | None = None
    signature: Signature | None = None
    # Every change from shortly before the onset until the end, in any entity.
    changes: tuple[ListedChange, ...] = ()
    # Whether a source missed its deadline, so that more time may give another cause.
    is_hasty: bool = False
    # The first suspect as its cluster names it, and its rollouts.
    workload: Entity | None = None
    rollouts: tuple[SeenRollout, ...] = ()
    release: SuspectRelease | None = None
    # A clause that says why no all-clear can be given. Empty only if one can.
    doubt: str = "nothing was measured"
    # Whether the services that were asked about may be called healthy, even if others are not.
    is_named_well: bool = False

    @property
    def readings(self) -> tuple[Reading, ...]:
        """Each reading once, in the order in which the findings cite them."""
        cited = (reading for fact in (self.conclusion, *self.facts) for reading in fact.readings)
        return tuple(dict.fromkeys(cited))


def with_each_query_once(report: Report) -> Report:
    """Joins the readings of one query into one, so that the evidence lists it once."""
    groups = defaultdict(list)
    for reading in report.readings:
        groups[reading.query, reading.status, reading.origin].append(reading)
    merged = {reading: _as_one(group) for group in groups.values() for reading in group}

    def cited(fact: Fact) -> Fact:
        return replace(fact, readings=tuple(dict.fromkeys(merged.get(r, r) for r in fact.readings)))

    return replace(
        report,
        conclusion=cited(report.conclusion),
        facts=tuple(map(cited, report.facts)),
        cause=report.cause and cited(report.cause),
    )


def _as_one(readings: list[Reading]) -> Reading:
    text = "\n".join(dict.fromkeys(reading.text for reading in readings))
    faults = dict.fromkeys(fault for reading in readings for fault in reading.faults)
    return replace(readings[0], text=text, faults=tuple(faults))
