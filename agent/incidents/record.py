"""Describes a thread's incident in words: its impact, cause, actions tried and current state."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent.actions import Proposal, Status
from agent.actions.report import title
from agent.events import Answer, Findings
from agent.health.recovery import Confirm, Recovery
from agent.incidents.alerts import Alert
from agent.incidents.episodes import SymptomHistory, ThreadEpisode
from agent.incidents.incident import Incident, may_be_same
from agent.incidents.timeline import Timeline
from agent.incidents.verdicts import Conclusion, accepted_causes, is_rejected, uncited
from agent.scope import Scope
from agent.wording import clock, code, counted, excerpt, lapse, listing, plain, quantity
from stores.db.journal import Entry
from stores.prometheus.store import MetricStore
from stores.types.evidence import Reading
from stores.types.telemetry import Entity

# Takes the names of people out of text that a person, another bot or the model wrote.
Anonymise = Callable[[str], str]

_RESULTS = {
    Status.RECOVERED: "recovered.",
    Status.NOT_RECOVERED: "applied, but not recovered.",
    Status.UNKNOWN: "could not tell whether it helped.",
    Status.DONE: "done.",
    Status.REJECTED: "rejected.",
    Status.STALE: "not run, because its target had changed.",
    Status.FAILED: "could not be run.",
}
_WAITING = {Status.PENDING: "waits for approval", Status.MANUAL: "can only be run by hand"}
_MOST_SPANS = 4


@dataclass(frozen=True, kw_only=True)
class IncidentRecord:
    """A thread's timeline, posts and alerts, from which its summary and postmortem are written."""

    scope: Scope
    timeline: Timeline
    # The findings and answers that were posted, and other bots' alerts.
    entries: list[Entry]
    # Oldest first.
    alerts: list[Alert]
    metrics: MetricStore | None
    confirm: Confirm
    # Adds a reading to the thread's evidence, and returns its id.
    cite: Callable[[Reading], str]
    # A fresh sweep, if one was needed, and the sources that it could not read.
    present: Findings | None = None
    unread: Sequence[str] = ()

    @property
    def is_empty(self) -> bool:
        timeline = self.timeline
        return not (self.findings or self.alerts or timeline.proposals or timeline.incidents)

    @property
    def began_at(self) -> float:
        if episodes := self.timeline.episodes:
            return episodes[0].onset
        return min((each.at for each in self.entries), default=self.scope.now)

    @property
    def findings(self) -> list[Findings]:
        return [Findings.model_validate(e.data) for e in self.entries if e.kind == "findings"]

    @cached_property
    def conclusions(self) -> list[Conclusion]:
        """The causes that the bot named, oldest first, also in sweeps that were not posted."""
        found = {each.key: each for each in map(_swept, self.timeline.incidents)}
        found |= {each.key: each for each in map(_posted, self.entries) if each}
        return sorted(found.values(), key=lambda conclusion: conclusion.at)

    @property
    def undisputed(self) -> list[Conclusion]:
        """The conclusions that no person has rejected, and no checked answer has superseded."""
        turns = (e.data["supersedes"]["turn"] for e in self.entries if e.data.get("supersedes"))
        keys, verdicts = {f"{turn}:findings" for turn in turns}, self.timeline.verdicts
        superseded = {uncited(each.cause) for each in self.conclusions if each.key in keys}
        return [
            each
            for each in self.conclusions
            if not (uncited(each.cause) in superseded or is_rejected(each, verdicts))
        ]

    @property
    def impact(self) -> str:
        parts = list(_impact(self.timeline.episodes, self.scope))
        if self.alerts:
            names = list(dict.fromkeys(code(excerpt(each.name, 80)) for each in self.alerts))
            parts.append(f"{counted(len(self.alerts), 'alert')}: {listing(names, 3)}.")
        if not self.timeline.episodes and (why := self._blind_spot):
            parts.insert(0, f"unknown: {why}.")
        return " ".join(parts) or "none that the telemetry showed."

    def cause(self, anonymise: Anonymise = str) -> str:
        """The causes that people gave or confirmed, and then any that the bot has found since."""
        by_model = {each.cause for each in self.conclusions if each.by_model}

        def worded(cause: str, *, typed: bool = False) -> str:
            return anonymise(cause) if typed or cause in by_model else cause

        kept = accepted_causes(self.timeline.verdicts)
        parts = [
            f"{worded(each.cause, typed=each.typed)} "
            f"({'Confirmed' if each.ruling == 'right' else 'Given'} by a responder.)"
            for each in kept
        ]
        news = [
            conclusion
            for conclusion in self.undisputed
            if all(conclusion.at > v.at and not v.is_about(conclusion.entity) for v in kept)
        ]
        parts += [worded(each.cause) for each in news[-1:]]
        if parts:
            return " Also: ".join(parts)
        if self.conclusions:
            return "not known. A responder marked my conclusion as wrong."
        return "not known. My sweep named no suspect." if self.findings else "not known."

    @property
    def tried(self) -> list[tuple[Proposal, str]]:
        """The proposals that were approved or turned down, each with a line on how it ended."""
        decided = (
            p for p in self.timeline.proposals if p.claimed_at or p.status is Status.REJECTED
        )
        in_order = sorted(decided, key=lambda each: each.claimed_at or each.changed_at)
        return [(each, f"{title(each)}: {_result(each)}") for each in in_order]

    @property
    def open(self) -> list[str]:
        timeline = self.timeline
        waiting = [
            p for p in timeline.proposals if p.is_open and not timeline.was_done_by_another(p)
        ]
        lines = [f"{title(each)} {_WAITING[each.status]}." for each in reversed(waiting)]
        if firing := sum(each.firing for each in self.alerts):
            lines.insert(1, f"{counted(firing, 'alert')} still firing.")
        if not timeline.episodes:
            why = self._blind_spot
            return [*lines, f"I may have missed a problem: {why}."] if why else lines
        is_calm = self.present and self.present.verdict == "nothing_unusual"
        if not is_calm and any(history.episodes[-1].end is None for history in timeline.histories):
            lines.insert(1, "I have not seen the trouble end.")
        if not accepted_causes(timeline.verdicts):
            lines.append("Nobody has confirmed the cause.")
        return lines

    async def measured_now(self) -> str:
        """Returns each symptom's current state, worst first, or else a fresh sweep's headline."""
        found = [(t, r) for t in reversed(self.timeline.histories) if (r := await self.recovery(t))]
        lines = [
            _standing(history, each, self.scope)
            for history, each in found
            if each.verdict != "recovered"
        ]
        if self.present and (len(found) < len(self.timeline.histories) or not found):
            lines.append(self.present.lead().text)
        for history, each in (pair for pair in found if pair[1].verdict == "recovered"):
            lines.append(each.text if lines else _standing(history, each, self.scope))
        return " ".join(lines) or "not measured. Ask `how is it now?` for a fresh look."

    async def recovery(self, history: SymptomHistory | None) -> Recovery | None:
        """Measures the symptom now and cites the reading. Returns None if there is no symptom."""
        if not (history and history.symptom and self.metrics):
            return None
        found = await history.measure(self.metrics, self.confirm, self.scope.now)
        if found.query is None:
            return found
        evidence = self.cite(Reading(found.query, "observed", "metrics", found.text))
        return replace(found, text=f"{found.text} [{evidence}]")

    @property
    def _blind_spot(self) -> str:
        """Why an all-clear cannot be given, as a clause, or "" if it can."""
        if self.unread:
            return f"{' and '.join(self.unread)} could not be read"
        older = (e for e in self.entries if e.kind == "findings" and e.at < self.scope.window.start)
        verdicts = [self.present and self.present.verdict, *(e.data["verdict"] for e in older)]
        is_calm = all(each == "nothing_unusual" for each in verdicts)
        return "" if is_calm else "the data that I could read does not rule out a problem"


def entity_title(entity: Entity) -> str:
    """Returns Markdown: `cart` for a service, and `the queue orders` for any other kind."""
    return plain(entity.name if entity.kind == "service" else f"the {entity.kind} {entity.name}")


def _swept(incident: Incident) -> Conclusion:
    cause = incident.cause or incident.conclusion.text
    return Conclusion(f"{incident.turn}:findings", incident.seen_at, incident.entity, cause)


def _posted(entry: Entry) -> Conclusion | None:
    if entry.kind == "findings" and entry.data["suspects"]:
        findings = Findings.model_validate(entry.data)
        cause = findings.cause or findings.lead().text
        return Conclusion(entry.key, entry.at, findings.suspects[0].identity, cause)
    if entry.kind == "answer" and entry.data["cause"]:
        cause = Answer.model_validate(entry.data).lead().text
        return Conclusion(entry.key, entry.at, Entity(entry.data["cause"]), cause, by_model=True)
    return None


def _result(proposal: Proposal) -> str:
    if proposal.already_clear:
        return "applied while the symptom was normal."
    if proposal.status is Status.DONE and proposal.cleared_at:
        return "applied, but not what ended the trouble."
    so_far = "applied, and not recovered so far." if proposal.bad_news else "under way."
    return _RESULTS.get(proposal.status, so_far)


def _standing(history: SymptomHistory, recovery: Recovery, scope: Scope) -> str:
    episodes = history.episodes
    onset, end = episodes[-1].onset, episodes[-1].end
    if recovery.verdict == "recovered":
        lead = f"over since {clock(end, scope)}, after {lapse(end - onset)}" if end else "recovered"
    elif recovery.verdict == "not_recovered" and end is None:
        lead = f"going on {'again ' if episodes[1:] else ''}since {clock(onset, scope)}"
    else:
        # One short reading is too noisy to declare a relapse, so only its figures are given.
        return recovery.text
    return f"{lead}. {recovery.text}"


def _impact(episodes: Sequence[ThreadEpisode], scope: Scope) -> Iterator[str]:
    """Yields sentences on the symptom and its times, the suspect, and what else is affected."""
    by_place: dict[str, list[ThreadEpisode]] = {}
    for episode in episodes:
        by_place.setdefault(_shown_in(episode.incident, figures=False), []).append(episode)
    named: list[Entity] = []
    for own in by_place.values():
        incident = own[0].incident
        spans = [_span(each, scope) for each in own]
        if len(spans) > _MOST_SPANS:
            spans[1 : 2 - _MOST_SPANS] = [f"{len(spans) - _MOST_SPANS + 1} more times"]
        yield f"{_shown_in(incident, figures=True)}, {', and again '.join(spans)}."
        named.append(incident.symptom.service if incident.symptom else incident.entity)
        if not may_be_same(named[-1], incident.entity):
            yield f"The first suspect is {_placed(incident.entity)}."
            named.append(incident.entity)
    affected = (entity for each in episodes for entity in each.incident.affected)
    others = [entity_title(e) for e in affected if not any(may_be_same(e, n) for n in named)]
    if others:
        yield f"Also affected: {listing(list(dict.fromkeys(others)), 5)}."


def _span(episode: ThreadEpisode, scope: Scope) -> str:
    end = f" to {clock(episode.end, scope)}" if episode.end else ""
    note = "" if episode.was_swept else " (cause not checked)"
    return f"from {clock(episode.onset, scope)}{end}{note}"


def _shown_in(incident: Incident, *, figures: bool) -> str:
    if (symptom := incident.symptom) is None:
        return _placed(incident.entity)
    usual, bad = (quantity(each, symptom.unit) for each in (symptom.normal, symptom.during))
    levels = f" {usual} → {bad}" if figures and symptom.during != symptom.normal else ""
    return f"{_placed(symptom.service)} {plain(symptom.label)}{levels}"


def _placed(entity: Entity) -> str:
    name = entity_title(entity)
    return f"{name} ({plain(entity.namespace)})" if entity.namespace else name
