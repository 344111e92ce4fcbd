"""Creates and ends silences in Alertmanager.

Alertmanager has no dry run and no conditional write. So a silence's comment holds the proposal's
ID, and after a crash the bot looks for that comment to learn whether the write happened.
Credentials that can only read are not noticed until the click.
"""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agent.actions.action import Action, Impossible, Parameters
from agent.actions.alert_targets import find_alert, shown_value
from agent.actions.backend import Inspection, LostWrite, NextStatus, PendingWrite, ThreadSubject
from agent.actions.definitions.silences import EndSilence, Silence
from agent.actions.plan import Plan, digest
from agent.actions.proposal import BOT, Proposal, Status
from agent.actions.report import moment
from agent.actions.targets import ALERT, Target
from agent.topology.components import Labels
from agent.wording import code, one_line
from guards.policy import Policy, Size
from stores.alertmanager import Alertmanager, FiringAlert, StoredSilence
from stores.kubernetes import Cluster, FieldChange
from stores.namespaces import cluster_in
from stores.selectors import quote

TITLE = "Alertmanager"


@dataclass(frozen=True, slots=True)
class SilenceCreation:
    """The `PendingWrite` that creates a silence."""

    alertmanager: Alertmanager
    action: Silence
    alert: FiringAlert
    matchers: Labels
    target: Target
    # Why the card has no Approve button: the alert's cluster is not known.
    no_button: str | None

    @property
    def size(self) -> Size:
        return Size(silence_minutes=self.action.minutes)

    @property
    def digest(self) -> str:
        return digest(dict(self.matchers))

    async def plan(self, proposal_id: str, now: float, *, dry_run: bool) -> tuple[Plan, str | None]:
        target, lasting = self.target, _span(self.action.minutes)
        shown = _shown(self.matchers)
        terms = (f"{name}={quote(value)}" for name, value in shown.items())
        options = (f"--duration={lasting}", "--comment=Silenced during an incident")
        warnings = ["Another silence covers it already."] if self.alert.silenced else []
        if list(shown.values()) != [self.matchers[name] for name in _in_order(self.matchers)]:
            warnings.append("A value is hidden or shortened here. The silence has it in full.")
        plan = Plan(
            action=self.action,
            undo=EndSilence(proposal=proposal_id),
            cluster=TITLE,
            target=target,
            made_at=now,
            title=f"Silence {code(target.name)} for {lasting}",
            command=shlex.join(["amtool", "silence", "add", *options, *terms]),
            changes=[FieldChange(name, None, f"={quote(value)}") for name, value in shown.items()],
            notes=[
                "Of the alerts that are firing now, only this one matches all these labels.",
                "The time counts from the approval.",
                "A silence fixes nothing. It stops all of the alert's notifications, here too.",
            ],
            warnings=warnings,
            before=self.alert.fingerprint,
            after=_state([{name: ("=", value) for name, value in self.matchers.items()}]),
            edit=self.digest,
        )
        return plan, self.no_button

    async def write(self, proposal: Proposal) -> str:
        await self.alertmanager.create_silence(
            self.matchers,
            start=proposal.claimed_at or 0,
            end=_ends_at(proposal, self.action),
            author=BOT,
            comment=f"Approved by {proposal.approved_by} {_mark(proposal.id)}",
        )
        return proposal.plan.after


@dataclass(frozen=True, slots=True)
class SilenceExpiry:
    """The `PendingWrite` that ends the silences that one proposal created."""

    alertmanager: Alertmanager
    action: EndSilence
    target: Target
    silences: Sequence[StoredSilence]

    @property
    def size(self) -> Size:
        return Size()

    @property
    def digest(self) -> str:
        return _state([silence.matchers for silence in self.silences])

    async def plan(self, proposal_id: str, now: float, *, dry_run: bool) -> tuple[Plan, None]:
        matchers = self.silences[0].matchers
        shown = _shown({name: value for name, (_, value) in matchers.items()})
        operators = (matchers[name][0] for name in _in_order(matchers))
        plan = Plan(
            action=self.action,
            undo=None,
            cluster=TITLE,
            target=self.target,
            made_at=now,
            title=f"End the silence of {code(self.target.name)}",
            command=shlex.join(["amtool", "silence", "expire", *(one.id for one in self.silences)]),
            changes=[
                FieldChange(name, operator + quote(value), None)
                for (name, value), operator in zip(shown.items(), operators, strict=True)
            ],
            before=self.digest,
            after=_state([]),
            edit=self.digest,
        )
        return plan, None

    async def write(self, proposal: Proposal) -> str:
        for silence in self.silences:
            await self.alertmanager.expire_silence(silence)
        return proposal.plan.after


class AlertmanagerBackend:
    title = TITLE

    def __init__(
        self, alertmanager: Alertmanager, clusters: Sequence[Cluster], policy: Policy
    ) -> None:
        self._alertmanager = alertmanager
        self._clusters = clusters
        self._policy = policy

    async def find(self, request: Parameters, subject: ThreadSubject) -> Target:
        return self._target(find_alert(await self._alertmanager.alerts(), request, subject))

    async def action_for(self, request: Parameters, target: Target) -> Action:
        return Silence.from_request(request)

    async def draft(self, action: Action, target: Target, now: float) -> PendingWrite:
        alertmanager = self._alertmanager
        if isinstance(action, EndSilence):
            if not (active := await self._active(action.proposal)):
                raise Impossible("That silence has ended already.")
            return SilenceExpiry(alertmanager, action, target, active)
        assert isinstance(action, Silence)
        for alert in await alertmanager.alerts():
            if alert.fingerprint == target.uid:
                matchers = await alertmanager.exact_matchers(alert)
                return SilenceCreation(
                    alertmanager,
                    action,
                    alert,
                    matchers,
                    self._target(alert),
                    self._no_button(alert),
                )
        raise Impossible(f"{code(target.name)} is no longer firing in Alertmanager.")

    async def inspect(self, proposal: Proposal) -> Inspection:
        plan, action = proposal.plan, proposal.plan.action
        if isinstance(action, EndSilence):
            active = await self._active(action.proposal)
            written, if_lost = False, LostWrite.RESEND if active else LostWrite.HAPPENED
        else:
            written, if_lost = bool(await self._made_by(proposal.id)), LostWrite.RESEND_LATER
        return Inspection(
            written, if_lost, "", lambda: self.draft(action, plan.target, plan.made_at)
        )

    async def note_approval(self, proposal: Proposal, now: float) -> None:
        """Does nothing, since the silence's comment names the approvers."""

    async def follow(self, proposal: Proposal, now: float) -> NextStatus:
        """Ends the proposal without a measurement, so that a silence is never reported as a fix."""
        if not isinstance(action := proposal.plan.action, Silence):
            return NextStatus(Status.DONE, "The silence has ended.")
        until = moment(proposal, _ends_at(proposal, action))
        detail = f"Silenced until {until}. That stops its notifications, and fixes nothing."
        return NextStatus(Status.DONE, detail)

    async def overwritten(self, proposal: Proposal) -> None:
        """Returns None, since a silence is never measured."""

    async def _made_by(self, proposal_id: str) -> list[StoredSilence]:
        silences = await self._alertmanager.silences()
        return [silence for silence in silences if _mark(proposal_id) in silence.comment]

    async def _active(self, proposal_id: str) -> list[StoredSilence]:
        return [silence for silence in await self._made_by(proposal_id) if not silence.expired]

    def _target(self, alert: FiringAlert) -> Target:
        return Target(
            kind=ALERT,
            namespace=shown_value("namespace", alert.namespace),
            name=shown_value("alertname", alert.name) or alert.fingerprint,
            uid=alert.fingerprint,
            cluster=self._cluster_of(alert) or shown_value("cluster", cluster_in(alert.labels)),
        )

    def _cluster_of(self, alert: FiringAlert) -> str:
        """Returns the display name of the one cluster that the alert's `cluster` label means.

        It is "" if none or several match. A cluster's name wins over another's kubeconfig context.
        """
        label = cluster_in(alert.labels)
        called = [each for each in self._clusters if each.is_called(label)]
        meant = [each for each in called if each.name.lower() == label.lower()] or called
        return meant[0].title if len(meant) == 1 else ""

    def _no_button(self, alert: FiringAlert) -> str | None:
        """Returns a refusal if approvers differ by cluster and the alert's cluster is unknown."""
        label = shown_value("cluster", cluster_in(alert.labels))
        if not (label and self._policy.cluster) or self._cluster_of(alert):
            return None
        return (
            f"The alert's cluster, {code(label[:80])}, is not known to be one of the bot's. "
            "Give the cluster that name in `ONCALL_CLUSTER` or under `[clusters]`."
        )


def _mark(proposal_id: str) -> str:
    return f"({BOT} proposal {proposal_id})"


def _ends_at(proposal: Proposal, action: Silence) -> float:
    return (proposal.claimed_at or 0) + action.minutes * 60


def _state(matchers: Sequence[object]) -> str:
    """Returns a digest of the matchers of the active silences that one proposal made."""
    return digest(sorted(set(map(digest, matchers))))


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name != "alertname", name))


def _shown(labels: Labels) -> dict[str, str]:
    """Returns the labels as they may be stored and shown, with `alertname` first."""
    return {one_line(name): shown_value(name, labels[name]) for name in _in_order(labels)}


def _span(minutes: int) -> str:
    """Returns an exact duration, such as `1h45m`."""
    parts = zip(divmod(minutes, 60), "hm", strict=True)
    return "".join(f"{count}{unit}" for count, unit in parts if count)
