"""Actions: changes to a cluster or Alertmanager that a person approves and code runs once.

A `Request` comes from the model or from an order, which is a message such as "restart cart".

  - `Proposer` finds its target, dry-runs it into a `Plan`, and stores a pending `Proposal`.
  - `Decisions` handles the clicks on the proposal's card, which is its message in Slack.
  - `Chain` rechecks an approved proposal, writes it, follows the rollout and measures the effect.
  - `Ledger` stores proposals and their audit trail.

Start at `proposal.py` for the states, and at `definitions/` to add an action. Approvals do not use
LangGraph's `interrupt()`: people keep talking while a card waits, and new input would discard the
interrupt.
"""

from agent.actions.decisions import Button, Click, NotAllowed
from agent.actions.parts import Actions
from agent.actions.proposal import Ledger, Person, Proposal, Status, action_lane
from agent.actions.proposer import Proposer, out_of_bounds
from agent.actions.report import describe, news, outcome
from agent.actions.request import DESCRIPTION, Request, parse_request, refused_command

__all__ = [
    "DESCRIPTION",
    "Actions",
    "Button",
    "Click",
    "Ledger",
    "NotAllowed",
    "Person",
    "Proposal",
    "Proposer",
    "Request",
    "Status",
    "action_lane",
    "describe",
    "news",
    "out_of_bounds",
    "outcome",
    "parse_request",
    "refused_command",
]
