"""Maps a proxy's backend names, such as `be_orders` or `shop-orders-80@kubernetes`, to services."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from agent.topology.labels import stem
from stores.types.telemetry import Entity

# Words, ports and hashes that people and controllers add around a service's name.
_DECORATION = re.compile(
    r"(?i:be|bk|back|backends?|upstreams?|pool|farm|cluster|servers|nodes|lb|svc|service|https?"
    r"|tcp|grpc|local|\d+|(?=.*\d)[0-9a-f]{8,})"
)
# Backend names that Kubernetes controllers generate, in which namespace and name are unambiguous.
_NAME, _NAMESPACE = r"(?P<name>[a-z0-9-]+)", r"(?P<namespace>[a-z0-9-]+)"
_GENERATED = tuple(
    map(
        re.compile,
        (
            rf"(?:outbound\|\d+\|[^|]*\|)?{_NAME}\.{_NAMESPACE}(?:\.\w+)?\.svc\b.*",
            rf"(?:http|grpc)route[/.]{_NAMESPACE}[/.]{_NAME}[/.].*",
            rf"(?:[^/]+/)?{_NAMESPACE}(?:_svc)?[_./]{_NAME}[_./](?:\d+|https?|pnum-\d+)(?:/\w+)?",
        ),
    )
)
# Traefik's form, which is ambiguous: hyphens separate the parts, and may also be within them.
_HYPHENATED = re.compile(r"(?P<both>[a-z0-9-]+-[a-z0-9-]+)-[a-z0-9]+@kubernetes\w*")
_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 12


class BackendNames:
    """Matches backend names to known services, and guesses a service's name where none matches."""

    def __init__(self, known: Iterable[Entity] = (), backends: Collection[str] = ()) -> None:
        """Words that all of `backends` share, such as a project's name, are ignored in matching."""
        self._by_stem: dict[str, set[Entity]] = defaultdict(set)
        for service in known:
            self._by_stem[stem(service.name)].add(service)
        self._namespaces = {s.namespace for alike in self._by_stem.values() for s in alike}
        words = [set(_WORD.findall(backend)) for backend in set(backends)]
        self._shared = set.intersection(*words) if len(words) > 1 else set()
        self._found: dict[Entity, Entity] = {}

    def service(self, backend: Entity) -> Entity:
        """Returns the service behind `backend`, which has the proxy's name for it and its place."""
        if backend not in self._found:
            name, namespace = self._identify(backend.name, backend.namespace)
            self._found[backend] = replace(backend, name=name, namespace=namespace)
        return self._found[backend]

    def _identify(self, spelled: str, near: str) -> tuple[str, str]:
        text = spelled.partition("@")[0] or spelled
        for name, namespace in _generated(text):
            # In `orders_backend_80`, and in `be_orders_80`, there is no namespace.
            if not (_DECORATION.fullmatch(name) or _DECORATION.fullmatch(namespace)):
                return self._known(text, near) or (name, namespace)
        if found := _HYPHENATED.fullmatch(spelled):
            return self._split(found["both"])
        return self._known(text, near) or (_undecorated(text), near)

    def _known(self, text: str, near: str) -> tuple[str, str] | None:
        """Returns the name and namespace of the known service that best matches a backend name.

        The longest match wins. All other words must be a namespace or mere decoration.
        """
        words = _WORD.findall(text)[:_MOST_WORDS]
        for run, rest in _runs(words):
            alike = self._by_stem.get(stem("".join(run)), ())
            left = [word for word in rest if not _DECORATION.fullmatch(word)]
            if placed := sorted(s for s in alike if left and left == _WORD.findall(s.namespace)):
                return placed[0].name, placed[0].namespace
            if alike and self._shared.issuperset(left):
                namespaces = {service.namespace for service in alike}
                namespaces = {near} & namespaces or namespaces
                return min(alike).name, namespaces.pop() if len(namespaces) == 1 else ""
        return None

    def _split(self, both: str) -> tuple[str, str]:
        """Splits `namespace-name` so as to match a known service, or else at the first hyphen."""
        splits = [(both[at + 1 :], both[:at]) for at, sign in enumerate(both) if sign == "-"]

        def fit(split: tuple[str, str]) -> tuple[bool, bool, bool]:
            name, namespace = split
            places = {service.namespace for service in self._by_stem.get(stem(name), ())}
            return namespace in places, namespace in self._namespaces, "" in places

        return max((split for split in splits if all(split)), key=fit, default=(both, ""))


def _generated(text: str) -> Iterator[tuple[str, str]]:
    for form in _GENERATED:
        if found := form.fullmatch(text):
            yield found["name"], found["namespace"]


def _runs(words: Sequence[str]) -> Iterator[tuple[Sequence[str], list[str]]]:
    """Yields each run of consecutive words with the remaining words, the longest run first."""
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            run = words[start : start + length]
            if length == len(words) or not all(map(_DECORATION.fullmatch, run)):
                yield run, [*words[:start], *words[start + length :]]


def _undecorated(text: str) -> str:
    kept = [word for word in _WORD.finditer(text) if not _DECORATION.fullmatch(word[0])]
    return text[kept[0].start() : kept[-1].end()] if kept else text
