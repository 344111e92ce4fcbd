"""What a sweep is to look at, worked out from the question and the alert."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from agent.sweep.names import IDENTITY_LABELS, Directory, fits, place_of, service_of, workload_of
from agent.sweep.result import Focus
from agent.times import find_window
from stores.telemetry import Service, Window

HOUR = 3600.0
MAX_WINDOW = 14 * 24 * HOUR
MAX_NAMED = 3

# Trouble shows only against a stretch of normal time before it.
_LEAST_LEAD_IN = HOUR / 2
_LONGEST_NAME = 3
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_MATCHER = re.compile(r'(\w+)\s*=~?\s*"([\w./-]+)"')
_SAME_PLACE = {"prod": "production", "production": "prod", "stage": "staging", "staging": "stage"}
_SYMPTOMS: dict[Literal["latency", "errors"], re.Pattern[str]] = {
    "latency": re.compile(r"slow|latenc|duration|\bp9\d\b|sluggish"),
    "errors": re.compile(r"error|fail|\b5(\d\d|xx)s?\b|5\.\."),
}


@dataclass(frozen=True, slots=True)
class Aim:
    """Questions with equal aims share one sweep."""

    # The time asked about. None means now.
    asked: Window | None
    # When the trouble is said to have begun. It may be late, or wrong.
    started_at: float | None
    named: tuple[Service, ...]
    # A nameless service, standing for the namespace and cluster asked about.
    place: Service
    symptom: Literal["latency", "errors"] | None

    def window(self, now: float) -> Window:
        asked = self.asked or Window(self.started_at or now, now)
        return with_lead_in(asked, now)

    def elsewhere(self, services: Iterable[Service]) -> set[Service]:
        """Those in another cluster, or in a copy of the namespace asked about, such as staging.

        Other namespaces stay in view, since a shared database often lives in one.
        """
        names = defaultdict(set)
        for service in (services := list(services)):
            names[service.namespace].add(service.name)
        here = names.pop(self.place.namespace, set()) if self.place.namespace else set()
        copies = {
            namespace
            for namespace, there in names.items()
            if namespace and here and 2 * len(there & here) > min(len(there), len(here))
        }
        cluster = Service("", cluster=self.place.cluster)
        return {s for s in services if s.namespace in copies or not fits(s, cluster)}


def with_lead_in(window: Window, now: float) -> Window:
    end = math.floor(min(window.end, now))
    start = min(window.start - max(_LEAST_LEAD_IN, window.seconds / 2), end - HOUR)
    return Window(math.floor(max(start, end - MAX_WINDOW)), end)


def aim_of(focus: Focus, directory: Directory) -> Aim:
    scope = focus.scope
    labels = {**_selected(focus.expression), **focus.labels}
    told = place_of(labels)
    said = _place_in(focus.question, directory, scope.namespace)
    place = Service("", told.namespace or said.namespace, told.cluster or said.cluster)
    alerted = [s for name in _alerted(labels) for s in directory.called(name) if fits(s, place)]
    named = [*alerted[:MAX_NAMED], *_named(focus.question, directory, place)]

    asked, started_at = focus.window, focus.started_at
    if asked is None and started_at is None:
        asked = find_window(focus.question, scope.now, scope.zone)
        if asked and re.search(r"\bsince\b", focus.question, re.IGNORECASE):
            started_at = asked.start
    if started_at is not None:
        # An alert that has fired for weeks is about now, and its clock may run ahead of ours.
        started_at = min(started_at, scope.now) if started_at > scope.now - MAX_WINDOW else None
    text = " ".join([focus.question, focus.expression, labels.get("alertname", "")]).lower()
    symptoms = [name for name, pattern in _SYMPTOMS.items() if pattern.search(text)]
    return Aim(
        asked,
        started_at,
        tuple(dict.fromkeys(named))[:MAX_NAMED],
        place,
        symptoms[0] if len(symptoms) == 1 else None,
    )


def named_in(text: str, directory: Directory, namespace: str) -> list[Service]:
    """The services that a text names. A name in several places gives all of them."""
    return _named(text, directory, _place_in(text, directory, namespace))


def _named(text: str, directory: Directory, place: Service) -> list[Service]:
    words = _WORD.findall(text)
    found: list[Service] = []
    at = 0
    while at < len(words):
        # The longest name wins: "cart db" is cart-db where there is one.
        phrases = [" ".join(words[at : at + size]) for size in range(_LONGEST_NAME, 0, -1)]
        phrases += [words[at].partition(".")[0], workload_of(words[at])]
        phrase, alike = next(((p, s) for p in phrases if (s := directory.called(p))), ("", []))
        found += [service for service in alike if fits(service, place)] or alike
        at += phrase.count(" ") + 1
    return list(dict.fromkeys(found))


def _place_in(text: str, directory: Directory, default: str) -> Service:
    words = {part for word in _WORD.findall(text.casefold()) for part in (word, *word.split("."))}
    words |= {_SAME_PLACE[word] for word in words & _SAME_PLACE.keys()}

    def one(places: set[str], unless: str = "") -> str:
        found = {place for place in places if place.casefold() in words}
        # "the shop in staging" is about staging, and "shop-staging" is too.
        found = (found - {unless}) or {p for p in places if p.rpartition("-")[2] in words - found}
        return found.pop() if len(found) == 1 else ""

    namespaces = {service.namespace for service in directory.services}
    clusters = {service.cluster for service in directory.services}
    return Service("", one(namespaces, default) or default, one(clusters))


def _selected(expression: str) -> dict[str, str]:
    """An alert on a sum keeps no labels, but its expression still says what it selects."""
    return {name: value for name, value in _MATCHER.findall(expression) if name in IDENTITY_LABELS}


def _alerted(labels: Mapping[str, str]) -> list[str]:
    """An alert from kube-state-metrics has the exporter as its job, and the pod beside it."""
    pod = {"workload": workload_of(labels["pod"])} if "pod" in labels else {}
    for each in ({"deployment": labels.get("deployment", "")}, pod, labels):
        if service := service_of(each):
            return [service.name]
    return []
