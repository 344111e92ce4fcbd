"""Describes a proposal in Markdown, for its card, the terminal and the thread."""

from datetime import datetime
from zoneinfo import ZoneInfo

from agent.actions.proposal import Proposal, Status
from agent.actions.targets import ALERT
from agent.events import Prose
from agent.health.recovery import NO_ALL_CLEAR
from agent.scope import Scope
from agent.wording import clock, code, counted, duration, plain
from stores.kubernetes import WORKLOADS, FieldChange, Kind
from stores.types.telemetry import Window

CHANGES_SHOWN = 25
# The citation ID of the measurement. A thread's evidence starts at e1, so e0 is free.
MEASUREMENT = "e0"

_HEADLINES = {
    Status.MANUAL: "**The bot cannot run this.**",
    Status.CLAIMED: "**Approved.** Checking the target again.",
    Status.WRITING: "**Approved.** Waiting for the change to be confirmed.",
    Status.APPLIED: "**Applied.** Following the rollout.",
    Status.RECOVERED: "**Recovered.**",
    Status.NOT_RECOVERED: "**Applied, but not recovered.**",
    Status.UNKNOWN: "**Applied. Could not tell whether it helped.**",
    Status.DONE: "**Done.**",
    Status.REJECTED: "**Rejected.** Nothing was changed.",
    Status.EXPIRED: "**Expired.** Nothing was changed.",
    Status.STALE: "**Not run.** Nothing was changed.",
    Status.FAILED: "**Not run.** Nothing was changed.",
}


def title(proposal: Proposal) -> str:
    plan = proposal.plan
    text = plan.action.undo_title(plan.title, plan.target.name) if proposal.undoes else plan.title
    return f"{text} in {code(plan.target.namespace)}" if plan.target.namespace else text


def headline(proposal: Proposal) -> str:
    """Returns the proposal's status and the reason for it."""
    status = proposal.status
    if status is Status.PENDING:
        wanted = "approval" if proposal.approvals_needed == 1 else "two approvals"
        wanted = "a second approval" if proposal.approvers else wanted
        text = f"**Waiting for {wanted}** until {moment(proposal, proposal.expires_at)}."
    elif proposal.is_under_way and proposal.bad_news:
        stage = "measuring" if status is Status.MEASURING else "following it"
        text = f"{proposal.bad_news} I keep {stage}, and will say if it recovers."
    elif proposal.already_clear or (status is Status.DONE and proposal.cleared_at):
        text = "**Applied.**"
    elif proposal.has_other_trouble and proposal.announces_recovery:
        text = NO_ALL_CLEAR
    elif status is Status.UNKNOWN and proposal.announces_recovery:
        text = "**Back to normal, but I cannot tell whether this helped.**"
    elif status is Status.MEASURING:
        lookback = proposal.symptom.lookback if proposal.symptom else 0
        stage = "Rolled out" if proposal.plan.workload else "Applied"
        text = f"**{stage}.** Measuring the effect, which takes at least {duration(lookback)}."
    elif status is Status.APPLIED and not proposal.plan.workload:
        text = "**Applied.** Waiting for it to finish."
    elif status is Status.UNKNOWN and proposal.written_at is None:
        text = "**Could not tell whether it ran.**"
    else:
        text = _HEADLINES[status]
    return f"{text} {proposal.detail}".strip()


def outcome(proposal: Proposal) -> str:
    """Returns one line for the thread's history, its summary and its postmortem."""
    parts = f"{title(proposal)} ({_place(proposal)}):", headline(proposal), _approval(proposal)
    return " ".join(filter(None, parts))


def news(proposal: Proposal) -> Prose:
    """Returns a message about the proposal, with the status first for Slack's notification."""
    status = _status(proposal)
    action = f"Action: {title(proposal)} ({_place(proposal)}). {_approval(proposal)}".strip()
    return Prose(text=f"{status.text}\n{action}", evidence=status.evidence)


def undo_warning(proposal: Proposal) -> str:
    """Returns what a person must know before they undo it, as plain text, or ""."""
    if proposal.is_fix:
        return "The trouble ended with this action. Undoing it will likely bring the trouble back."
    if proposal.plan.action.verb == "rollback":
        return "This returns to the release that was rolled back."
    return ""


def _status(proposal: Proposal) -> Prose:
    """Returns the headline, with a link to its measurement if it gives one."""
    if proposal.measured is None:
        return Prose(text=headline(proposal))
    text = f"{headline(proposal)} [{MEASUREMENT}]"
    return Prose(text=text, evidence={MEASUREMENT: proposal.measured})


def describe(proposal: Proposal) -> Prose:
    plan, reason = proposal.plan, proposal.reason or Prose(text="")
    line = _matcher if plan.target.kind == ALERT else _change
    changes = [f"- {line(change)}" for change in plan.changes[:CHANGES_SHOWN]]
    if len(plan.changes) > CHANGES_SHOWN:
        rest = counted(len(plan.changes) - CHANGES_SHOWN, "more change")
        changes.append(f"- and {rest}: see `oncall audit {proposal.id}`")
    warnings = [*plan.warnings]
    if proposal.replaces:
        warnings.append("This replaces an earlier card. Check that it still applies.")
    status = _status(proposal)
    paragraphs = [
        f"**{title(proposal)}**\n{_place(proposal)}",
        f"{status.text} {_approval(proposal)}".strip(),
        "\n".join(changes),
        # Hide the reason once the action has run: it says "now" about the time before.
        "" if proposal.written_at else _why(reason.text),
        *(f"⚠️ {warning}" for warning in warnings if not proposal.ended_unwritten),
        " ".join([_pods(proposal), *plan.notes, _undo(proposal)]).strip()
        if proposal.is_open
        else "",
        "To do it yourself:" if proposal.status is Status.MANUAL else "",
        f"```\n{plan.command}\n```",
    ]
    text = "\n\n".join(filter(None, paragraphs))
    return Prose(text=text, evidence=reason.evidence | status.evidence, traces=reason.traces)


def _why(reason: str) -> str:
    """Returns the reason under a bold label, unless it starts with one of its own."""
    return f"**Why:** {reason}" if reason and not reason.startswith("**") else reason


def _place(proposal: Proposal) -> str:
    plan = proposal.plan
    if plan.target.kind == ALERT:
        return f"Alert in {plan.cluster}"
    return f"{plan.target.kind}, cluster {code(plan.cluster)}"


def _matcher(change: FieldChange) -> str:
    return code(f"{change.field}{change.after or change.before}")


def _change(change: FieldChange) -> str:
    before, after = ("none" if v is None else code(v) for v in (change.before, change.after))
    return f"{plain(change.field)}: {before} → {after}"


def _pods(proposal: Proposal) -> str:
    plan = proposal.plan
    if plan.target.kind not in (*WORKLOADS, Kind.NODE):
        return ""
    if not plan.pods:
        return "It has no pods now."
    rest = plan.pod_count - len(plan.pods)
    names = ", ".join(map(code, plan.pods)) + (f" and {rest} more" if rest else "")
    verb = "Replaces" if plan.action.replaces_pods else "It has"
    return f"{verb} {counted(plan.pod_count, 'pod')}: {names}."


def _undo(proposal: Proposal) -> str:
    return "It cannot be undone." if proposal.plan.undo is None else ""


def _approval(proposal: Proposal) -> str:
    if not proposal.approvers:
        return ""
    names = " and ".join(plain(person.name) for person in proposal.approvers)
    when = f" at {moment(proposal, proposal.claimed_at)}" if proposal.claimed_at else ""
    return f"Approved by {names}{when}."


def moment(proposal: Proposal, time: float) -> str:
    """Returns the clock time with its zone, since a card is read by people in other zones too."""
    made = proposal.plan.made_at
    scope = Scope(made, ZoneInfo(proposal.zone), Window(made, made))
    return f"{clock(time, scope)} {datetime.fromtimestamp(time, scope.zone).tzname()}"
