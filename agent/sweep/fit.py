"""Scores how well each episode fits a question: by its time, its symptom and its words.

The words only choose the episode. They do not change which cause it has.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from agent.parsing.subject import Subject
from agent.parsing.terms import SYMPTOMS, terms_in, weight_of
from agent.parsing.time_phrases import TimePhrase
from agent.ranking.episodes import Sign, tail_of
from agent.sweep.outcome import FoundEpisode
from stores.types.telemetry import MINUTE, Window

# Scores are about log-odds. An episode this close to the best fits about as well.
AS_WELL = 0.6
# What a word of the question adds if it matches an entity's name, a symptom, the kind of a fault or
# component, or another word of a fault's description.
_NAME, _SYMPTOM, _KIND, _DETAIL = 3.0, 2.0, 2.5, 1.0
# The weight of a merely affected entity, which people name less often than the worst one.
_SUFFERER = 0.6
# The penalty for each factor of e by which the time is off, relative to its precision.
_TIME = 2.5
# The largest time penalty for "since …", because a problem may begin at any time after that.
_MOST_AFTER_ONSET = 5.0
_DOUBTFUL_TIME = 2.0
# What an ongoing episode gains, by the tense of the question.
_ONGOING = {"present": 3.0, "both": 0.0, "": 0.5, "past": -2.0}
# Tie-breakers: the newer and the larger episode is likelier.
_RECENCY, _HEAVINESS = 0.2, 0.05

_SYMPTOM_OF = {
    **dict.fromkeys(("latency", "self_time", "call_gap"), "latency"),
    **dict.fromkeys(("errors", "failures", "span_errors", "new_log", "surging_log"), "errors"),
    "rejections": "rejections",
    "traffic": "traffic",
}
# People call a rejected request an error, and confuse slowness with a backlog.
_TAKEN_FOR = {"rejections": "errors", "latency": "backlog", "backlog": "latency"}


@dataclass(frozen=True, slots=True)
class Fit:
    """How well one episode matches the question."""

    candidate: FoundEpisode
    score: float
    # Whether it matches none of the services and symptoms that the question states.
    is_mismatch: bool
    # Whether it covers the moment that was named.
    is_on_time: bool
    # Whether it is clearly before or after every moment that was named.
    is_off_time: bool
    # Whether the question describes it by a name, a symptom or any other word.
    has_words: bool
    has_symptom: bool


def by_fit(candidates: Sequence[FoundEpisode], subject: Subject) -> list[Fit]:
    """Scores the episodes within the time asked about, and returns the best fit first.

    Of two that fit about equally, an ongoing one comes first.
    """
    fits = filter(None, (_fit(each, subject) for each in candidates))
    return sorted(fits, key=lambda f: (f.is_mismatch, -f.score - AS_WELL * f.candidate.is_ongoing))


def worth_examining(fits: Sequence[Fit]) -> list[Fit]:
    """Returns the episodes that fit the question.

    People often name the wrong service, so the only episode with the stated symptom is also kept,
    if it scores clearly best.
    """
    fitting = [fit for fit in fits if not fit.is_mismatch]
    alike = [fit for fit in fits if fit.has_symptom]
    if len(alike) == 1 and all(alike[0].score > fit.score + AS_WELL for fit in fitting):
        return [*alike, *fitting]
    return fitting


def terms_of(candidate: FoundEpisode) -> dict[str, float]:
    """Returns the words that people might use for an episode, each with its score."""
    pairs = [*candidate.keywords]
    for sign in candidate.episode.signs:
        pairs += _terms_of_sign(sign, candidate)
    return dict(sorted(pairs, key=lambda pair: pair[1]))


def _terms_of_sign(sign: Sign, candidate: FoundEpisode) -> Iterator[tuple[str, float]]:
    lead = candidate.episode.lead
    share = min(sign.strength / (lead.strength or 1), 1)
    role = 1 if sign.entity == lead.entity and share == 1 else _SUFFERER * math.sqrt(share)
    names = terms_in(f"{sign.entity.name} {candidate.case.topology.title(sign.entity)}")
    words = math.sqrt(sum(weight_of(term) == 1 for term in names) or 1)
    yield from ((term, _NAME * role / words) for term in names)
    said: list[str] = ["queue of messages" if sign.entity.kind == "queue" else sign.entity.kind]
    if sign.fault:
        said.append(sign.fault.kind)
        if sign.fault.severity == "symptom":
            said.append("down")
            # People also call a standstill "broken" or "failing".
            yield "errors", _SYMPTOM * math.sqrt(share) / 3
        said += ["errors"] * (sign.fault.severity == "outage" and sign.entity.kind != "queue")
        yield from ((term, _DETAIL * role) for term in terms_in(sign.fault.detail))
    elif sign.signal and sign.kind not in _SYMPTOM_OF:
        said.append(sign.signal.label)
    terms = terms_in(" ".join(said))
    yield from ((term, _KIND * role) for term in terms - SYMPTOMS)
    for symptom in filter(None, (*terms & SYMPTOMS, _SYMPTOM_OF.get(sign.kind or ""))):
        yield symptom, _SYMPTOM * math.sqrt(share)
        if symptom in _TAKEN_FOR:
            yield _TAKEN_FOR[symptom], _SYMPTOM * math.sqrt(share) / 3


def _fit(candidate: FoundEpisode, subject: Subject) -> Fit | None:
    episode, now = candidate.episode, candidate.case.scope.now
    when = _true_window(candidate)
    costs = [_time_cost(when, p) for p in subject.times if when.overlaps(_reach(p))]
    if not subject.times or (candidate.is_ongoing and subject.is_about_now):
        costs.append(0)
    if not costs:
        return None
    terms, asked = terms_of(candidate), dict(subject.terms)
    # Ignore the tense of a question as short as "what was that?", which may mean an ongoing
    # incident.
    tense = subject.tense if len(asked) > 1 else ""
    score = _word_score(terms, asked) - min(costs) + _ONGOING[tense] * candidate.is_ongoing
    score -= _RECENCY * math.log1p(max(now - when.end, 0) / (10 * MINUTE))
    score += _HEAVINESS * math.log(episode.weight)
    on_time = any(
        p.is_moment and _gap(when, p) <= min(p.precision, 10 * MINUTE) for p in subject.times
    )
    is_mismatch = not on_time and _is_mismatch(candidate, terms, subject)
    has_words = not (is_mismatch or _stated(asked).isdisjoint(terms))
    has_symptom = any(terms.get(term, 0) > _SYMPTOM / 2 for term in _stated(asked) & SYMPTOMS)
    off_time = bool(subject.times and not subject.is_about_now) and all(
        p.is_moment and not p.is_onset and _gap(when, p) > p.precision for p in subject.times
    )
    return Fit(candidate, score, is_mismatch, on_time, off_time, has_words, has_symptom)


def _word_score(terms: Mapping[str, float], asked: Mapping[str, float]) -> float:
    """Scores the question's words against an episode's, with a penalty if it lacks the symptom."""
    score = sum(weight * weight_of(term) * terms.get(term, 0) for term, weight in asked.items())
    shown = max((terms.get(term, 0) for term in _stated(asked) & SYMPTOMS), default=_SYMPTOM)
    return score - max(_SYMPTOM - shown, 0)


def _is_mismatch(candidate: FoundEpisode, terms: Mapping[str, float], subject: Subject) -> bool:
    stated = _stated(dict(subject.terms))
    shared = {term for term in stated if terms.get(term, 0) * weight_of(term) >= _DETAIL}
    # Most incidents have errors or slowness, so those words alone do not outweigh a wrong service
    # name.
    if shared - {"errors", "latency"} or {*subject.noticed} & {*candidate.episode.entities}:
        return False
    symptoms = stated & SYMPTOMS
    return bool(subject.noticed or (symptoms and symptoms.isdisjoint(terms)))


def _stated(asked: Mapping[str, float]) -> set[str]:
    return {term for term, weight in asked.items() if weight >= 1}


def _true_window(candidate: FoundEpisode) -> Window:
    """Returns the episode's time range, corrected for the lag of rate queries."""
    episode, detector = candidate.episode, candidate.case.detector
    start = episode.window.start - detector.table.step
    if candidate.is_ongoing:
        return Window(start, candidate.case.scope.now)
    end = episode.window.end - tail_of(detector) + detector.table.step
    if fault := episode.lead.fault:
        end = min(fault.until or math.inf, episode.window.end)
    return Window(start, max(min(end, episode.window.end), start + MINUTE))


def _reach(phrase: TimePhrase) -> Window:
    return Window(phrase.window.start - phrase.precision, phrase.window.end + phrase.precision)


def _time_cost(when: Window, phrase: TimePhrase) -> float:
    """Returns the penalty for the distance between an episode and a time in the question.

    A vague phrase costs more even where it fits, so that an exact one beside it decides.
    """
    core = phrase.core
    cost = _TIME * math.log1p(_gap(when, phrase) / phrase.precision)
    if phrase.is_onset:
        cost = min(cost, _MOST_AFTER_ONSET)
    elif not phrase.is_moment:
        shared = max(min(when.end, core.end) - max(when.start, core.start), 0)
        cost += _TIME * (1 - shared / max(min(when.seconds, core.seconds), 1))
    vagueness = math.log(max(core.seconds, phrase.precision) / MINUTE) / 2
    return cost + vagueness + _DOUBTFUL_TIME * phrase.is_doubtful


def _gap(when: Window, phrase: TimePhrase) -> float:
    """Returns the seconds between the episode and the phrase. "14:05" counts as 14:05:30."""
    core = phrase.core
    first = core.start + core.seconds / 2 if phrase.is_moment else core.start
    last = first if phrase.is_moment else core.end
    # People notice a problem some time after it begins.
    end = min(when.end, when.start + 2 * phrase.precision) if phrase.is_onset else when.end
    return max(when.start - last, first - end, 0)
