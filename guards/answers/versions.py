"""Checks that a version which is said to run now is not that of an earlier revision."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from guards.answers.draft import Draft
from guards.answers.review import CheckContext, Edit
from guards.answers.vocabulary import EARLIER, OTHERS, words

VERSION = re.compile(
    r"(?<![\w.,])(?!\d{1,3}(?:\.\d{3})+(?!\.?\d)|\d\d?\.\d\d?\.20\d\d|(?:\d{1,3}\.){3}\d)"
    r"(?:v(?=\d+\.\d)|(?=\d+\.\d+\.\d))(?P<name>\d+(?:\.\d+)+(?:-(?:rc|alpha|beta)[.\d]*\d)?)",
    re.ASCII,
)
# The rows in which the cluster's readings give a workload's images, and one of its rollouts.
_WORKLOAD = re.compile(r"(?P<namespace>[\w.-]+)/(?P<name>[\w.-]+) \(\w+\): \d+ of \d+ ready.*")
_ROLLOUT = re.compile(
    r"(?P<name>[\w.-]+) in (?P<namespace>[\w.-]+), at [^\n]*?: Revision (?P<revision>\d+)"
    r".*?image: (?P<old>\S+) → (?P<new>\S+)"
)
_RUNS_NOW = words(
    r"now|current(?:ly)?|latest|still|runs?|running|serv(?:es|ing)|uses|live|(?:is|are) (?:on|at)"
    r"|läuft|laufen|aktuell\w*|derzeit|jetzt|tourne(?:nt)?|actuel\w*|maintenant|ac?tual\w*"
    r"|ahora|agora|ejecutan?|corren?|rodam?|сейчас|текущ\w+|работа[ею]т",
    r"当前|目前|现在|正在运行|現在|稼働",
)
_NOT_ALL_NOW = words(
    r"was|were|had|ran|old(?:er)?|previous|last good|from|instead of|some|one|war(?:en)?|lief\w*"
    r"|alte\w*|ancien\w*|antig[uo]\w*|estaba\w*|estava\w*|стар\w+|был\w*",
    r"旧|以前",
)


@dataclass(slots=True)
class _Workload:
    running: set[str] = field(default_factory=set)
    known: set[str] = field(default_factory=set)
    revision: int = 0


def check_current_versions(draft: Draft, context: CheckContext) -> Iterator[Edit]:
    """Yields an edit for each version that is said to run now, though a rollout has replaced it."""
    workloads = _workloads(context)
    for found in VERSION.finditer(draft.text):
        named = context.services_in(draft.line_at(found.start()))
        meant = [each for (_, name), each in workloads.items() if name in named or not named]
        running = {version for each in meant for version in each.running}
        is_old = found["name"] not in running and any(found["name"] in w.known for w in meant)
        if is_old and _is_given_as_current(draft, found, running):
            problem = (
                f"{found[0]} is an earlier revision's version. The cluster last showed "
                f"{' and '.join(sorted(running))}. Correct it, or read the workload again."
            )
            yield draft.remark(found.end(), "not the current version", problem)


def _is_given_as_current(draft: Draft, found: re.Match[str], running: set[str]) -> bool:
    start, end = draft.clause_at(found.start())
    clause, code = draft.text[start:end], draft.code_at(found.start())
    return bool(
        _RUNS_NOW.search(clause)
        and not any(each.search(clause) for each in (EARLIER, OTHERS, _NOT_ALL_NOW))
        and running.isdisjoint(_versions_in(clause))
        and draft.asserts(*[code.start - 1 if code else found.start()] * 2)
        and not draft.is_advice(found.start())
    )


def _workloads(context: CheckContext) -> dict[tuple[str, str], _Workload]:
    """Returns each workload's versions by namespace and name, as the newest reading gives them."""
    found: dict[tuple[str, str], _Workload] = {}
    for reading in (item.reading for item in context.evidence if item.reading.origin == "cluster"):
        for row in _ROLLOUT.finditer(reading.text):
            workload = found.setdefault((row["namespace"], row["name"]), _Workload())
            workload.known |= _versions_in(row[0])
            if int(row["revision"]) > workload.revision:
                workload.running, workload.revision = _versions_in(row["new"]), int(row["revision"])
        rows = list(_WORKLOAD.finditer(reading.text))
        for row in rows:
            workload = found.setdefault((row["namespace"], row["name"]), _Workload())
            workload.known |= _versions_in(row[0] if rows[1:] else reading.text)
            # Old pods go on serving until a rollout has replaced them all.
            workload.running = set(workload.known) if "updated" in row[0] else _versions_in(row[0])
            numbers = re.findall(r"Revision (\d+) \(current\)", reading.text)
            workload.revision = max([workload.revision, *map(int, numbers)])
    return {key: each for key, each in found.items() if each.running}


def _versions_in(text: str) -> set[str]:
    return {found["name"] for found in VERSION.finditer(text)}
