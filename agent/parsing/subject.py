"""The subject of a sweep: the entities, place, time and symptom in a question or an alert."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from agent.parsing.alerts import AskedAlert
from agent.parsing.clauses import Clause, clauses_of
from agent.parsing.inquiry import Inquiry
from agent.parsing.kinds import named_by_kind
from agent.parsing.places import (
    WORD,
    copies_of,
    environment_in,
    environment_named,
    exists,
    is_other,
    outside,
    place_in,
    place_named,
)
from agent.parsing.symptoms import SymptomKind, symptom_of
from agent.parsing.tense import Tense, asks_if_well, is_about_now, tense_of
from agent.parsing.terms import SYMPTOMS, terms_in
from agent.parsing.time_phrases import TimePhrase, TimeReader
from agent.parsing.times import guessed_zone
from agent.parsing.unknown_names import UnknownName, unknown_name, unknown_names_in
from agent.topology.labels import place_of, selected, service_of
from agent.topology.names import Topology
from agent.topology.pods import workload_of
from stores.types.environments import PRODUCTION, environment_of
from stores.types.telemetry import HOUR, Entity, Window, fits

MAX_WINDOW = 14 * 24 * HOUR
MAX_NAMED = 3

# An anomaly can be detected only against a baseline, so at least this much earlier time is read.
_LEAST_LEAD_IN = HOUR / 2
_LONGEST_NAME = 3
# A term's weight, by its clause's stance. A denied symptom has a negative weight.
_WEIGHTS = {"dismissed": 0.0, "guessed": 0.3, "stated": 1.0}
_DENIED = -0.7


@dataclass(frozen=True, slots=True)
class Subject:
    """What a sweep looks at. Questions with equal subjects share one sweep."""

    # The time asked about. None means now.
    asked: Window | None
    # When the trouble is said to have begun. It may be late, or wrong.
    started_at: float | None
    named: tuple[Entity, ...]
    # An entity with no name, which holds the place asked about.
    place: Entity
    symptom: SymptomKind | None
    # Production or staging, if the question says so, and whether any place is known to be that.
    environment: str = ""
    environment_exists: bool = True
    unknown_names: tuple[UnknownName, ...] = ()
    # How an ambiguous time zone was read, as a sentence.
    guess: str = ""
    alert: AskedAlert | None = None
    # Whether a person described it. An alert's labels say exactly what it is about.
    is_typed: bool = False
    # Those of `named` that the asker reports a problem in. The others are guesses, or said to be
    # fine.
    noticed: tuple[Entity, ...] = ()
    # The entities named beyond `MAX_NAMED`. They are ranked like any other, but not read in detail.
    unread_names: tuple[Entity, ...] = ()
    # Every time that it may be about, the likeliest first, and a phrase that could not be parsed.
    times: tuple[TimePhrase, ...] = ()
    unread_time: str = ""
    # The question's terms, each with its weight.
    terms: frozenset[tuple[str, float]] = frozenset()
    tense: Tense = ""
    is_about_now: bool = False
    asks_if_well: bool = False
    # The episode that fits it, once one is chosen.
    episode: Window | None = None

    @property
    def looks_back(self) -> bool:
        """Whether it may mean an earlier episode, even if another is going on now."""
        return bool(self.times) or self.tense in ("past", "both")

    @property
    def wrong_environment(self) -> bool:
        """Whether the environment asked about is certainly not in the data.

        Any place may be production.
        """
        return not self.environment_exists and self.environment != PRODUCTION

    def admits(self, workload: Entity, topology: Topology) -> bool:
        """Whether the workload can be taken to be in the environment that was asked about."""
        if (self.environment or self.place.environment) and (
            topology.environments.leaves_open(workload)
        ):
            return False
        service = topology.resolve(workload)
        return not (self.wrong_environment or is_other(service, self.environment))

    def window(self, now: float) -> Window:
        asked = self.asked or Window(self.started_at or now, now)
        return with_lead_in(asked, now)

    def elsewhere(self, services: Iterable[Entity]) -> set[Entity]:
        """Returns those in another cluster or environment, or in a copy of the namespace.

        Other namespaces stay in view, since a shared database often lives in one.
        """
        services = set(services)
        copies = copies_of(self.place.namespace, services)
        around = replace(self.place, namespace="")
        hidden = {s for s in services if s.namespace in copies or not fits(s, around)}
        others = set() if self.wrong_environment else outside(self.environment, services)
        # Do not hide everything. The findings then say which environment they are about.
        return hidden if hidden | others == services else hidden | others


def with_lead_in(window: Window, now: float) -> Window:
    """Returns the window extended backwards, so that it includes a baseline."""
    end = math.floor(min(window.end, now))
    start = min(window.start - max(_LEAST_LEAD_IN, window.seconds / 2), end - HOUR)
    return Window(math.floor(max(start, end - MAX_WINDOW)), end)


def subject_of(inquiry: Inquiry, topology: Topology) -> Subject:
    scope = inquiry.scope
    labels = {**selected(inquiry.expression), **inquiry.labels}
    told = place_of(labels)
    if inquiry.place:
        said = place_named(inquiry.place, topology, scope.namespace)
    else:
        said = place_in(inquiry.question, topology, scope.namespace)
    # An alert's `env` may be a word of the alerting system's own, which no telemetry has.
    if not any(service.environment == told.environment for service in topology.services):
        told = replace(told, environment="")
    namespace, cluster, labelled = (a or b for a, b in zip(told.place, said.place, strict=True))
    place = Entity("", namespace, cluster, labelled)
    # An alert's text is not parsed as English, since its labels say what it is about.
    typed = "" if labels else inquiry.question
    environment = environment_named(inquiry.place) or environment_in(typed)
    environment = environment or _alerted_environment(labels, topology)
    given = _preferred(topology.meant(inquiry.name), environment, place) if inquiry.name else []
    alerted = [s for name in _alerted(labels) for s in topology.called(name) if fits(s, place)]
    named = [*given, *_within(environment, alerted), *_named(inquiry.question, topology, place)]
    # A kind with more entities than can be named is left to a sweep of everything.
    alike = [] if named else _preferred(named_by_kind(typed, topology), environment, place)
    named += alike if len(alike) <= MAX_NAMED else []
    unknown = unknown_names_in(typed, topology)
    if inquiry.name and not given:
        unknown = (unknown_name(inquiry.name, topology),)

    clauses = clauses_of(typed)
    stated = ". ".join(clause.text for clause in clauses if clause.stance == "stated")
    aside = {*_named(typed, topology, place), *alike} - {*given}
    aside -= {*_named(stated, topology, place), *named_by_kind(stated, topology)}
    named = sorted(dict.fromkeys(named), key=aside.__contains__)
    named, unread = named[:MAX_NAMED], named[MAX_NAMED:]
    subject = Subject(
        None,
        None,
        tuple(named),
        place,
        symptom_of(inquiry),
        environment,
        not environment or exists(environment, topology),
        unknown,
        is_typed=not (labels or inquiry.alert or inquiry.started_at),
        noticed=tuple(each for each in named if each not in aside),
        unread_names=tuple(unread),
        terms=_terms(clauses, given),
        tense=tense_of(clauses),
        is_about_now=is_about_now(clauses),
        asks_if_well=asks_if_well(clauses),
    )
    return _with_times(subject, inquiry)


def _terms(clauses: Sequence[Clause], given: Sequence[Entity]) -> frozenset[tuple[str, float]]:
    pairs = [(term, 1.0) for each in given for term in terms_in(each.name)]
    for clause in clauses:
        for term in terms_in(clause.text):
            is_denied = clause.stance == "dismissed" and term in SYMPTOMS
            pairs.append((term, _DENIED if is_denied else _WEIGHTS[clause.stance]))
    return frozenset(dict(sorted(pairs, key=lambda pair: pair[1])).items())


def _with_times(subject: Subject, inquiry: Inquiry) -> Subject:
    """Adds the times asked about, and the stated start of the trouble."""
    question, now, zone = inquiry.question, inquiry.scope.now, inquiry.scope.zone
    asked, started_at = inquiry.window, inquiry.started_at
    times = [TimePhrase.of(asked)] if asked else []
    if asked is None and started_at is None:
        reader = TimeReader(question, now, zone)
        guess = guessed_zone(question, now, zone)
        subject = replace(subject, guess=guess, unread_time=reader.unread())
        if times := reader.phrases():
            asked, started_at = times[0].window, times[0].core.start if times[0].is_onset else None
    if started_at is not None:
        # An alert that has fired for weeks is about now, and its clock may run ahead of ours.
        started_at = min(started_at, now) if started_at > now - MAX_WINDOW else None
    return replace(subject, asked=asked, started_at=started_at, times=tuple(times))


def named_in(text: str, topology: Topology, namespace: str) -> list[Entity]:
    """Returns the entities that `text` names. A name in several places gives all of them."""
    return _named(text, topology, place_in(text, topology, namespace))


def _named(text: str, topology: Topology, place: Entity) -> list[Entity]:
    words, environment = WORD.findall(text), environment_in(text)
    found: list[Entity] = []
    at = 0
    while at < len(words):
        # The longest name wins: "cart db" is cart-db where there is one.
        phrases = [" ".join(words[at : at + size]) for size in range(_LONGEST_NAME, 0, -1)]
        phrases.append(words[at].partition(".")[0])
        phrase, alike = next(((p, s) for p in phrases if (s := topology.called(p))), ("", []))
        found += _preferred(alike or topology.meant(words[at]), environment, place)
        at += phrase.count(" ") + 1
    return list(dict.fromkeys(found))


def _preferred(namesakes: list[Entity], environment: str, place: Entity) -> list[Entity]:
    """Narrows entities of one name to the environment and place, unless that would leave none."""
    within = _within(environment, namesakes)
    return [service for service in within if fits(service, place)] or within


def _within(environment: str, namesakes: list[Entity]) -> list[Entity]:
    """Returns those in the environment, or all of them if it has none."""
    others = outside(environment, namesakes)
    return [service for service in namesakes if service not in others] or namesakes


def _alerted_environment(labels: Mapping[str, str], topology: Topology) -> str:
    """Returns the environment in an alert's labels, if they give no namespace or cluster."""
    told = place_of(labels)
    marked = "" if told.namespace or told.cluster else environment_of(told.environment)
    return marked if marked and exists(marked, topology) else ""


def _alerted(labels: Mapping[str, str]) -> list[str]:
    """Returns the name of the service that an alert's labels are about, if any.

    An alert from kube-state-metrics has the exporter as its job, so the deployment and the pod come
    first.
    """
    pod = {"workload": workload_of(labels["pod"])} if "pod" in labels else {}
    for each in ({"deployment": labels.get("deployment", "")}, pod, labels):
        if service := service_of(each):
            return [service.name]
    return []
