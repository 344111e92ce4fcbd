"""Which workload a pod belongs to: by its owner where the cluster is read, or else by its name."""

import re
from collections.abc import Awaitable, Callable, Container, Mapping
from types import MappingProxyType

from stores.kubernetes import ARGO_HASH_LABEL, WORKLOADS, Kind, Object
from stores.types.telemetry import DAY, MINUTE

# The API server ends a generated name with five of these (`rand.String` in apimachinery).
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]{5}"
# A template hash is a 32-bit number, with these characters for its ten digits (`ComputeHash`).
_HASH = "[456789bcdf]"
# A CronJob names each Job after the Unix time of its run, in minutes (`getJobName`).
_RUN = "-[0-9]{8}"

_SUFFIXES = (
    # A Deployment. One hash in 400,000 is shorter than this, but so are words such as `db`.
    f"-{_HASH}{{5,10}}-{_RANDOM}",
    # A Deployment with a long name. The server cuts the prefix to 58 characters, inside the hash.
    f"-{_HASH}{{1,10}}{_RANDOM}",
    # A CronJob.
    f"{_RUN}-{_RANDOM}",
    # A DaemonSet or a Job.
    f"-{_RANDOM}",
    # A StatefulSet.
    "-[0-9]+",
)
# What a workload adds to its own name to name a pod. It is valid in Python and in PromQL.
POD_SUFFIX = f"({'|'.join(_SUFFIXES)})?"

_POD_NAME = re.compile(f"(.+?){POD_SUFFIX}")
_HASH_LABELS = (ARGO_HASH_LABEL, "pod-template-hash")
# A CronJob's pod starts at most this long after the time in its Job's name. A number that does not
# fit, such as a date, is part of the name.
_LATEST_START = 30 * DAY


def workload_of(pod: str) -> str:
    """Returns the name of the pod's workload, judged by the pod's name alone."""
    found = _POD_NAME.fullmatch(pod)
    return found[1] if found else pod


def workload_name(item: Object, jobs: Mapping[str, Object] = MappingProxyType({})) -> str:
    """Returns the name of what manages a pod or a Job, or its own name if nothing does.

    `jobs` are by uid. An operator's Deployment or StatefulSet keeps its own name, which is the one
    in its telemetry.
    """
    owner = item.controller
    if not owner:
        return item.name
    name = str(owner["name"])
    if owner["kind"] == Kind.NODE:
        # A kubelet names a static pod after its manifest and its node.
        return item.name.removesuffix(f"-{name}")
    if owner["kind"] == Kind.JOB:
        job = jobs.get(owner.get("uid", ""))
        return workload_name(job) if job else _without_run(name, item.created)
    hashes = (item.labels[label] for label in _HASH_LABELS if label in item.labels)
    return name.removesuffix(f"-{next(hashes, '')}")


def is_run(pod: Object) -> bool:
    """Whether the pod is meant to end, as a Job's is, or has no owner that would replace it."""
    return pod.spec.get("restartPolicy", "Always") != "Always" or not pod.controller


def has_failed(pod: Object) -> bool:
    return pod.status.get("phase") == "Failed"


def _without_run(job: str, started: float) -> str:
    run = re.search(f"{_RUN}$", job)
    is_scheduled = run and started - int(run[0][1:]) * MINUTE < _LATEST_START
    return job[: run.start()] if run and is_scheduled else job


def workload_among(name: str, workloads: Container[str]) -> str:
    """Returns the longest of `workloads` that a pod or other object is named after, or "".

    It serves for an object that is gone, such as the subject of an old event.
    """
    while name and name not in workloads:
        name = name.rpartition("-")[0]
    return name


async def read_workload(
    target: Object, read: Callable[[Kind, str, str], Awaitable[Object | None]]
) -> Object | None:
    """Returns `target` if it is a workload, or else the workload that manages it, if any.

    `read` takes a kind, a namespace and a name. It follows owner references, because an action must
    not rely on a guess from a name.
    """
    if target.kind in WORKLOADS:
        return target
    owner = target.controller
    if owner.get("kind") not in (*WORKLOADS, Kind.REPLICA_SET):
        return None
    parent = await read(Kind(owner["kind"]), target.namespace, owner["name"])
    return parent and await read_workload(parent, read)
