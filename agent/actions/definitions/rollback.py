"""Rolls a workload back to an earlier revision, as `kubectl rollout undo --to-revision` does.

By default it picks the newest revision that differs by more than a restart and is not known to be
bad. If there is none, or a person names a bad one, the card warns.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal, Self

from agent.actions.action import (
    Impossible,
    Parameters,
    lower_first,
    target_pattern,
)
from agent.actions.definitions.cluster import ClusterAction, Patch, reference
from agent.wording import code, counted, lapse, listing
from stores.kubernetes import (
    WORKLOADS,
    Cluster,
    Kind,
    Object,
    Releases,
    Revision,
)
from stores.kubernetes.commands import in_context
from stores.types.telemetry import DAY

_BOOKKEEPING = ("deployment.kubernetes.io/", "kubectl.kubernetes.io/last-applied-configuration")
_TARGET = target_pattern(r"deployment|statefulset|daemonset|service|(?:argo )?rollout")
_REVISION = (
    r"(?: (?:to|on) (?:rev(?:ision)? ?(?P<revision>[0-9]{1,9})"
    r"|the (?:previous|last) (?:version|revision)"
    r"|(?:version |tag |image )?(?P<version>(?=\S*[0-9])[\w.+-]{1,128})))?"
)
_FLAWS = {
    "rolled_back": "It was rolled back before",
    "unfinished": "Its rollout never finished",
    "short_lived": "It was replaced within an hour, and nothing shows that it worked",
    "blamed": "The findings blamed it",
}


class Rollback(ClusterAction):
    kinds: ClassVar[tuple[Kind, ...]] = (*WORKLOADS, Kind.ROLLOUT)
    orders: ClassVar[tuple[str, ...]] = (
        rf"(?:roll[ -]?back|revert) {_TARGET}{_REVISION}",
        rf"(?:roll|put|take) {_TARGET} back{_REVISION}",
    )
    replaces_pods: ClassVar[bool] = True
    verb: Literal["rollback"] = "rollback"
    revision: int | None = None
    # The revisions of the target that the thread's findings have blamed.
    blamed: tuple[int, ...] = ()
    # The tag of an image, in place of a revision.
    version: str = ""

    @classmethod
    def from_request(cls, request: Parameters, target: Object) -> Self:
        # To kubectl, and so to models, revision 0 means the previous one.
        return cls(revision=request.revision or None, version=request.version)

    def undo_title(self, title: str, name: str) -> str:
        return f"Undo the rollback: return {code(name)} to revision {self.revision}"

    async def draft(self, target: Object, cluster: Cluster, now: float) -> Patch:
        history = await cluster.history(target)
        if not history or not (target.is_observed or history[-1].template == target.template):
            raise Impossible(f"{code(target.name)} is changing right now. Ask again in a moment.")
        releases = Releases(history)
        current, wanted = history[-1], self._choose(target, history, releases)
        notes = [
            f"Revision {wanted.number} is {_age(now - wanted.created)} old.",
            "Database migrations and ConfigMaps are not reverted.",
        ]
        notes += self._skipped(releases, history, wanted)
        is_argo = target.kind is Kind.ROLLOUT
        undo = (
            ["argo", "rollouts", "undo", target.name]
            if is_argo
            else ["rollout", "undo", reference(target)]
        )
        command = [*undo, f"--to-revision={wanted.number}"]
        if "workloadRef" in target.spec:
            by_hand = " ".join(["kubectl", *command, "-n", target.namespace])
            raise Impossible(
                f"The Argo Rollout {code(target.name)} takes its template from another object, so "
                f"I can only abort it. Run {code(in_context(by_hand, cluster.context))}."
            )
        if is_argo:
            notes.append("Argo may take it through the Rollout's steps, with their pauses.")
        flaw = releases.flaw(wanted, self.blamed)
        return Patch(
            Rollback(revision=wanted.number, blamed=self.blamed),
            f"Roll back {code(target.name)} to revision {wanted.number}",
            command,
            {"template": wanted.template},
            annotations=_annotations_after_undo(target, wanted),
            running=current.template if is_argo else None,
            undo=Rollback(revision=current.number),
            notes=notes,
            warnings=[f"Revision {wanted.number} is not known to be good. {_FLAWS[flaw]}."]
            if flaw
            else [],
        )

    def _choose(self, target: Object, history: Sequence[Revision], releases: Releases) -> Revision:
        name, others = code(target.name), releases.others()
        if self.version:
            return self._with_version(name, history)
        if self.revision is None:
            if not others:
                raise Impossible(f"{name} has no earlier revision that differs from what runs now.")
            return releases.last_good(self.blamed) or others[-1]
        for revision in history:
            if self.revision in revision.numbers:
                if revision not in others:
                    raise Impossible(f"{name} already runs what revision {self.revision} ran.")
                return revision
        kept = listing([str(revision.number) for revision in reversed(history)], 10)
        raise Impossible(f"{name} has no revision {self.revision}. It has {kept}.")

    def _skipped(
        self, releases: Releases, history: Sequence[Revision], wanted: Revision
    ) -> Iterator[str]:
        """Yields notes that say which revisions are skipped, and why."""
        between = [each for each in history[:-1] if each.number > wanted.number]
        others = releases.others()
        if restarts := [str(each.number) for each in between if each not in others]:
            yield f"Skips revisions that were only restarts: revision {listing(restarts, 5)}."
        for each in [each for each in between if each in others][-3:]:
            if flaw := releases.flaw(each, self.blamed):
                yield f"Skips revision {each.number}: {lower_first(_FLAWS[flaw])}."

    def _with_version(self, name: str, history: Sequence[Revision]) -> Revision:
        """Returns the newest revision with an image of that tag. A leading `v` is ignored."""
        wanted, asked = self.version.removeprefix("v"), code(self.version)
        fitting = [r for r in history if wanted in (t.lower().removeprefix("v") for t in _tags(r))]
        if not fitting:
            kept = listing([f"{r.number} ({code(', '.join(_tags(r)))})" for r in history[::-1]], 10)
            raise Impossible(f"{name} has no revision with the version {asked}. It has {kept}.")
        if fitting[-1] is history[-1]:
            raise Impossible(f"{name} already runs {asked}.")
        return fitting[-1]


def _tags(revision: Revision) -> list[str]:
    images = (each["image"].partition("@")[0] for each in revision.template["spec"]["containers"])
    return [image.rpartition("/")[2].partition(":")[2] or "latest" for image in images]


def _annotations_after_undo(target: Object, revision: Revision) -> dict[str, str] | None:
    """Returns a Deployment's annotations after a rollback, as kubectl would set them.

    It takes those of the ReplicaSet, and keeps its own bookkeeping.
    """
    if target.kind is not Kind.DEPLOYMENT:
        return None
    kept = {k: v for k, v in target.annotations.items() if k.startswith(_BOOKKEEPING)}
    return kept | {k: v for k, v in revision.annotations.items() if not k.startswith(_BOOKKEEPING)}


def _age(seconds: float) -> str:
    days = int(seconds // DAY)
    return counted(days, "day") if days >= 2 else lapse(seconds)
