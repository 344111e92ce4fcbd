"""A blameless postmortem draft. Its facts are from the record; judgement is left to people."""

from collections.abc import Iterator
from datetime import datetime

from agent.account import Account
from agent.actions.report import title
from agent.turn import Turn
from agent.wording import clock, code, counted, excerpt, plain
from stores.evidence import Reading

Moment = tuple[float, str]

_CHANGES = {"rollout": "was rolled out", "config": "had a config change", "scale": "was scaled"}
_VERDICTS = {
    "right": "A responder confirmed the cause.",
    "wrong": "A responder marked the conclusion as wrong.",
    "corrected": "A responder gave the real cause.",
}
_FOR_THE_TEAM = [
    "What went well, and where were we lucky?",
    "What would have prevented this, or caught it sooner?",
    "What will we change, and by when?",
]


async def postmortem(account: Account, turn: Turn) -> str:
    scope, incident = account.scope, account.incident
    day = datetime.fromtimestamp(account.began_at, scope.zone)
    moments = [*_trouble(account), *_alerts(account), *_work(account), *_actions(account, turn)]
    timeline = [
        f"- **{clock(at, scope, seconds=True)}** {text}"
        for at, text in sorted(moments, key=lambda moment: moment[0])
    ]
    named = [each for each in account.findings if each.suspects]
    sections = {
        "Summary": [
            f"- **Impact:** {account.impact}",
            f"- **Cause:** {account.cause}",
            f"- **Now:** {await account.measured_now(turn)}",
        ],
        f"Timeline ({day.tzname()})": timeline,
        # Only the list: the hints below it are not evidence.
        "Evidence": named[0].text.split("\n\n")[1:2] if named else [],
        "Still open": [f"- {text}" for text in account.open],
        "For the team": [f"- {text}" for text in _FOR_THE_TEAM],
    }
    parts = [
        f"# Postmortem: {plain(incident.service) if incident else 'incident'}, {day:%Y-%m-%d}",
        "A draft from the bot's records. It is about the system, so it names no person.",
        *(f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines),
    ]
    return "\n\n".join(parts)


def _trouble(account: Account) -> Iterator[Moment]:
    if not (incident := account.incident):
        return
    service = plain(incident.service)
    if incident.changed_at is not None:
        yield (
            incident.changed_at,
            f"{service} {_CHANGES.get(incident.signature.change, 'was changed')}.",
        )
    yield incident.onset, f"The trouble began in {service}."
    if incident.end:
        yield incident.end, "The trouble ended."


def _alerts(account: Account) -> Iterator[Moment]:
    if not (alerts := account.alerts):
        for entry in [each for each in account.entries if each.kind == "alert"][:1]:
            yield entry.at, f"Alert: {code(account.nameless(excerpt(entry.text, 150)))}."
        return
    first, last = alerts[0], alerts[-1]
    yield first.started_at, f"Alert {code(excerpt(first.name, 80))} fired."
    if len(alerts) > 1:
        yield last.started_at, f"By now {counted(len(alerts), 'alert')} had fired."
    if all(each.ended_at for each in alerts):
        yield max(each.ended_at or 0 for each in alerts), "The last alert resolved."


def _work(account: Account) -> Iterator[Moment]:
    last = ""
    for conclusion in account.conclusions:
        if conclusion.cause != last:
            yield conclusion.at, f"Findings: {conclusion.cause}"
        last = conclusion.cause
    for entry in account.entries:
        if "ruling" in entry.data:
            yield entry.at, _VERDICTS[entry.data["ruling"]]
        elif entry.key.startswith("watch:"):
            yield entry.at, entry.text


def _actions(account: Account, turn: Turn) -> Iterator[Moment]:
    for each in account.proposals:
        yield each.plan.made_at, f"Proposed: {title(each)}."
        if each.claimed_at:
            yield each.claimed_at, f"Approved: {title(each)}."
        if each.written_at:
            yield each.written_at, f"Applied: {code(each.plan.command)}"
    for each, text in account.tried:
        # Any other detail can name the person who decided.
        if each.measured:
            reading = Reading(each.measured, "observed", "metrics", each.detail)
            text += f" {each.detail} [{turn.notebook.cite(reading)}]"
        yield each.changed_at, text
