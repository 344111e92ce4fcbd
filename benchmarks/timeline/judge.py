"""Finds where what the bot wrote contradicts the lab. It reads only the text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from stores.types.telemetry import DAY, MINUTE, Window

# A rate's window and a scrape pass before a change shows in full.
BLUR = 75
# An action is followed for this long.
_FOLLOWED = 5 * MINUTE
_MOMENT = re.compile(r"^- \*\*(?:\d+ \w+ )?(\d\d:\d\d:\d\d)\*\* (.*)$", re.MULTILINE)
_GOOD_NEWS = re.compile(r"(?i)^(over since|recovered)|nothing unusual|now over|is back to normal")
_CLAIMS_TROUBLE = re.compile(r"going on|Failing since")


@dataclass(frozen=True)
class Facts:
    now: float
    # When each service was failing by its own fault.
    faults: Mapping[str, Sequence[Window]]
    # When payment was released by hand, and each write of the bot's with its target.
    releases: Sequence[float]
    actions: Sequence[tuple[str, float]]
    # A cause that a person gave and that stands, and those that they had the bot forget.
    given: str
    forgotten: Sequence[str]

    def failing(self, service: str, start: float, end: float) -> bool:
        """Whether it failed all through the period."""
        return any(w.start <= start and end <= w.end for w in self.faults.get(service, ()))

    def calm(self, service: str, start: float, end: float) -> bool:
        return not any(w.overlaps(Window(start, end)) for w in self.faults.get(service, ()))


def contradictions(summary: str, postmortem: str, facts: Facts) -> list[str]:
    moments = [(_time(at, facts.now), text) for at, text in _MOMENT.findall(postmortem)]
    return [
        *(found for text in (summary, postmortem) for found in _head(text, facts)),
        *_episodes(moments, facts),
        *_rollouts(moments, facts),
        *_credit(moments, facts),
        *_repeats(moments),
    ]


def in_findings(findings: str, facts: Facts) -> list[str]:
    found = []
    if facts.failing("payment", facts.now - 2 * BLUR, facts.now):
        if _GOOD_NEWS.search(findings.partition("\n")[0]):
            found.append("good news while payment fails")
        if "payment had no rollout" in findings:
            found.append("the rollout is denied")
    return found


def _head(text: str, facts: Facts) -> Iterator[str]:
    now, cause = (re.search(rf"\*\*{label}:\*\* (.*)", text)[1] for label in ("Now", "Cause"))
    failing = [each for each in facts.faults if facts.failing(each, facts.now - BLUR, facts.now)]
    if failing and (_GOOD_NEWS.search(now) or "**Open:** nothing" in text):
        yield f"good news while {failing[0]} fails"
    is_calm = all(facts.calm(each, facts.now - 2 * BLUR, facts.now) for each in facts.faults)
    if is_calm and (_CLAIMS_TROUBLE.search(now) or "not seen the trouble end" in text):
        yield "trouble is said to go on while all is well"
    if facts.given not in cause:
        yield f"the given cause is lost: {facts.given}"
    if "show me the logs" in text:
        yield "a request is taken for the cause"
    yield from (f"not forgotten: {each}" for each in facts.forgotten if each in text)


def _episodes(moments: Sequence[tuple[float, str]], facts: Facts) -> Iterator[str]:
    claimed: dict[str, list[Window]] = {"payment": []}
    for at, text in moments:
        if found := re.match(r"The trouble (?:began|came back) in (\S+)\.", text):
            claimed.setdefault(found[1], []).append(Window(at, facts.now))
            if not any(abs(w.start - at) <= BLUR for w in facts.faults.get(found[1], ())):
                yield f"no fault began then: {text}"
        elif found := re.match(r"The trouble in (\S+) ended", text):
            own = claimed[found[1]]
            own[-1] = Window(own[-1].start, at)
            if not any(0 <= at - w.end <= BLUR for w in facts.faults.get(found[1], ())):
                yield f"no fault ended then: {text}"
    for service, own in claimed.items():
        first = own[0].start if own and service != "payment" else facts.now - DAY
        for at in range(int(first), int(facts.now - BLUR), 15):
            is_claimed = any(w.start <= at <= w.end for w in own)
            if not is_claimed and facts.failing(service, at - BLUR, at + BLUR):
                yield f"{service} failed at {_clock(at)}, in no episode"
                break
            if is_claimed and facts.calm(service, at - BLUR - 15, at + BLUR):
                yield f"{service} was well at {_clock(at)}, within an episode"
                break


def _rollouts(moments: Sequence[tuple[float, str]], facts: Facts) -> Iterator[str]:
    told = [at for at, text in moments if re.match(r"payment (was rolled out|went back)", text)]
    if not any(abs(at - facts.releases[0]) <= 20 for at in told):
        yield "the first rollout is missing"
    for at in told:
        if not any(abs(at - release) <= 20 for release in facts.releases):
            yield f"there was no rollout at {_clock(at)}"


def _credit(moments: Sequence[tuple[float, str]], facts: Facts) -> Iterator[str]:
    credited = [(at, text) for at, text in moments if ": recovered." in text]
    ends: Counter[float] = Counter()
    for at, text in credited:
        service = re.search(r"`(\w+)`", text)[1]
        writes = [when for target, when in facts.actions if target == service]
        ended = [
            fault.end
            for fault in facts.faults.get(service, ())
            if fault.end < at and any(0 <= fault.end + 5 - w <= _FOLLOWED for w in writes)
        ]
        # In this shop only another release ends payment's fault.
        if not ended or not text.startswith("Roll back"):
            yield f"credit for what ended no fault: {text}"
        ends.update(ended[-1:])
    yield from (f"{n} actions are credited with one recovery" for n in ends.values() if n > 1)


def _repeats(moments: Sequence[tuple[float, str]]) -> Iterator[str]:
    findings = Counter(re.sub(r" \[e\d+\]", "", t) for _, t in moments if t.startswith("Findings"))
    yield from (f"said {n} times: {text}" for text, n in findings.items() if n > 1)
    yield from (f"said twice: {text}" for (_, text), n in Counter(moments).items() if n > 1)


def _time(clock: str, now: float) -> float:
    """Returns the latest moment until now that has this time of day."""
    hours, minutes, seconds = map(int, clock.split(":"))
    return now - (now - (hours * 60 + minutes) * 60 - seconds) % DAY


def _clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%H:%M:%S}"
