"""The shortcuts that ask for an action, or ask how one went."""

from agent.actions import outcome, parse_request, refused_command
from agent.events import Prose
from agent.scope import Scope
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.turn.context import Dependencies, Turn
from agent.turn.proposing import ORDERED, propose
from agent.turn.state import State
from agent.wording import code


async def _order(state: State, turn: Turn) -> State:
    question = turn.question
    request = parse_request(question.text)
    assert request is not None
    # With a model, a remark never reaches this shortcut: the model answers it.
    if not turn.deps.model and await _is_remark(question.text, turn.deps, turn.scope):
        return say(
            await _latest_outcome(turn),
            f"If that was an order: I found nothing named {code(request.target)}.",
        )
    reason = Prose(text=f"{ORDERED} {code(question.asker)}.")
    offer = await propose(request, state, turn, asked_by=question.asker, reason=reason)
    return State(proposals=offer.ids) if offer.ids else say(offer.text)


async def _is_remark(text: str, deps: Dependencies, scope: Scope) -> bool:
    request = parse_request(text)
    return bool(request and deps.proposer and await deps.proposer.is_remark(request, scope))


def _is_silence(text: str) -> bool:
    request = parse_request(text)
    return request is not None and request.action == "silence"


async def _refuse(_: State, turn: Turn) -> State:
    why = refused_command(turn.question.text)
    return say(f"{why} Nothing was run. `help` lists what I can do.")


async def _approve(_: State, __: Turn) -> State:
    return say("A message cannot approve an action. An approver must click **Approve** in Slack.")


async def _undo(_: State, __: Turn) -> State:
    return say("An action that can be undone has **Undo** on its card in Slack, for an approver.")


async def _result(_: State, turn: Turn) -> State:
    return say(await _latest_outcome(turn))


async def _latest_outcome(turn: Turn) -> str:
    proposals = await turn.deps.ledger.in_thread(turn.question.thread)
    latest = [each for each in proposals if each.claimed_at] or proposals
    if not latest:
        return "I have run nothing in this thread. Ask `how is it now?` for a fresh look."
    return outcome(latest[-1])


SHORTCUTS = (
    Shortcut(
        "`silence this for 2h`, or `silence HighErrorRate for 30m`, gets a card to approve.",
        _is_silence,
        _order,
        lambda deps: deps.proposer and deps.proposer.backends.alertmanager,
        _is_remark,
    ),
    Shortcut(
        "`roll payment back`, `scale cart to 5` or a `kubectl` command gets a card to approve.",
        parse_request,
        _order,
        lambda deps: deps.proposer and deps.proposer.backends.cluster,
        _is_remark,
    ),
    Shortcut("", refused_command, _refuse),
    Shortcut("", words(r"(i )?approved?( it| that)?|lgtm"), _approve, lambda deps: deps.proposer),
    Shortcut("", words(r"undo( it| that| the \w+)?"), _undo, lambda deps: deps.proposer),
    Shortcut(
        "",
        words(r"did (it|that|the \w+) (work|help)"),
        _result,
        lambda deps: deps.proposer and not deps.model,
    ),
)
