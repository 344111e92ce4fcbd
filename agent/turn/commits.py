"""Posts the commits of a suspect release after the findings, while the turn goes on."""

import asyncio
from contextlib import suppress

from agent.commits.clues import SuspectRelease
from agent.events import Commits
from agent.incidents.incident import Incident
from agent.tools.releases import ReleaseFinder
from agent.turn.context import Turn
from agent.turn.state import State, incident_of

# How long the model, or a sweep for another program, waits for the commits.
QUICK_SECONDS = 2.0


def start_commits(incident: Incident | None, turn: Turn) -> None:
    """Starts the look-up for findings that were just posted. It replaces one for earlier ones."""
    turn.commits.close()
    release = _release_of(incident, turn)
    turn.commits.task = asyncio.create_task(_post(release, turn)) if release else None


async def commits_if_quick(turn: Turn) -> Commits | None:
    with suppress(TimeoutError):
        if turn.commits.task:
            return await asyncio.wait_for(asyncio.shield(turn.commits.task), QUICK_SECONDS)
    return None


async def finish_commits(state: State, turn: Turn) -> Commits | None:
    """Waits for the look-up. In a turn that was resumed after a crash, it is started again."""
    incident, question = incident_of(state), turn.question
    may_be_lost = turn.commits.task is None and incident and incident.turn == question.turn
    if may_be_lost and _release_of(incident, turn):
        posted = await turn.deps.journal.read(question.thread, ["findings"], turn=question.turn)
        start_commits(incident if posted else None, turn)
    if turn.commits.task is None:
        return None
    turn.progress("Looking up the commits")
    return await turn.commits.task


async def commits_of(incident: Incident, turn: Turn) -> Commits | None:
    """Returns the commits that the thread has for the incident, or else looks them up."""
    if (release := _release_of(incident, turn)) is None:
        return None
    return await _posted(release, turn) or await _looked_up(release, turn)


def _release_of(incident: Incident | None, turn: Turn) -> SuspectRelease | None:
    return incident.release if incident and turn.deps.sources.code_hosts else None


async def _post(release: SuspectRelease, turn: Turn) -> Commits | None:
    """A release's commits are posted once in a thread. Later findings try again after a failure."""
    if posted := await _posted(release, turn):
        return posted
    if event := await _looked_up(release, turn):
        await turn.publish(event)
    return event


async def _posted(release: SuspectRelease, turn: Turn) -> Commits | None:
    for entry in await turn.deps.journal.read(turn.question.thread, ["commits"]):
        event = Commits.model_validate(entry.data)
        if event.release == release.key and (event.repository or entry.turn == turn.question.turn):
            return event
    return None


async def _looked_up(release: SuspectRelease, turn: Turn) -> Commits | None:
    finder = ReleaseFinder(turn.deps.sources, turn.deps.sweeper)
    return await finder.message(release, turn.scope, turn.evidence_log.cite)
