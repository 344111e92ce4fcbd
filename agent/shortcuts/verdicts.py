"""The shortcuts that confirm or correct a conclusion, or remove it from memory."""

import re
import time
from typing import Any

from agent.incidents.verdicts import PersonVerdict, accepted_causes, disputes, uncited
from agent.parsing.statements import stated_cause, states_something
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.turn.context import Dependencies, Question, Turn
from agent.turn.record import read_record
from agent.turn.state import State
from agent.wording import code, excerpt

RIGHT, WRONG, FORGET_HINT = "That's right", "That's wrong", "Forget the hint"
LONGEST_CAUSE = 1000

is_wrong = words(r"(no\W+)?(that('s| is| was) )?wrong")
is_unsure = words(
    r"(i |we )?(don'?t|do not) know( yet)?|no idea( yet)?|not sure( yet)?|idk|dunno|never ?mind"
)
_WAIT = r"(hang|hold) on|wait|one (sec(ond)?|moment|minute)|let me (check|look|see)|checking|brb"
_asks_to_wait = words(rf"(ok(ay)?\W+)?({_WAIT})(\W+({_WAIT}))?")
_NO_CONCLUSION = "I have named no cause in this thread yet."
_NOT_KEPT = "My sweep found no incident to attach it to, so I will not recall it in other threads."
_TOLD = {
    "right": "A responder confirmed:",
    "wrong": "A responder marked as wrong:",
    "corrected": "A responder gave the real cause:",
    "unsure": "A responder does not know the cause.",
    "forgotten": "A responder withdrew what people had said of the cause.",
}


async def take_correction(question: Question, deps: Dependencies) -> bool:
    """Stores the cause if the message gives one, and returns whether it did.

    A message gives one if it says "the cause was…", or is the person's first statement after their
    "wrong".
    """
    timeline = await deps.timelines.of(question.thread)
    verdicts = [each for each in timeline.verdicts if each.key != _key(question)]
    dispute = next((v for v in disputes(verdicts, time.time()) if v.author == question.asker), None)
    if dispute and is_unsure(question.text):
        await _record(question, deps, ruling="unsure")
        return False
    text = stated_cause(question.text) or (
        dispute and states_something(question.text) and question.text
    )
    if not text:
        return False
    blamed = timeline.incidents[-1].entity if timeline.incidents else None
    cause, entity = code(excerpt(text, LONGEST_CAUSE)), dispute.entity if dispute else blamed
    await _record(question, deps, ruling="corrected", cause=cause, entity=entity, typed=True)
    return True


async def noted(turn: Turn) -> str:
    """Returns the reply that quotes the stored cause, so that a wrong one can be noticed."""
    verdicts = (await turn.deps.timelines.of(turn.question.thread)).verdicts
    given = next(each for each in verdicts if each.key == _key(turn.question))
    advice = "`that's wrong` lets you correct it, and `forget this` drops it."
    return " ".join([f"Noted as the real cause: {given.cause}.", *_effects(verdicts), advice])


async def _right(_: State, turn: Turn) -> State:
    if not (meant := await _meant(turn)):
        return say(_NO_CONCLUSION)
    is_kept = await _record(turn.question, turn.deps, ruling="right", **meant)
    verdicts = (await turn.deps.timelines.of(turn.question.thread)).verdicts
    recall = "I will recall this when it happens again, unless you say `forget this`."
    confirmed = f"Thank you. Confirmed as the cause: {_phrase(meant['cause'])}."
    return say(" ".join([confirmed, *_effects(verdicts), recall if is_kept else _NOT_KEPT]))


async def _wrong(_: State, turn: Turn) -> State:
    if not (meant := await _meant(turn)):
        return say(_NO_CONCLUSION)
    await _record(turn.question, turn.deps, ruling="wrong", **meant)
    verdicts = (await turn.deps.timelines.of(turn.question.thread)).verdicts
    asking = "What was it really? Reply here, and I will carry on from that."
    return say(" ".join([*_effects(verdicts), asking]))


async def _unsure(_: State, __: Turn) -> State:
    return say("Name a service or a time, and I will look there.")


async def _wait(_: State, turn: Turn) -> State:
    verdicts = (await turn.deps.timelines.of(turn.question.thread)).verdicts
    then = " Reply with the cause when you have it." if disputes(verdicts, turn.scope.now) else ""
    return say(f"Take your time.{then}")


async def _forget(_: State, turn: Turn) -> State:
    await _record(turn.question, turn.deps, ruling="forgotten")
    await turn.deps.memory.store.forget([turn.question.thread])
    return say(
        "Forgotten: I have dropped what people said of the cause, and will not recall this "
        "thread's cause or fix anywhere else."
    )


async def _forget_hint(_: State, turn: Turn) -> State:
    store, question = turn.deps.memory.store, turn.question
    recalled = await store.recalled_in(question.thread)
    threads = [each for each in recalled if question.refers_to in ("", each)]
    if not threads:
        return say("I have recalled no earlier incident in this thread.")
    await store.forget(threads)
    return say("Forgotten: I will not recall that incident again.") | State(hints=[])


async def _meant(turn: Turn) -> dict[str, Any]:
    """Returns the `PersonVerdict` fields of the cause that "right" or "wrong" refers to.

    That is the cause whose button was clicked, or else the latest one not rejected. The result is
    empty if no cause has been named.
    """
    record, clicked = await read_record(turn), turn.question.refers_to
    earlier = [each for each in record.timeline.verdicts if each.key != _key(turn.question)]
    given = [each for each in accepted_causes(earlier) if each.typed and not clicked]
    named = [each for each in record.conclusions if clicked in ("", each.key)]
    undisputed = [each for each in named if each in record.undisputed]
    # The model may repeat a person's cause in the turn that stores it. Skip that repeat.
    echo = given[-1].key.removesuffix("verdict") if given else None
    own = [each for each in undisputed if not (echo and each.key.startswith(echo))]
    if given and not (own and own[-1].at > given[-1].at):
        return {"cause": given[-1].cause, "entity": given[-1].entity, "typed": True}
    meant = (own or named)[-1:]
    return {"cause": meant[0].cause, "entity": meant[0].entity} if meant else {}


async def _record(question: Question, deps: Dependencies, **fields: Any) -> bool:
    """Stores the verdict. Returns whether the thread has an incident to remember it with."""
    verdict = PersonVerdict(
        key=_key(question), author=question.asker, user=question.user, at=time.time(), **fields
    )
    text = f"{_TOLD[verdict.ruling]} {uncited(verdict.cause)}".strip()
    await deps.timelines.add(question.thread, verdict.entry(text))
    return await deps.memory.learn(question.thread)


def _effects(verdicts: list[PersonVerdict]) -> list[str]:
    """Returns sentences on which earlier causes the last verdict replaced, withdrew or kept."""
    after = [_phrase(each.cause) for each in accepted_causes(verdicts)]
    last = verdicts[-1]
    before = [_phrase(each.cause) for each in accepted_causes(verdicts[:-1])]
    verb = "I have withdrawn" if last.ruling == "wrong" else "It replaces"
    kept = (each for each in before if each in after and each != _phrase(last.cause))
    return [
        *(f"{verb}: {each}." for each in before if each not in after),
        *(f"I also keep: {each}." for each in kept),
    ]


def _phrase(cause: str) -> str:
    return re.sub(r"[.\s]+$", "", uncited(cause))


def _key(question: Question) -> str:
    return f"{question.turn}:verdict"


SHORTCUTS = (
    Shortcut(
        "`that's right` has me remember a cause, `that's wrong` or `the cause was…` corrects it, "
        "and `forget this` drops it.",
        words(r"(yes\W+)?that('s| is| was) (right|correct)"),
        _right,
        is_free=True,
    ),
    Shortcut("", is_wrong, _wrong, is_free=True),
    Shortcut("", _asks_to_wait, _wait, is_free=True),
    Shortcut("", is_unsure, _unsure, lambda deps: not deps.model, is_free=True),
    Shortcut("", words(r"forget (the|that|this|those) hints?"), _forget_hint, is_free=True),
    Shortcut("", words(r"forget this( incident| thread)?"), _forget, is_free=True),
)
