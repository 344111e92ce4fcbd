"""Parses a kubectl command into a request. The command itself is never run."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce

import yaml

from agent.actions.action import NAME, Impossible
from agent.wording import code

# The fields of a request.
Fields = dict[str, object]

_PROGRAM = re.compile(r"(?:[$#>] ?)?(?:sudo )?(?:kubectl(?:-argo-rollouts)?|oc|kc?) ")
_NAMES_A_KIND = re.compile(
    r" (?:\S+/|(?:po|pod|deploy|deployment|sts|statefulset|ds|daemonset)s? )\S+"
)
# English words that show that the text is a sentence about a command, not a command.
_PROSE = re.compile(
    r"(?<!\S)(?:and|but|did|does|is|was|has|it|if|not|that|the|what|why|\w+n't)(?!\S)|, "
)
_SHORT_FLAGS = {"n": "namespace", "c": "containers", "p": "patch", "o": "output", "l": "selector"}
# Flags that change only kubectl's output or waiting, and can be ignored.
_HARMLESS = ("output", "timeout", "request-timeout", "type", "record", "wait")
_TAKE_A_VALUE = (
    *_SHORT_FLAGS.values(),
    *("context", "cluster", "container", "to-revision", "replicas", "limits", "requests", "from"),
    *("timeout", "request-timeout", "type"),
)
# What a patch may set: the path under `spec`, the action, and the request's field.
_PATCHES = (
    (("replicas",), "scale", "replicas"),
    (("maxReplicas",), "raise_autoscaler", "replicas"),
    (("resources", "requests", "storage"), "grow_volume", "size"),
)
_NO_ACTION = re.compile(
    r"(?:apply|annotate|autoscale|create|delete|drain|edit|exec|label|replace|run|set|taint"
    r"|rollout (?:pause|resume)|argo rollouts (?:promote|pause|restart|retry|set))\b"
)


@dataclass(frozen=True, slots=True)
class _Command:
    """The words and flags after the verb. A reader removes each flag that it understands."""

    words: list[str]
    flags: dict[str, str]

    def target(self, kind: str = "") -> str:
        """Returns `KIND/NAME` from `KIND/NAME`, `KIND NAME`, or `NAME` with a known `kind`."""
        words = self.words
        if kind and len(words) == 1 and "/" not in words[0]:
            words = [kind, *words]
        spelled = "/".join(words).lower()
        if not words or not re.fullmatch(NAME, spelled.replace(",", "")):
            raise Impossible("Say which object, by its name.")
        if spelled.count("/") > 1 or "," in spelled or (kind and len(self.words) > 1):
            raise Impossible("I can act on only one object at a time. Ask for each separately.")
        return spelled

    def number(self, flag: str) -> int | None:
        value = self.flags.pop(flag, None)
        if value is not None and not re.fullmatch("[0-9]{1,9}", value):
            raise Impossible(f"{code(f'--{flag}')} needs a whole number.")
        return None if value is None else int(value)


def read_command(text: str) -> Fields | None:
    """Returns the request that a kubectl command means, or None if it is not a writing command.

    Raises `Impossible` if no action does that, or if a flag would have to be ignored.
    """
    line = _as_typed(text)
    program = _PROGRAM.match(line.lower())
    try:
        words, flags = _split(shlex.split(line[program.end() :] if program else line))
    except ValueError:
        return None
    if program and "argo" in program[0]:
        words = ["argo", "rollouts", *words]
    said = " ".join(words).lower()
    verb = next((verb for verb in _READERS if f"{said} ".startswith(f"{verb} ")), "")
    # Without the program's name, "scale is fine" and "rollout undo failed" are plain English.
    if not program and not (verb and (flags or _NAMES_A_KIND.fullmatch(said[len(verb) :]))):
        return None
    if _PROSE.search(said):
        return None
    if not verb:
        if refused := _NO_ACTION.match(said):
            raise Impossible(f"I have no action for {code(f'kubectl {refused[0]}')}.")
        return None
    fields = _READERS[verb](_Command(words[len(verb.split()) :], flags))
    fields["namespace"] = flags.pop("namespace", "").lower()
    fields["cluster"] = flags.pop("context", "") or flags.pop("cluster", "")
    if unread := [flag for flag in flags if flag not in _HARMLESS]:
        dashes = "-" if len(unread[0]) == 1 else "--"
        raise Impossible(f"I cannot do that with {code(dashes + unread[0][:40])}.")
    return {name: value for name, value in fields.items() if value not in (None, "")}


def _as_typed(text: str) -> str:
    """Removes code marks and line continuations, and undoes a keyboard's smart punctuation."""
    text = re.sub(r"```(?:(?:ba|z)?sh|shell|console)\n|`|\\\n", " ", text)
    text = text.translate(str.maketrans("“”‘’", "\"\"''"))
    text = re.sub(r"(?<=\s)[—–](?=[a-z]{2})", "--", text)
    return " ".join(re.sub(r"(?<=\s)[—–](?=[a-z])", "-", text).split())


def _split(tokens: list[str]) -> tuple[list[str], dict[str, str]]:
    """Separates words from flags, which may stand anywhere, as `-n x`, `-nx` or `--name=x`."""
    words, flags, rest = [], {}, iter(tokens)
    for token in rest:
        if token.startswith("--"):
            name, _, value = token[2:].partition("=")
        elif token.startswith("-") and len(token) > 1:
            name, value = _SHORT_FLAGS.get(token[1], token[1]), token[2:].removeprefix("=")
        else:
            words.append(token)
            continue
        flags[name] = value or (next(rest, "") if name in _TAKE_A_VALUE else "")
    return words, flags


def _plain(action: str, kind: str = "") -> Callable[[_Command], Fields]:
    return lambda command: {"action": action, "target": command.target(kind)}


def _undo(kind: str = "") -> Callable[[_Command], Fields]:
    plain = _plain("rollback", kind)
    return lambda command: plain(command) | {"revision": command.number("to-revision")}


def _scale(command: _Command) -> Fields:
    return _plain("scale")(command) | {"replicas": command.number("replicas")}


def _set_resources(command: _Command) -> Fields:
    flags = command.flags
    limits = dict(pair.partition("=")[::2] for pair in flags.pop("limits", "").split(","))
    if not limits.keys() <= {"cpu", "memory", ""}:
        raise Impossible("I can set only CPU and memory.")
    container = flags.pop("containers", "") or flags.pop("container", "")
    return _plain("resources")(command) | limits | {"container": container}


def _delete(command: _Command) -> Fields:
    if command.words and command.words[0].partition("/")[0].lower() not in ("po", "pod", "pods"):
        raise Impossible("I cannot delete objects. I can evict one pod.")
    return _plain("evict")(command)


def _create_job(command: _Command) -> Fields:
    source = _Command(command.flags.pop("from", "").split(), {})
    if not source.words:
        raise Impossible("I create a Job only to run a failed one again, as with `--from`.")
    return _plain("rerun_job")(source)


def _patch(command: _Command) -> Fields:
    try:
        patch = yaml.safe_load(command.flags.pop("patch", ""))
    except (yaml.YAMLError, ValueError, RecursionError):
        patch = None
    for path, action, field in _PATCHES:
        keys = ("spec", *path)
        value = reduce(_only, keys, patch)
        if type(value) is (str if field == "size" else int):
            return _plain(action)(command) | {field: value}
    raise Impossible("A patch may set only the replicas, `maxReplicas`, or a claim's storage.")


def _only(document: object, key: str) -> object:
    """Returns the value under `key`, if the document holds nothing else."""
    return document.get(key) if isinstance(document, dict) and len(document) == 1 else None


_READERS: Mapping[str, Callable[[_Command], Fields]] = {
    "rollout undo": _undo(),
    "rollout restart": _plain("restart"),
    "argo rollouts undo": _undo("rollout"),
    "argo rollouts abort": _plain("abort", "rollout"),
    "scale": _scale,
    "set resources": _set_resources,
    "delete": _delete,
    "cordon": _plain("cordon", "node"),
    "uncordon": _plain("uncordon", "node"),
    "create job": _create_job,
    "patch": _patch,
}
