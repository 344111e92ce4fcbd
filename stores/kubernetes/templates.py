"""What differs between two pod templates, in a form that is safe to show."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from stores.kubernetes.harmless import shown_arguments, shown_setting
from stores.kubernetes.objects import Json

# Longer values are left out whole: a cut one could hold half a secret, which redaction would miss.
_MAX_VALUE = 200

_CONTAINERS = {"containers": "container", "initContainers": "init container"}

Path = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FieldChange:
    """One changed field. `before` is None if it was added, and `after` if it was removed."""

    # Such as "image", "env POOL_SIZE" or "resources.limits.memory". Where a pod has several
    # containers, it starts with "container NAME".
    field: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.field} added: {self.after}"
        if self.after is None:
            return f"{self.field} removed (was {self.before})"
        if self.before == self.after:
            return f"{self.field} changed {self.after}"
        return f"{self.field}: {self.before} → {self.after}"

    @property
    def brief(self) -> str:
        """Like `str`, but an image that keeps its repository is shown by its tags only."""
        (old, _, before), (new, _, after) = (
            str(v).rpartition(":") for v in (self.before, self.after)
        )
        retagged = self.field.endswith("image") and old and old == new and before != after
        return f"{self.field} {before} → {after}" if retagged else str(self)


@dataclass(frozen=True, slots=True)
class Difference:
    # Images first, then the rest of the containers, then the pod. A restart is not a change.
    changes: tuple[FieldChange, ...]
    restarted: bool

    @property
    def restart_only(self) -> bool:
        return self.restarted and not self.changes


def template_difference(before: Json, after: Json) -> Difference:
    old, new = dict(_leaves(before, ())), dict(_leaves(after, ()))
    differing = [path for path in old | new if old.get(path) != new.get(path)]
    changed = sorted((path for path in differing if not _is_restart(path)), key=_importance)
    several = len({path[:3] for path in old | new if _in_container(path)}) > 1
    changes = tuple(
        FieldChange(_title(path, several), _shown(path, old.get(path)), _shown(path, new.get(path)))
        for path in changed
    )
    return Difference(changes, restarted=len(changed) < len(differing))


def _leaves(value: object, path: Path) -> Iterator[tuple[Path, str]]:
    """Each plain value in a template, with its path.

    Lists of named things are keyed by name, so that an insertion is one change.
    """
    if isinstance(value, dict):
        if not value and path[-1:] == ("emptyDir",):
            yield path, "{}"
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        names = [item.get("name") for item in value]
        keyed = all(names) and len(set(names)) == len(names)
        for index, item in enumerate(value):
            if keyed:
                rest = {key: inner for key, inner in item.items() if key != "name"}
                yield from _leaves(rest or "", (*path, item["name"]))
            else:
                yield from _leaves(item, (*path, item.get("name", "") + f"[{index}]"))
    elif isinstance(value, list):
        yield path, shlex.join(map(str, value))
    elif value is not None:
        yield path, str(value).lower() if isinstance(value, bool) else str(value)


def _is_restart(path: Path) -> bool:
    return path[:2] == ("metadata", "annotations") and path[-1].endswith("/restartedAt")


def _in_container(path: Path) -> bool:
    return len(path) > 3 and path[1] in _CONTAINERS


def _importance(path: Path) -> tuple[bool, ...]:
    inside = _in_container(path)
    is_important = inside and path[3] in ("env", "envFrom", "command", "args", "resources")
    return path[-1] != "image", not is_important, not inside, path[0] != "spec"


def _title(path: Path, several_containers: bool) -> str:
    if path[0] == "metadata":
        return f"{path[1].removesuffix('s')} {'.'.join(path[2:])}".strip()
    if not _in_container(path):
        return _dotted(path[1:])
    inner = path[3:]
    title = _dotted(inner)
    if inner[0] == "env":
        title = f"env {'.'.join(inner[1:]).removesuffix('.value')}"
    return f"{_CONTAINERS[path[1]]} {path[2]} {title}" if several_containers else title


def _dotted(path: Path) -> str:
    return ".".join(path).replace(".[", "[")


def _shown(path: Path, value: str | None) -> str | None:
    if value is None:
        return None
    if len(value) > _MAX_VALUE:
        return f"({len(value)} characters)"
    # Only free text can be a secret: a reference to a Secret is just its name.
    if path[-1] in ("command", "args"):
        return shown_arguments(shlex.split(value)) or '""'
    if path[-1] == "value":
        return shown_setting(path[-2], value) or '""'
    if path[:2] == ("metadata", "annotations") and "checksum" not in path[-1]:
        return shown_setting(path[-1], value) or '""'
    return value or '""'
