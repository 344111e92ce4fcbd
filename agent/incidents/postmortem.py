"""Drafts a blameless postmortem from the incident's record. Judgement is left to people."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from agent.actions.report import title
from agent.events import Commits
from agent.incidents.record import Anonymise, IncidentRecord, entity_title
from agent.incidents.timeline import Timeline
from agent.incidents.verdicts import PersonVerdict, uncited
from agent.report.commits import commit_line
from agent.scope import SeenRollout
from agent.wording import clock, code, counted, excerpt, lapse
from stores.types.evidence import Reading

Moment = tuple[float, str]

_CHANGES = {"rollout": "was rolled out", "config": "had a config change", "scale": "was scaled"}
# A change in the cluster within this many seconds of the bot's write is that write.
_SAME_CHANGE_SECONDS = 20
_FOR_THE_TEAM = [
    "What went well, and where were we lucky?",
    "What would have prevented this, or caught it sooner?",
    "What will we change, and by when?",
]


async def postmortem(
    record: IncidentRecord, anonymise: Anonymise, releases: Sequence[Commits]
) -> str:
    scope, timeline = record.scope, record.timeline
    day = datetime.fromtimestamp(record.began_at, scope.zone)
    moments = [
        *_changes(timeline),
        *_episodes(timeline),
        *_alerts(record, anonymise),
        *_conclusions(record, anonymise),
        *_verdicts(timeline.verdicts, anonymise),
        *_actions(record),
    ]
    named = [each for each in record.findings if each.suspects]
    sections = {
        "Summary": [
            f"**Impact:** {record.impact}",
            f"**Cause:** {record.cause(anonymise)}",
            f"**Now:** {await record.measured_now()}",
        ],
        f"Timeline ({day.tzname()})": [
            f"**{clock(at, scope, seconds=True)}** {text}"
            for at, text in sorted(moments, key=lambda moment: moment[0])
        ],
        "Evidence": named[0].facts if named else [],
        "The release": [line for each in releases for line in _release(each, anonymise)],
        "Still open": record.open,
        "For the team": _FOR_THE_TEAM,
    }
    suspects = dict.fromkeys(entity_title(each.incident.entity) for each in timeline.episodes)
    parts = [
        f"# Postmortem: {' and '.join(suspects) or 'incident'}, {day:%Y-%m-%d}",
        "A draft from the bot's records. It is about the system, so people appear as “someone”.",
    ]
    for name, lines in sections.items():
        if lines:
            parts += [f"## {name}", "\n".join(f"- {line}" for line in lines)]
    return "\n\n".join(parts)


def _release(release: Commits, anonymise: Anonymise) -> Iterator[str]:
    """Yields the release's summary and its first commits, without their authors."""
    yield release.summary or release.text
    for each in release.commits:
        yield commit_line(each.model_copy(update={"author": "", "title": anonymise(each.title)}))


def _changes(timeline: Timeline) -> Iterator[Moment]:
    """Yields the blamed changes and all later rollouts, except those made by the bot."""
    told = [(p.plan.target.name, p.written_at) for p in timeline.proposals if p.written_at]
    first = min((each.time for each in timeline.rollouts if each.is_blamed), default=float("inf"))
    changes = [(r.workload, r.time, _rollout(r)) for r in timeline.rollouts if r.time >= first]
    for incident in timeline.incidents:
        if incident.changed_at and not any(each.is_blamed for each in incident.rollouts):
            what = _CHANGES.get(incident.signature.change, "was changed")
            changes.append((incident.entity, incident.changed_at, what))
    for entity, at, what in changes:
        if not any(n == entity.name and abs(t - at) <= _SAME_CHANGE_SECONDS for n, t in told):
            told.append((entity.name, at))
            yield at, f"{entity_title(entity)} {what}."


def _rollout(rollout: SeenRollout) -> str:
    what = (
        "went back to a release that it had run before" if rollout.is_return else "was rolled out"
    )
    return f"{what} (revision {rollout.revision})"


def _episodes(timeline: Timeline) -> Iterator[Moment]:
    earlier = set()
    for episode in timeline.episodes:
        name = entity_title(episode.incident.entity)
        yield episode.onset, f"The trouble {'came back' if name in earlier else 'began'} in {name}."
        if episode.end:
            lasted = lapse(episode.end - episode.onset)
            yield episode.end, f"The trouble in {name} ended, after {lasted}."
        earlier.add(name)


def _alerts(record: IncidentRecord, anonymise: Anonymise) -> Iterator[Moment]:
    if not (alerts := record.alerts):
        for entry in [each for each in record.entries if each.kind == "alert"][:1]:
            yield entry.at, f"Alert: {code(anonymise(excerpt(entry.text, 150)))}."
        return
    first, last = alerts[0], alerts[-1]
    yield first.started_at, f"Alert {code(excerpt(first.name, 80))} fired."
    if len(alerts) > 1:
        yield last.started_at, f"By now {counted(len(alerts), 'alert')} had fired."
    if all(each.ended_at for each in alerts):
        yield max(each.ended_at or 0 for each in alerts), "The last alert resolved."


def _conclusions(record: IncidentRecord, anonymise: Anonymise) -> Iterator[Moment]:
    """Yields each cause once. The model's causes are compared by suspect, as its wording varies."""
    said: set[str] = set()
    for each in record.conclusions:
        if (each.entity.name if each.by_model else uncited(each.cause)) not in said:
            yield each.at, f"Findings: {anonymise(each.cause) if each.by_model else each.cause}"
        said |= {each.entity.name, uncited(each.cause)}


def _verdicts(verdicts: list[PersonVerdict], anonymise: Anonymise) -> Iterator[Moment]:
    forgotten = max((each.at for each in verdicts if each.ruling == "forgotten"), default=0)
    for each in (each for each in verdicts if each.at > forgotten):
        whose = "the cause that was given" if each.typed else "the conclusion"
        match each.ruling:
            case "right":
                yield each.at, f"A responder confirmed {whose}."
            case "wrong":
                yield each.at, f"A responder marked {whose} as wrong."
            case "corrected":
                yield each.at, f"A responder gave the real cause: {anonymise(each.cause)}"


def _actions(record: IncidentRecord) -> Iterator[Moment]:
    for each in record.timeline.proposals:
        # An undo is proposed and approved by one click.
        if not (each.undoes and each.claimed_at):
            yield each.plan.made_at, f"Proposed: {title(each)}."
        if each.claimed_at:
            yield each.claimed_at, f"Approved: {title(each)}."
        if each.written_at:
            yield each.written_at, f"Applied: {code(each.plan.command)}"
    for each, text in record.tried:
        # Any other detail can name the person who decided.
        if each.measured and not each.is_under_way:
            reading = Reading(each.measured, "observed", "metrics", each.detail)
            text += f" {each.detail} [{record.cite(reading)}]"
        yield each.changed_at, text
