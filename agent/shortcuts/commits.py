"""Answers "who deployed payment?" and "which commit did it?". Names are text, and ping nobody."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agent.commits.clues import FaultClues
from agent.commits.lookup import ReleaseCommits
from agent.detect.changes import describe_revision
from agent.events import Answer, Commits
from agent.incidents.incident import Incident, may_be_same
from agent.parsing.places import environment_in
from agent.parsing.times import find_window
from agent.report.commits import commits_event, failure_line
from agent.scope import Scope
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.tools.releases import ReleaseFinder, RolloutStep, running_in
from agent.turn.commits import commits_of, finish_commits
from agent.turn.context import Turn
from agent.turn.state import State, drafted, incident_of
from agent.turn.sweeping import post_findings, run_sweep
from agent.wording import clock, code, excerpt, plain
from stores.code.host import DeployRecord
from stores.errors import BadQuery, StoreError
from stores.types.telemetry import MINUTE, Entity, source_title

# A deployment record that is further than this from the rollout belongs to another rollout.
_SAME_DEPLOY = 30 * MINUTE
_SECONDS = 5.0
_CHANGE_CAUSE = "kubernetes.io/change-cause"

_ABOUT_THE_CAUSE = re.compile(r"(?i)\b(?:broke|caused|did it)\b")
_PLACE = re.compile(
    r"(?i).*\b(?:in|to) (?:the )?(?:namespace |cluster )?"
    r"(?!(?:the|this|that|last|latest|past|release|rollout|deploy\w*)\b)([a-z][\w-]*)"
)
_NAME = r"(?: [\w./'-]+){0,5}"
_who = words(
    r"(?:do you know |tell me )?who (?:just |last )?(?:deployed|released|shipped|pushed|merged"
    rf"|rolled(?: \S+)? out|(?:did|made|ran) (?:the|this|that) (?:last |latest )?"
    rf"(?:deploy(?:ment)?|release|rollout)){_NAME}"
)
_which = words(
    r"(?:(?:which|what)(?: is| was| are| were|'s)?(?: the)? |(?:show|list)(?: me)?(?: the)? )"
    # A database has commits too, as in "show the commit latency".
    r"(?:commits?|prs?|(?:pull|merge) requests?)"
    rf"(?: (?:of|in|for|did|is|are|was|were|went|broke|caused|changed|shipped){_NAME})?"
    rf"|commits(?: (?:of|in|for){_NAME})?"
)


async def _reply(state: State, turn: Turn) -> State:
    text, scope, sweeper = turn.question.text, turn.scope, turn.deps.sweeper
    incident, named = incident_of(state), await sweeper.named(text, scope)
    if not named and (unknown := await sweeper.unknown(text, scope)):
        return say(unknown)
    try:
        named = running_in(named, _place_in(text, named))
        running_in([incident.entity] if incident and not named else [], environment_in(text))
    except BadQuery as error:
        return say(f"{plain(error.reason)}.")
    # "Which commit broke checkout?" is about the cause, which may be another service.
    if not named or _ABOUT_THE_CAUSE.search(text):
        if incident is None or not all(map(incident.involves, named)):
            return await _after_a_sweep(state, turn)
    elif incident is None or not any(may_be_same(incident.entity, each) for each in named):
        if len(named) > 1:
            return say(
                "Name one service, with its place if it has several: `commits of cart in shop`."
            )
        return await _about(named[0], None, turn)
    return await _about(incident.entity, incident, turn)


def _place_in(text: str, named: Sequence[Entity]) -> str:
    """Returns the place in "payment in eu-west" or "payment on staging", or ""."""
    found = _PLACE.match(text)
    is_a_service = found and found[1].lower() in {each.name.lower() for each in named}
    return found[1] if found and not is_a_service else environment_in(text)


async def _after_a_sweep(state: State, turn: Turn) -> State:
    findings, update = await run_sweep(turn.inquiry, state, turn)
    await post_findings(findings, update, turn)
    if (incident := incident_of(update)) is None:
        return say("I found no cause, so I suspect no release. `commits of NAME` lists its latest.")
    # The findings are followed by their commits in any case.
    if incident.release and not _who(turn.question.text):
        return update
    await finish_commits(state | update, turn)
    return update | await _about(incident.entity, incident, turn)


async def _about(service: Entity, incident: Incident | None, turn: Turn) -> State:
    lead = "" if incident is None or incident.release else "I blame no release for this trouble. "
    try:
        answer = await _answer(service, incident, turn)
    except StoreError as error:
        return say(lead + failure_line(service.name, error))
    return drafted(answer.model_copy(update={"text": lead + answer.text}))


async def _answer(service: Entity, incident: Incident | None, turn: Turn) -> Answer:
    """Answers for the release that the thread suspects, or else for the service's latest."""
    finder, scope = ReleaseFinder(turn.deps.sources, turn.deps.sweeper), turn.scope
    suspect, is_who = incident.release if incident else None, _who(turn.question.text)
    ranked = await commits_of(incident, turn) if incident else None
    if ranked and not is_who:
        return _with_commits([], ranked)
    if ranked and suspect and suspect.versions:
        unranked = await finder.suspected(replace(suspect, clues=FaultClues()), scope)
        return _with_commits([await _deployer(unranked, service, suspect.time, scope)], ranked)
    step = await finder.rollout(
        suspect.service if suspect else service, scope, suspect.revision if suspect else None
    )
    at = suspect.time if suspect else step.after.time
    try:
        found = await finder.commits(step, scope)
        listed = found and commits_event(found, scope.window, turn.evidence_log.cite)
    except StoreError as error:
        found, listed = None, Commits(text=failure_line(service.name, error))
    lead = [await _deployer(found, service, at, scope)] if is_who else []
    lead.append(_rollout_line(step, at, suspect is not None, turn))
    return _with_commits(
        [" ".join(lead)], ranked or listed or Commits(text="The image is the same.")
    )


def _with_commits(lead: Sequence[str], commits: Commits) -> Answer:
    return Answer(text="\n\n".join([*lead, commits.text]), pages=commits.pages)


def _rollout_line(step: RolloutStep, at: float, is_suspect: bool, turn: Turn) -> str:
    scope, name = turn.scope, plain(f"{step.service.name} in {step.service.namespace}")
    what = describe_revision(step.after, [step.before, step.after], 3, brief=True)
    which = f"The suspect rollout of {name}" if is_suspect else f"The latest rollout of {name}"
    line = f"{which} was at {clock(at, scope)} (revision {step.after.number}): {plain(what)}."
    if cause := step.after.annotations.get(_CHANGE_CAUSE):
        # Kubernetes copies the annotation to each new revision until someone changes it.
        is_new = cause != step.before.annotations.get(_CHANGE_CAUSE)
        line += f" Its change cause is {code(excerpt(cause, 200))}." if is_new else ""
    asked = find_window(turn.question.text, scope.now, scope.zone)
    if asked and not asked.start <= at <= asked.end:
        line += " That is outside the time that you asked about."
    return line


async def _deployer(found: ReleaseCommits | None, service: Entity, at: float, scope: Scope) -> str:
    name = plain(service.name)
    near = [each for each in await _deployments(found) if abs(each.time - at) <= _SAME_DEPLOY]
    if not (found and near):
        return f"**I found no record of who deployed {name}.**"
    record = min(near, key=lambda each: abs(each.time - at))
    by, place = (code(excerpt(each, 60)) for each in (record.by, record.environment))
    host = source_title(found.release.repository.host.source)
    return f"**{host} says that {by} deployed it** to {place} at {clock(record.time, scope)}."


async def _deployments(found: ReleaseCommits | None) -> Sequence[DeployRecord]:
    """Reading deployments needs a permission of its own, which the token may lack."""
    with suppress(StoreError, TimeoutError):
        if found:
            repository = found.release.repository
            async with asyncio.timeout(_SECONDS):
                return await repository.host.deployments(repository.name, found.range.added.head)
    return ()


SHORTCUTS = (
    Shortcut(
        "`who deployed payment?` or `which commits?` shows what a release changed.",
        lambda text: _who(text) or _which(text),
        _reply,
        lambda deps: deps.sources.code_hosts,
    ),
)
