"""Collects words that describe an episode, from its routes, statuses, error lines and deploys.

`fit.py` matches them against the question, to decide which episode it means.
"""

import asyncio
from dataclasses import replace
from itertools import pairwise

from agent.detect.log_patterns import gist, group_lines
from agent.detect.period import LEAD_SECONDS
from agent.parsing.terms import SYMPTOMS, terms_in
from agent.ranking.episodes import Sign
from agent.signals import standard
from agent.signals.outcomes import route_labels
from agent.sweep.logs import LogReader
from agent.sweep.metrics import MetricReader
from agent.sweep.outcome import FoundEpisode
from agent.sweep.versions import versions_around
from agent.topology.labels import IDENTITY_LABELS
from stores.selectors import written
from stores.types.telemetry import Entity, Window

# What a matching word from each source adds to an episode's score.
_ROUTE, _CALLERS_ROUTE, _LINE, _DEPLOY = 2.0, 1.4, 1.2, 2.5
_MOST_SIGNS = 4
_MOST_LOGGERS = 2
# A route or status with a smaller share of the failures or time than this is ignored.
_LEAST_SHARE = 0.15


async def with_keywords(
    candidate: FoundEpisode, metrics: MetricReader, logs: LogReader
) -> FoundEpisode:
    """Returns the episode with the weighted words that describe it."""
    episode = candidate.episode
    answering = [sign for sign in episode.signs if sign.signal in standard.OF_ANSWERS]
    gauges = [sign for sign in episode.signs if sign.kind == "gauge"]
    failing = dict.fromkeys(sign.entity for sign in answering if sign.kind != "latency")
    found = await asyncio.gather(
        _line_terms(candidate, logs, list(failing)[:_MOST_LOGGERS]),
        _deploy_terms(candidate, metrics),
        *(_route_terms(candidate, sign, metrics) for sign in answering[:_MOST_SIGNS]),
        *(_label_terms(candidate, sign, metrics) for sign in gauges[:_MOST_SIGNS]),
    )
    keywords = [pair for pairs in found for pair in pairs if pair[0] not in SYMPTOMS]
    return replace(candidate, keywords=tuple(keywords))


async def _line_terms(
    candidate: FoundEpisode, logs: LogReader, services: list[Entity]
) -> list[tuple[str, float]]:
    """Returns the terms of each service's commonest error line."""
    topology, window = candidate.case.topology, candidate.episode.window
    found = await asyncio.gather(*(logs.errors([each], topology, window) for each in services))
    groups = (max(group_lines(lines), key=lambda g: len(g.lines)) for lines in found if lines)
    return [(term, _LINE) for group in groups for term in terms_in(gist(group.example.text))]


async def _route_terms(
    candidate: FoundEpisode, sign: Sign, metrics: MetricReader
) -> list[tuple[str, float]]:
    """Returns the terms of the routes and statuses with the most failures, or the most time."""
    measure = candidate.case.measures.get((sign.entity, sign.signal)) if sign.signal else None
    family = measure and metrics.catalog.families.get(measure.signal_query.family)
    if not (measure and family):
        return []
    labels = route_labels(family.labels)[:1]
    if sign.kind == "latency":
        amounts = family.rates(part="sum")
    else:
        amounts = family.rates_of(family.matchers_of(measure.signal))
        labels += [outcome.name for outcome in family.outcomes if outcome.coded]
    if not labels:
        return []
    template = f"topk(10, sum by ({', '.join(map(written, labels))}) ({amounts}))"
    window = candidate.episode.window
    query = replace(measure.signal_query, template=template, single="")
    found = await metrics.instant(
        query.of(measure.labels, max(window.seconds, measure.rate)), window.end
    )
    series = found.series if found else []
    least = _LEAST_SHARE * sum(each.values[0] for each in series)
    said = " ".join(" ".join(each.labels.values()) for each in series if each.values[0] > least)
    weight = _ROUTE if sign.entity == candidate.episode.lead.entity else _CALLERS_ROUTE
    return [(term, weight) for term in terms_in(said)]


async def _label_terms(
    candidate: FoundEpisode, sign: Sign, metrics: MetricReader
) -> list[tuple[str, float]]:
    """Returns the terms in the labels of a gauge's highest series, such as a topic's name."""
    measure = candidate.case.measures.get((sign.entity, sign.signal)) if sign.signal else None
    if not (measure and measure.signal_query.metric):
        return []
    query = f"topk(1, {measure.signal_query.selector(measure.labels)})"
    found = await metrics.instant(query, sign.window.end)
    places = {*IDENTITY_LABELS, "instance", "pod"}
    labels = found.series[0].labels if found and found.series else {}
    said = " ".join(value for name, value in labels.items() if name not in places)
    return [(term, _ROUTE) for term in terms_in(said)]


async def _deploy_terms(candidate: FoundEpisode, metrics: MetricReader) -> list[tuple[str, float]]:
    """Returns the terms of the episode's deploys, if the question mentions a deploy or version."""
    case, episode = candidate.case, candidate.episode
    if not any(term in ("deploy", "rollback") or "." in term for term, _ in case.subject.terms):
        return []
    versions = await versions_around(metrics, episode.window, case.scope.now)
    own = [each for each in versions if case.view.entity(each.service) in episode.entities]
    said = [f"deploy {each.before} {each.after}" for each in own]
    said += ["rollback" for first, then in pairwise(own) if then.after == first.before]
    near = Window(episode.window.start - LEAD_SECONDS, episode.window.end + LEAD_SECONDS)
    said += [
        f"deploy {'rollback' * each.is_undo} {each.difference}"
        for each in case.changes
        if each.kind == "rollout" and near.start <= each.time <= near.end
        if case.topology.resolve(each.service) in episode.entities
    ]
    return [(term, _DEPLOY) for term in terms_in(" ".join(said))]
