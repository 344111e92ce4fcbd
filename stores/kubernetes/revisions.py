"""A workload's rollout history, from its ReplicaSets or ControllerRevisions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stores.kubernetes.objects import Json, Kind, Object, timestamp

ARGO_HASH_LABEL = "rollouts-pod-template-hash"

# The kinds whose revisions are ReplicaSets: the prefix of their annotations, and their hash label.
_OF_REPLICA_SETS = {
    Kind.DEPLOYMENT: ("deployment.kubernetes.io", "pod-template-hash"),
    Kind.ROLLOUT: ("rollout.argoproj.io", ARGO_HASH_LABEL),
}


@dataclass(frozen=True, slots=True)
class Revision:
    number: int
    # Of the ReplicaSet or ControllerRevision.
    name: str
    # When this template was first rolled out.
    created: float
    # When it was rolled out under this number. An estimate if it has earlier numbers.
    time: float
    # As it would be written in the workload: without `pod-template-hash` or `$patch`.
    template: Json = field(repr=False)
    annotations: Mapping[str, str] = field(default_factory=dict, repr=False)
    # A Deployment's undo reuses the old ReplicaSet and renumbers it.
    earlier_numbers: tuple[int, ...] = ()
    # Some of the workload's ready pods run it.
    is_serving: bool = False

    @property
    def numbers(self) -> tuple[int, ...]:
        return (*self.earlier_numbers, self.number)


def revision_kind(workload: Object) -> Kind:
    return Kind.REPLICA_SET if workload.kind in _OF_REPLICA_SETS else Kind.CONTROLLER_REVISION


def revisions(workload: Object, candidates: Iterable[Object]) -> list[Revision]:
    """The workload's revisions, oldest first. Candidates that it does not own are left out."""
    owned = [item for item in candidates if item.controller.get("uid") == workload.uid]
    if workload.kind not in _OF_REPLICA_SETS:
        found = (_from_controller_revision(each, workload) for each in owned)
        return sorted(found, key=lambda revision: revision.number)
    history: list[Revision] = []
    prefix, hash_label = _OF_REPLICA_SETS[workload.kind]
    owned.sort(key=lambda replica_set: _number(replica_set, prefix))
    for replica_set in owned:
        revision = _from_replica_set(replica_set, prefix, hash_label)
        if revision.earlier_numbers:
            after = max(each.created for each in (*history, revision))
            clues = [replica_set.written]
            if replica_set is owned[-1]:
                progress = workload.condition("Progressing").get("lastUpdateTime")
                clues += workload.written, timestamp(progress)
            # Nothing records when a ReplicaSet was reused. Each clue is that moment or a later
            # one, so the earliest is the nearest.
            revision = replace(revision, time=min((t for t in clues if t > after), default=after))
        history.append(revision)
    return history


def each_rollout(history: Sequence[Revision], seen: Mapping[int, float]) -> list[Revision]:
    """Returns each rollout whose time is known, as a revision, oldest first.

    A reused ReplicaSet has been rolled out several times. The cluster dates only its first use and,
    roughly, its last. `seen` gives the times of others by revision number.
    """
    found: list[Revision] = []
    uses = ((number, index, each) for each in history for index, number in enumerate(each.numbers))
    for number, index, each in sorted(uses, key=lambda use: -use[0]):
        if index == 0 and each.earlier_numbers:
            time = each.created
        elif index and number in seen:
            time = seen[number]
        # If a reused ReplicaSet has since been replaced, its time is that of the replacement, so it
        # is skipped.
        elif number == each.number and not (index and found and each.time >= found[-1].time):
            time = each.time
        else:
            continue
        found.append(replace(each, number=number, time=time, earlier_numbers=each.numbers[:index]))
    return found[::-1]


def predecessor(revision: Revision, history: Sequence[Revision]) -> Revision | None:
    """What ran just before `revision`, even if an undo has since renumbered it."""
    earlier = {
        number: other
        for other in history
        for number in other.numbers
        if number < revision.number and other.name != revision.name
    }
    return earlier[max(earlier)] if earlier else None


def _number(replica_set: Object, prefix: str) -> int:
    number = replica_set.annotations.get(f"{prefix}/revision", "")
    return int(number) if number.isdecimal() else 0


def _from_replica_set(replica_set: Object, prefix: str, hash_label: str) -> Revision:
    template = replica_set.spec["template"]
    metadata = template["metadata"]
    labels = {key: value for key, value in metadata["labels"].items() if key != hash_label}
    earlier = replica_set.annotations.get(f"{prefix}/revision-history", "").split(",")
    return Revision(
        number=_number(replica_set, prefix),
        name=replica_set.name,
        created=replica_set.created,
        time=replica_set.created,
        template={**template, "metadata": {**metadata, "labels": labels}},
        annotations=replica_set.annotations,
        earlier_numbers=tuple(int(number) for number in earlier if number.isdecimal()),
        is_serving=replica_set.status.get("readyReplicas", 0) > 0,
    )


def _from_controller_revision(revision: Object, workload: Object) -> Revision:
    template = revision.raw["data"]["spec"]["template"]
    return Revision(
        number=revision.raw["revision"],
        name=revision.name,
        created=revision.created,
        # Renumbering is the only write that these ever get.
        time=max(revision.created, revision.written),
        template={key: value for key, value in template.items() if key != "$patch"},
        annotations=revision.annotations,
        # A StatefulSet names the last revision whose rollout finished.
        is_serving=revision.name == workload.status.get("currentRevision"),
    )
